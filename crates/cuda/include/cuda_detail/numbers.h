/* What the runtime API and the driver API share. Each table has a number, the runtime's name and the driver's. */
#pragma once

struct CUuuid_st { char bytes[16]; };

#define __LW_ERRORS(X) \
    X(1, InvalidValue, INVALID_VALUE) X(2, MemoryAllocation, OUT_OF_MEMORY) \
    X(3, InitializationError, NOT_INITIALIZED) X(4, CudartUnloading, DEINITIALIZED) \
    X(5, ProfilerDisabled, PROFILER_DISABLED) X(34, StubLibrary, STUB_LIBRARY) \
    X(46, DevicesUnavailable, DEVICE_UNAVAILABLE) X(100, NoDevice, NO_DEVICE) X(101, InvalidDevice, INVALID_DEVICE) \
    X(200, InvalidKernelImage, INVALID_IMAGE) X(201, DeviceUninitialized, INVALID_CONTEXT) \
    X(205, MapBufferObjectFailed, MAP_FAILED) X(206, UnmapBufferObjectFailed, UNMAP_FAILED) \
    X(207, ArrayIsMapped, ARRAY_IS_MAPPED) X(208, AlreadyMapped, ALREADY_MAPPED) \
    X(209, NoKernelImageForDevice, NO_BINARY_FOR_GPU) X(210, AlreadyAcquired, ALREADY_ACQUIRED) \
    X(211, NotMapped, NOT_MAPPED) X(212, NotMappedAsArray, NOT_MAPPED_AS_ARRAY) \
    X(213, NotMappedAsPointer, NOT_MAPPED_AS_POINTER) X(214, ECCUncorrectable, ECC_UNCORRECTABLE) \
    X(215, UnsupportedLimit, UNSUPPORTED_LIMIT) X(216, DeviceAlreadyInUse, CONTEXT_ALREADY_IN_USE) \
    X(217, PeerAccessUnsupported, PEER_ACCESS_UNSUPPORTED) X(218, InvalidPtx, INVALID_PTX) \
    X(219, InvalidGraphicsContext, INVALID_GRAPHICS_CONTEXT) X(221, JitCompilerNotFound, JIT_COMPILER_NOT_FOUND) \
    X(222, UnsupportedPtxVersion, UNSUPPORTED_PTX_VERSION) X(300, InvalidSource, INVALID_SOURCE) \
    X(301, FileNotFound, FILE_NOT_FOUND) X(302, SharedObjectSymbolNotFound, SHARED_OBJECT_SYMBOL_NOT_FOUND) \
    X(303, SharedObjectInitFailed, SHARED_OBJECT_INIT_FAILED) X(304, OperatingSystem, OPERATING_SYSTEM) \
    X(400, InvalidResourceHandle, INVALID_HANDLE) X(401, IllegalState, ILLEGAL_STATE) \
    X(500, SymbolNotFound, NOT_FOUND) X(600, NotReady, NOT_READY) X(700, IllegalAddress, ILLEGAL_ADDRESS) \
    X(701, LaunchOutOfResources, LAUNCH_OUT_OF_RESOURCES) X(702, LaunchTimeout, LAUNCH_TIMEOUT) \
    X(703, LaunchIncompatibleTexturing, LAUNCH_INCOMPATIBLE_TEXTURING) \
    X(704, PeerAccessAlreadyEnabled, PEER_ACCESS_ALREADY_ENABLED) \
    X(705, PeerAccessNotEnabled, PEER_ACCESS_NOT_ENABLED) X(708, SetOnActiveProcess, PRIMARY_CONTEXT_ACTIVE) \
    X(709, ContextIsDestroyed, CONTEXT_IS_DESTROYED) X(710, Assert, ASSERT) X(711, TooManyPeers, TOO_MANY_PEERS) \
    X(712, HostMemoryAlreadyRegistered, HOST_MEMORY_ALREADY_REGISTERED) \
    X(713, HostMemoryNotRegistered, HOST_MEMORY_NOT_REGISTERED) X(714, HardwareStackError, HARDWARE_STACK_ERROR) \
    X(715, IllegalInstruction, ILLEGAL_INSTRUCTION) X(716, MisalignedAddress, MISALIGNED_ADDRESS) \
    X(717, InvalidAddressSpace, INVALID_ADDRESS_SPACE) X(718, InvalidPc, INVALID_PC) \
    X(719, LaunchFailure, LAUNCH_FAILED) X(720, CooperativeLaunchTooLarge, COOPERATIVE_LAUNCH_TOO_LARGE) \
    X(800, NotPermitted, NOT_PERMITTED) X(801, NotSupported, NOT_SUPPORTED) X(802, SystemNotReady, SYSTEM_NOT_READY) \
    X(803, SystemDriverMismatch, SYSTEM_DRIVER_MISMATCH) X(900, StreamCaptureUnsupported, STREAM_CAPTURE_UNSUPPORTED) \
    X(901, StreamCaptureInvalidated, STREAM_CAPTURE_INVALIDATED) X(902, StreamCaptureMerge, STREAM_CAPTURE_MERGE) \
    X(903, StreamCaptureUnmatched, STREAM_CAPTURE_UNMATCHED) X(904, StreamCaptureUnjoined, STREAM_CAPTURE_UNJOINED) \
    X(905, StreamCaptureIsolation, STREAM_CAPTURE_ISOLATION) X(906, StreamCaptureImplicit, STREAM_CAPTURE_IMPLICIT) \
    X(907, CapturedEvent, CAPTURED_EVENT) X(908, StreamCaptureWrongThread, STREAM_CAPTURE_WRONG_THREAD) \
    X(909, Timeout, TIMEOUT) X(910, GraphExecUpdateFailure, GRAPH_EXEC_UPDATE_FAILURE) X(999, Unknown, UNKNOWN)

