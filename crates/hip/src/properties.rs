//! What a device says of itself. Attributes are read out of the properties, so the two cannot disagree.

use std::ffi::{c_char, c_int};

use artifact::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use runtime::DeviceKind;
use streams::array::{MAX_LINEAR, MAX_SIDE};
use streams::device::Device;
use streams::{Error, Result};

use crate::sys::*;
use streams::launch::MAX_GRID_SIDE;
use streams::memory::PITCH_ALIGNMENT;

/// Programs compare this with the versions in which CUDA gained features, and all of those that HIP has are here.
const CAPABILITY: [c_int; 2] = [9, 0];
/// Programs size their tiles by the shared memory of a block, and expect a GPU's. A launch may ask for more.
const USUAL_SHARED_BYTES: u64 = 64 << 10;
const REGISTERS: c_int = 1 << 16;

fn text<const N: usize>(bytes: &[u8]) -> [c_char; N] {
    std::array::from_fn(|i| bytes.get(i).map_or(0, |&byte| byte as c_char))
}

fn int(value: impl TryInto<c_int>) -> c_int {
    value.try_into().unwrap_or(c_int::MAX)
}

pub fn properties(device: &Device) -> hipDeviceProp_t {
    let common = common_properties(device);
    let Some(gpu) = device.core.gpu_facts() else { return common };
    hipDeviceProp_t {
        uuid: hipUUID { bytes: text(&gpu.uuid) },
        major: int(gpu.capability[0]),
        minor: int(gpu.capability[1]),
        pciDomainID: int(gpu.pci[0]),
        pciBusID: int(gpu.pci[1]),
        pciDeviceID: int(gpu.pci[2]),
        ECCEnabled: gpu.has_ecc.into(),
        maxThreadsPerMultiProcessor: int(gpu.items_per_unit),
        maxBlocksPerMultiProcessor: int(gpu.groups_per_unit),
        sharedMemPerMultiprocessor: gpu.local_bytes_per_unit as usize,
        maxSharedMemoryPerMultiProcessor: gpu.local_bytes_per_unit as usize,
        memoryClockRate: int(gpu.memory_kilohertz),
        memoryBusWidth: int(gpu.memory_bus_bits),
        ..common
    }
}

pub fn capability(device: runtime::DeviceRef) -> [c_int; 2] {
    device.gpu_facts().map_or(CAPABILITY, |gpu| gpu.capability.map(int))
}

