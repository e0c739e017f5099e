//! The table of how CUDA's names differ from HIP's. HIP's headers declare each call that the two share, once.

type Changes = &'static [(&'static str, &'static str)];

/// HIP's header, CUDA's, and what changes in it before anything else does.
pub const RESPELT: &[(&str, &str, Changes)] = &[
    ("driver_types.h", "cuda_detail/copy_types.h", &[(",\n    hipMemcpyDeviceToDeviceNoCU = 1024", "")]),
    ("channel_descriptor.h", "cuda_detail/channel_descriptor.h", &[]),
    ("texture_types.h", "cuda_detail/texture_types.h", &[("struct __hip_texture *", "unsigned long long ")]),
    (
        "surface_types.h",
        "cuda_detail/surface_types.h",
        &[
            ("struct __hip_surface *", "unsigned long long "),
            ("hipBoundaryModeTrap, hipBoundaryModeClamp", "hipBoundaryModeClamp, hipBoundaryModeTrap"),
        ],
    ),
    ("detail/texture_fetch.h", "cuda_detail/texture_fetch.h", &[("= hipBoundaryModeZero", "= hipBoundaryModeTrap")]),
    (
        "detail/device_api.h",
        "cuda_detail/device_api.h",
        &[
            ("hipDeviceAttribute_t attribute", "enum cudaDeviceAttr attribute"),
            (
                "hipLimitRange",
                "hipLimitDevRuntimeSyncDepth, hipLimitDevRuntimePendingLaunchCount,
    hipLimitMaxL2FetchGranularity, hipLimitPersistingL2CacheSize",
            ),
            ("hipDevP2PAttrPerformanceRank", "hipDevP2PAttrPerformanceRank = 1"),
            ("struct hipUUID_t { char bytes[16]; }", "struct CUuuid_st"),
        ],
    ),
    ("detail/stream_api.h", "cuda_detail/stream_api.h", &[("HIP_IPC", "CUDA_IPC")]),
    ("detail/copy_api.h", "cuda_detail/copy_api.h", &[]),
    ("detail/launch_api.h", "cuda_detail/launch_api.h", &[]),
    ("detail/memory_api.h", "cuda_detail/memory_api.h", &[]),
    (
        "detail/graph_api.h",
        "cuda_detail/graph_api.h",
        &[
            (
                "hipGraphNode_t *faulty, char *log,\n                               size_t logBytes",
                "unsigned long long flags __LW_OR(0)",
            ),
            ("graph, unsigned long long flags)", "graph, unsigned long long flags __LW_OR(0))"),
        ],
    ),
    ("detail/typed_api.h", "cuda_detail/typed_api.h", &[]),
    ("detail/per_thread.h", "cuda_detail/per_thread.h", &[("hipExtLaunchKernel", "cudaLaunchKernelExC")]),
    ("hip_bf16.h", "cuda_detail/bfloat16.h", &[("__hip_", "__nv_")]),
    ("hip_fp8.h", "cuda_detail/float8.h", &[("__hip_", "__nv_"), ("__HIP_", "__NV_")]),
    ("hip_complex.h", "cuda_detail/complex.h", &[("hipC", "cuC"), ("hipF", "cuF"), ("hipD", "cuD")]),
    ("hip_math_constants.h", "math_constants.h", &[("HIP_", "CUDART_")]),
    (
        "library_types.h",
        "library_types.h",
        &[
            ("HIP_C_64U", "HIP_C_64U, HIP_R_8F_E4M3, HIP_R_8F_E5M2"),
            ("HIP_", "CUDA_"),
            ("} hipDataType", "} cudaDataType, cudaDataType_t"),
        ],
    ),
];

/// A declaration that has one of these words is left out. A star stands for any ending.
pub const NOT_IN_CUDA: &str = "
    HIP_* hipCtx* hipDevicePrimaryCtx* hipModule* hipDrv* hipExtGet* hipExtStream* hipExtMalloc* hipExtLaunch* hipExtAny*
    hipExtHost* hipDeviceptr_t hipDevice_t hipFunction_t hipJitOption hipArray_Format hip_Memcpy2D __LW_COPY_SIDE hipInit
    hipDeviceAttribute_t hipProfiler* hipHostMalloc hipHostFree hipMemAllocHost hipMemPtrGetInfo hipHostAllocDefault
    hipHostAllocPortable hipHostAllocMapped hipHostAllocWriteCombined hipHostMallocNumaUser hipHostMallocCoherent
    hipHostMallocNonCoherent hipDeviceMalloc* hipMallocSignalMemory hipArrayDestroy hipMemcpyWithStream hipMemcpyHto*
    hipMemcpyDto* hipMemcpyAto* hipMemcpyParam* hipMemsetD* hipStreamWaitValue* hipStreamWriteValue* hipEventRelease*
    hipEventDisableSystemFence hipGraphExecUpdate";

/// Applied in this order to what is left.
pub const WORDS: Changes = &[
    ("__HIPCC_RTC__", "__CUDACC_RTC__"),
    ("ihipStream_t", "CUstream_st"),
    ("ihipEvent_t", "CUevent_st"),
    ("hipDeviceProp_t", "cudaDeviceProp"),
    ("hipPointerAttribute_t", "cudaPointerAttributes"),
    ("hipLimit_t", "cudaLimit"),
    ("hipFuncCache_t", "cudaFuncCache"),
    ("hipUUID", "cudaUUID_t"),
    ("hipHostMalloc", "cudaHostAlloc"),
    ("hip", "cuda"),
    ("Hip", "Cuda"),
];