#define __LW_ATTRIBUTES(X) \
    X(1, MaxThreadsPerBlock, MAX_THREADS_PER_BLOCK) X(2, MaxBlockDimX, MAX_BLOCK_DIM_X) \
    X(3, MaxBlockDimY, MAX_BLOCK_DIM_Y) X(4, MaxBlockDimZ, MAX_BLOCK_DIM_Z) X(5, MaxGridDimX, MAX_GRID_DIM_X) \
    X(6, MaxGridDimY, MAX_GRID_DIM_Y) X(7, MaxGridDimZ, MAX_GRID_DIM_Z) \
    X(8, MaxSharedMemoryPerBlock, MAX_SHARED_MEMORY_PER_BLOCK) X(9, TotalConstantMemory, TOTAL_CONSTANT_MEMORY) \
    X(10, WarpSize, WARP_SIZE) X(11, MaxPitch, MAX_PITCH) X(12, MaxRegistersPerBlock, MAX_REGISTERS_PER_BLOCK) \
    X(13, ClockRate, CLOCK_RATE) X(14, TextureAlignment, TEXTURE_ALIGNMENT) X(15, GpuOverlap, GPU_OVERLAP) \
    X(16, MultiProcessorCount, MULTIPROCESSOR_COUNT) X(17, KernelExecTimeout, KERNEL_EXEC_TIMEOUT) \
    X(18, Integrated, INTEGRATED) X(19, CanMapHostMemory, CAN_MAP_HOST_MEMORY) X(20, ComputeMode, COMPUTE_MODE) \
    X(21, MaxTexture1DWidth, MAXIMUM_TEXTURE1D_WIDTH) X(22, MaxTexture2DWidth, MAXIMUM_TEXTURE2D_WIDTH) \
    X(23, MaxTexture2DHeight, MAXIMUM_TEXTURE2D_HEIGHT) X(24, MaxTexture3DWidth, MAXIMUM_TEXTURE3D_WIDTH) \
    X(25, MaxTexture3DHeight, MAXIMUM_TEXTURE3D_HEIGHT) X(26, MaxTexture3DDepth, MAXIMUM_TEXTURE3D_DEPTH) \
    X(30, SurfaceAlignment, SURFACE_ALIGNMENT) X(31, ConcurrentKernels, CONCURRENT_KERNELS) \
    X(32, EccEnabled, ECC_ENABLED) X(33, PciBusId, PCI_BUS_ID) X(34, PciDeviceId, PCI_DEVICE_ID) \
    X(35, TccDriver, TCC_DRIVER) X(36, MemoryClockRate, MEMORY_CLOCK_RATE) \
    X(37, GlobalMemoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH) X(38, L2CacheSize, L2_CACHE_SIZE) \
    X(39, MaxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR) X(40, AsyncEngineCount, ASYNC_ENGINE_COUNT) \
    X(41, UnifiedAddressing, UNIFIED_ADDRESSING) X(50, PciDomainId, PCI_DOMAIN_ID) \
    X(51, TexturePitchAlignment, TEXTURE_PITCH_ALIGNMENT) \
    X(69, MaxTexture1DLinearWidth, MAXIMUM_TEXTURE1D_LINEAR_WIDTH) \
    X(75, ComputeCapabilityMajor, COMPUTE_CAPABILITY_MAJOR) X(76, ComputeCapabilityMinor, COMPUTE_CAPABILITY_MINOR) \
    X(78, StreamPrioritiesSupported, STREAM_PRIORITIES_SUPPORTED) \
    X(79, GlobalL1CacheSupported, GLOBAL_L1_CACHE_SUPPORTED) X(80, LocalL1CacheSupported, LOCAL_L1_CACHE_SUPPORTED) \
    X(81, MaxSharedMemoryPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
    X(82, MaxRegistersPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR) X(83, ManagedMemory, MANAGED_MEMORY) \
    X(84, IsMultiGpuBoard, MULTI_GPU_BOARD) X(85, MultiGpuBoardGroupID, MULTI_GPU_BOARD_GROUP_ID) \
    X(86, HostNativeAtomicSupported, HOST_NATIVE_ATOMIC_SUPPORTED) \
    X(87, SingleToDoublePrecisionPerfRatio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) \
    X(88, PageableMemoryAccess, PAGEABLE_MEMORY_ACCESS) X(89, ConcurrentManagedAccess, CONCURRENT_MANAGED_ACCESS) \
    X(90, ComputePreemptionSupported, COMPUTE_PREEMPTION_SUPPORTED) \
    X(91, CanUseHostPointerForRegisteredMem, CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) \
    X(95, CooperativeLaunch, COOPERATIVE_LAUNCH) X(96, CooperativeMultiDeviceLaunch, COOPERATIVE_MULTI_DEVICE_LAUNCH) \
    X(97, MaxSharedMemoryPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
    X(99, HostRegisterSupported, HOST_REGISTER_SUPPORTED) \
    X(100, PageableMemoryAccessUsesHostPageTables, PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) \
    X(101, DirectManagedMemAccessFromHost, DIRECT_MANAGED_MEM_ACCESS_FROM_HOST) \
    X(102, VirtualMemoryManagementSupported, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) \
    X(106, MaxBlocksPerMultiprocessor, MAX_BLOCKS_PER_MULTIPROCESSOR) \
    X(108, MaxPersistingL2CacheSize, MAX_PERSISTING_L2_CACHE_SIZE) \
    X(109, MaxAccessPolicyWindowSize, MAX_ACCESS_POLICY_WINDOW_SIZE) \
    X(111, ReservedSharedMemoryPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK) \
    X(115, MemoryPoolsSupported, MEMORY_POOLS_SUPPORTED) \
    X(119, MemoryPoolSupportedHandleTypes, MEMPOOL_SUPPORTED_HANDLE_TYPES)