/// All that is true of a CPU, and most of what is true of a GPU.
fn common_properties(device: &Device) -> hipDeviceProp_t {
    let info = device.core.info();
    let is_cpu = c_int::from(info.kind == DeviceKind::Cpu);
    let kilohertz = int(u64::from(device.core.megahertz().max(1)) * 1000);
    let (side, linear, block, local) = (int(MAX_SIDE), int(MAX_LINEAR), int(MAX_GROUP_SIZE), info.local_bytes as usize);
    let mut arch = hipDeviceArch_t::default();
    (0..16).for_each(|feature| arch._bitfield_1.set_bit(feature, true));
    hipDeviceProp_t {
        name: text(&info.name.as_bytes()[..info.name.len().min(255)]),
        gcnArchName: text(b"lanewise"),
        uuid: hipUUID { bytes: text(blake3::hash(format!("{} {}", info.index, info.name).as_bytes()).as_bytes()) },
        major: CAPABILITY[0],
        minor: CAPABILITY[1],
        pciBusID: int(info.index),
        integrated: (!info.has_own_memory).into(),
        arch,

        multiProcessorCount: int(info.compute_units),
        warpSize: int(SUB_GROUP_SIZE),
        clockRate: kilohertz,
        clockInstructionRate: kilohertz,
        singleToDoublePrecisionPerfRatio: 2,
        maxThreadsPerBlock: block,
        maxThreadsDim: [block; 3],
        maxGridSize: [int(MAX_GRID_SIDE); 3],
        maxThreadsPerMultiProcessor: block,
        // Kokkos refuses launch bounds that ask for more. The occupancy calls say how many do run at once.
        maxBlocksPerMultiProcessor: 16,
        regsPerBlock: REGISTERS,
        regsPerMultiprocessor: REGISTERS,
        concurrentKernels: 1,
        deviceOverlap: 1,
        asyncEngineCount: 2,
        streamPrioritiesSupported: 1,
        cooperativeLaunch: 1,

        totalGlobalMem: info.memory_bytes as usize,
        totalConstMem: info.max_allocation_bytes.min(c_int::MAX as u64) as usize,
        memPitch: c_int::MAX as usize,
        sharedMemPerBlock: info.local_bytes.min(USUAL_SHARED_BYTES) as usize,
        sharedMemPerBlockOptin: local,
        sharedMemPerMultiprocessor: local,
        maxSharedMemoryPerMultiProcessor: local,
        // The memory's own clock and width are unknown, and programs divide by them.
        memoryClockRate: kilohertz,
        memoryBusWidth: 128,
        l2CacheSize: int(device.core.cache_bytes()),
        globalL1CacheSupported: 1,
        localL1CacheSupported: 1,
        unifiedAddressing: 1,
        canMapHostMemory: 1,
        hostRegisterSupported: 1,
        canUseHostPointerForRegisteredMem: 1,
        managedMemory: 1,
        concurrentManagedAccess: 1,
        memoryPoolsSupported: 1,
        isLargeBar: is_cpu,
        hostNativeAtomicSupported: is_cpu,
        directManagedMemAccessFromHost: is_cpu,
        pageableMemoryAccess: is_cpu,
        pageableMemoryAccessUsesHostPageTables: is_cpu,

        textureAlignment: runtime::memory::ALIGNMENT,
        texturePitchAlignment: PITCH_ALIGNMENT,
        surfaceAlignment: runtime::memory::ALIGNMENT,
        maxTexture1D: side,
        maxTexture1DLinear: linear,
        maxTexture1DLayered: [side; 2],
        maxTexture2D: [side; 2],
        maxTexture2DLinear: [side, side, c_int::MAX],
        maxTexture2DLayered: [side; 3],
        maxTexture3D: [side; 3],
        maxTexture3DAlt: [side; 3],
        maxTexture1DMipmap: side,
        maxTexture2DMipmap: [side; 2],
        maxTexture2DGather: [side; 2],
        maxTextureCubemap: side,
        maxTextureCubemapLayered: [side; 2],
        maxSurfaceCubemap: side,
        maxSurfaceCubemapLayered: [side; 2],
        maxSurface1D: side,
        maxSurface1DLayered: [side; 2],
        maxSurface2D: [side; 2],
        maxSurface2DLayered: [side; 3],
        maxSurface3D: [side; 3],
        ..hipDeviceProp_t::default()
    }
}