/// The calls that are not HIP's of the same name.
const OTHER_CALLS: Changes = &[
    ("cudaGraphInstantiate", "hipGraphInstantiateWithFlags"),
    ("nvrtcGetCUBINSize", "hiprtcGetCodeSize"),
    ("nvrtcGetCUBIN", "hiprtcGetCode"),
    ("cuDeviceGetCount", "hipGetDeviceCount"),
    ("cuCtxGetStreamPriorityRange", "hipDeviceGetStreamPriorityRange"),
    ("cuMemAlloc", "hipMalloc"),
    ("cuMemAllocManaged", "hipMallocManaged"),
    ("cuMemAllocAsync", "hipMallocAsync"),
    ("cuMemFree", "hipFree"),
    ("cuMemFreeAsync", "hipFreeAsync"),
    ("cuMemFreeHost", "hipFreeHost"),
    ("cuMemHostAlloc", "hipHostAlloc"),
    ("cuMemHostRegister", "hipHostRegister"),
    ("cuMemHostUnregister", "hipHostUnregister"),
    ("cuMemHostGetDevicePointer", "hipHostGetDevicePointer"),
    ("cuStreamCreate", "hipStreamCreateWithFlags"),
    ("cuEventCreate", "hipEventCreateWithFlags"),
    ("cuCtxSetFlags", "hipSetDeviceFlags"),
    ("cuMemAllocFromPoolAsync", "hipMallocFromPoolAsync"),
    ("cuMemHostGetFlags", "hipHostGetFlags"),
    ("cuMipmappedArrayGetLevel", "hipGetMipmappedArrayLevel"),
    ("cuMipmappedArrayDestroy", "hipFreeMipmappedArray"),
    ("cuTexObjectDestroy", "hipDestroyTextureObject"),
    ("cuSurfObjectDestroy", "hipDestroySurfaceObject"),
    ("cuLibraryUnload", "hipModuleUnload"),
    ("cuLibraryGetKernel", "hipModuleGetFunction"),
    ("cuLibraryGetGlobal", "hipModuleGetGlobal"),
    ("cuStreamBeginCapture_v2", "hipStreamBeginCapture"),
    ("cuLaunchKernel", "hipModuleLaunchKernel"),
    ("cuLaunchCooperativeKernel", "hipModuleLaunchCooperativeKernel"),
];

/// The driver's calls that programs also look up with `_v2` after the name.
pub const SECOND_VERSIONS: &str = "
    cuDeviceTotalMem cuDeviceGetUuid cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset cuDevicePrimaryCtxSetFlags
    cuCtxCreate cuCtxDestroy cuCtxPushCurrent cuCtxPopCurrent cuModuleGetGlobal cuMemGetInfo cuMemAlloc cuMemAllocPitch
    cuMemFree cuMemGetAddressRange cuMemAllocHost cuMemHostRegister cuMemHostGetDevicePointer cuMemcpyHtoD cuMemcpyDtoH
    cuMemcpyDtoD cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync cuMemsetD8 cuMemsetD16 cuMemsetD32
    cuStreamDestroy cuEventDestroy cuEventElapsedTime cuLinkCreate cuLinkAddData cuLinkAddFile cuMemcpy2D
    cuMemcpy2DUnaligned cuMemcpy2DAsync cuMemcpy3D cuMemcpy3DAsync cuMemcpyHtoA cuMemcpyAtoH cuMemcpyDtoA cuMemcpyAtoD
    cuMemcpyAtoA cuMemsetD2D8 cuMemsetD2D16 cuMemsetD2D32 cuArrayCreate cuArray3DCreate cuGraphInstantiate
    cuGraphAddKernelNode cuGraphKernelNodeSetParams cuGraphExecKernelNodeSetParams cuStreamWriteValue32
    cuStreamWriteValue64";

pub fn hips_call(name: &str) -> String {
    if let Some((_, other)) = OTHER_CALLS.iter().find(|(own, _)| *own == name) {
        return (*other).into();
    }
    let prefixes = [("__cuda", "__hip"), ("cuda", "hip"), ("cu", "hip"), ("nvrtc", "hiprtc")];
    prefixes.iter().find_map(|(own, hips)| Some(format!("{hips}{}", name.strip_prefix(own)?))).unwrap_or_default()
}

pub fn hips_attribute(name: &str) -> String {
    let name = match name.trim_start_matches("cudaDevAttr") {
        "GpuOverlap" => "DeviceOverlap",
        "MultiProcessorCount" => "MultiprocessorCount",
        "GlobalMemoryBusWidth" => "MemoryBusWidth",
        "PciDomainId" => "PciDomainID",
        "MaxBlocksPerMultiprocessor" => "MaxBlocksPerMultiProcessor",
        "MaxSharedMemoryPerBlockOptin" => "SharedMemPerBlockOptin",
        "ReservedSharedMemoryPerBlock" => "ReservedSharedMemPerBlock",
        "MaxPersistingL2CacheSize" => "PersistingL2CacheMaxSize",
        "MaxAccessPolicyWindowSize" => "AccessPolicyMaxWindowSize",
        "MaxTexture1DLinearWidth" => "MaxTexture1DLinear",
        same => same,
    };
    format!("hipDeviceAttribute{name}")
}