pub fn attribute(device: &Device, attribute: hipDeviceAttribute_t) -> Result<c_int> {
    let p = properties(device);
    Ok(match attribute {
        hipDeviceAttributeEccEnabled => p.ECCEnabled,
        hipDeviceAttributeAccessPolicyMaxWindowSize => p.accessPolicyMaxWindowSize,
        hipDeviceAttributeAsyncEngineCount => p.asyncEngineCount,
        hipDeviceAttributeCanMapHostMemory => p.canMapHostMemory,
        hipDeviceAttributeCanUseHostPointerForRegisteredMem => p.canUseHostPointerForRegisteredMem,
        hipDeviceAttributeClockRate => p.clockRate,
        hipDeviceAttributeComputeMode => p.computeMode,
        hipDeviceAttributeComputePreemptionSupported => p.computePreemptionSupported,
        hipDeviceAttributeConcurrentKernels => p.concurrentKernels,
        hipDeviceAttributeConcurrentManagedAccess => p.concurrentManagedAccess,
        hipDeviceAttributeCooperativeLaunch => p.cooperativeLaunch,
        hipDeviceAttributeCooperativeMultiDeviceLaunch => p.cooperativeMultiDeviceLaunch,
        hipDeviceAttributeDeviceOverlap => p.deviceOverlap,
        hipDeviceAttributeDirectManagedMemAccessFromHost => p.directManagedMemAccessFromHost,
        hipDeviceAttributeGlobalL1CacheSupported => p.globalL1CacheSupported,
        hipDeviceAttributeHostNativeAtomicSupported => p.hostNativeAtomicSupported,
        hipDeviceAttributeIntegrated => p.integrated,
        hipDeviceAttributeIsMultiGpuBoard => p.isMultiGpuBoard,
        hipDeviceAttributeKernelExecTimeout => p.kernelExecTimeoutEnabled,
        hipDeviceAttributeL2CacheSize => p.l2CacheSize,
        hipDeviceAttributeLocalL1CacheSupported => p.localL1CacheSupported,
        hipDeviceAttributeComputeCapabilityMajor => p.major,
        hipDeviceAttributeComputeCapabilityMinor => p.minor,
        hipDeviceAttributeManagedMemory => p.managedMemory,
        hipDeviceAttributeMaxBlocksPerMultiProcessor => p.maxBlocksPerMultiProcessor,
        hipDeviceAttributeMaxBlockDimX => p.maxThreadsDim[0],
        hipDeviceAttributeMaxBlockDimY => p.maxThreadsDim[1],
        hipDeviceAttributeMaxBlockDimZ => p.maxThreadsDim[2],
        hipDeviceAttributeMaxGridDimX => p.maxGridSize[0],
        hipDeviceAttributeMaxGridDimY => p.maxGridSize[1],
        hipDeviceAttributeMaxGridDimZ => p.maxGridSize[2],
        hipDeviceAttributeMaxSurface1D => p.maxSurface1D,
        hipDeviceAttributeMaxSurface1DLayered => p.maxSurface1DLayered[0],
        hipDeviceAttributeMaxSurface2D => p.maxSurface2D[0],
        hipDeviceAttributeMaxSurface2DLayered => p.maxSurface2DLayered[0],
        hipDeviceAttributeMaxSurface3D => p.maxSurface3D[0],
        hipDeviceAttributeMaxSurfaceCubemap => p.maxSurfaceCubemap,
        hipDeviceAttributeMaxSurfaceCubemapLayered => p.maxSurfaceCubemapLayered[0],
        hipDeviceAttributeMaxTexture1DWidth => p.maxTexture1D,
        hipDeviceAttributeMaxTexture1DLayered => p.maxTexture1DLayered[0],
        hipDeviceAttributeMaxTexture1DLinear => p.maxTexture1DLinear,
        hipDeviceAttributeMaxTexture1DMipmap => p.maxTexture1DMipmap,
        hipDeviceAttributeMaxTexture2DWidth => p.maxTexture2D[0],
        hipDeviceAttributeMaxTexture2DHeight => p.maxTexture2D[1],
        hipDeviceAttributeMaxTexture2DGather => p.maxTexture2DGather[0],
        hipDeviceAttributeMaxTexture2DLayered => p.maxTexture2DLayered[0],
        hipDeviceAttributeMaxTexture2DLinear => p.maxTexture2DLinear[0],
        hipDeviceAttributeMaxTexture2DMipmap => p.maxTexture2DMipmap[0],
        hipDeviceAttributeMaxTexture3DWidth => p.maxTexture3D[0],
        hipDeviceAttributeMaxTexture3DHeight => p.maxTexture3D[1],
        hipDeviceAttributeMaxTexture3DDepth => p.maxTexture3D[2],
        hipDeviceAttributeMaxTexture3DAlt => p.maxTexture3DAlt[0],
        hipDeviceAttributeMaxTextureCubemap => p.maxTextureCubemap,
        hipDeviceAttributeMaxTextureCubemapLayered => p.maxTextureCubemapLayered[0],
        hipDeviceAttributeMaxThreadsDim => p.maxThreadsDim[0],
        hipDeviceAttributeMaxThreadsPerBlock => p.maxThreadsPerBlock,
        hipDeviceAttributeMaxThreadsPerMultiProcessor => p.maxThreadsPerMultiProcessor,
        hipDeviceAttributeMaxPitch => int(p.memPitch),
        hipDeviceAttributeMemoryBusWidth => p.memoryBusWidth,
        hipDeviceAttributeMemoryClockRate => p.memoryClockRate,
        hipDeviceAttributeMultiGpuBoardGroupID => p.multiGpuBoardGroupID,
        hipDeviceAttributeMultiprocessorCount | hipDeviceAttributePhysicalMultiProcessorCount => p.multiProcessorCount,
        hipDeviceAttributePageableMemoryAccess => p.pageableMemoryAccess,
        hipDeviceAttributePageableMemoryAccessUsesHostPageTables => p.pageableMemoryAccessUsesHostPageTables,
        hipDeviceAttributePciBusId => p.pciBusID,
        hipDeviceAttributePciDeviceId => p.pciDeviceID,
        hipDeviceAttributePciDomainID => p.pciDomainID,
        hipDeviceAttributePersistingL2CacheMaxSize => p.persistingL2CacheMaxSize,
        hipDeviceAttributeMaxRegistersPerBlock => p.regsPerBlock,
        hipDeviceAttributeMaxRegistersPerMultiprocessor => p.regsPerMultiprocessor,
        hipDeviceAttributeReservedSharedMemPerBlock => int(p.reservedSharedMemPerBlock),
        hipDeviceAttributeMaxSharedMemoryPerBlock => int(p.sharedMemPerBlock),
        hipDeviceAttributeSharedMemPerBlockOptin => int(p.sharedMemPerBlockOptin),
        hipDeviceAttributeSharedMemPerMultiprocessor => int(p.sharedMemPerMultiprocessor),
        hipDeviceAttributeMaxSharedMemoryPerMultiprocessor => int(p.maxSharedMemoryPerMultiProcessor),
        hipDeviceAttributeSingleToDoublePrecisionPerfRatio => p.singleToDoublePrecisionPerfRatio,
        hipDeviceAttributeStreamPrioritiesSupported => p.streamPrioritiesSupported,
        hipDeviceAttributeSurfaceAlignment => int(p.surfaceAlignment),
        hipDeviceAttributeTccDriver => p.tccDriver,
        hipDeviceAttributeTextureAlignment => int(p.textureAlignment),
        hipDeviceAttributeTexturePitchAlignment => int(p.texturePitchAlignment),
        hipDeviceAttributeTotalConstantMemory => int(p.totalConstMem),
        hipDeviceAttributeTotalGlobalMem => int(p.totalGlobalMem),
        hipDeviceAttributeUnifiedAddressing => p.unifiedAddressing,
        hipDeviceAttributeWarpSize => p.warpSize,
        hipDeviceAttributeMemoryPoolsSupported => p.memoryPoolsSupported,
        hipDeviceAttributeHostRegisterSupported => p.hostRegisterSupported,
        hipDeviceAttributeMemoryPoolSupportedHandleTypes => int(p.memoryPoolSupportedHandleTypes),
        hipDeviceAttributeClockInstructionRate | hipDeviceAttributeWallClockRate => p.clockInstructionRate,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedFunc => p.cooperativeMultiDeviceUnmatchedFunc,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim => p.cooperativeMultiDeviceUnmatchedGridDim,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim => p.cooperativeMultiDeviceUnmatchedBlockDim,
        hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem => p.cooperativeMultiDeviceUnmatchedSharedMem,
        hipDeviceAttributeIsLargeBar => p.isLargeBar,
        hipDeviceAttributeAsicRevision => p.asicRevision,
        hipDeviceAttributeFineGrainSupport => p.hostNativeAtomicSupported,
        hipDeviceAttributeCanUseStreamWaitValue | hipDeviceAttributeImageSupport => 1,
        hipDeviceAttributeVirtualMemoryManagementSupported => 1,
        _ => return Err(Error::InvalidValue),
    })
}
