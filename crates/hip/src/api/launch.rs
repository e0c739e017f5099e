//! Launching the executable's own kernels, and questions about kernels and symbols.

use runtime::Kernel;

use super::prelude::*;
use crate::event::Event;
use crate::ffi::FromC;
use crate::module::Function;
use crate::properties::capability;
use crate::registration;
use crate::thread::{self, Configuration};
use crate::work::Work;

pub(super) type Arguments = List<*mut c_void>;

/// A kernel, with the pointer or handle by which the program named it.
pub struct Named(pub(super) Arc<Function>, pub(super) Address);

impl Named {
    /// Takes either kind of name, as graphs' nodes do.
    pub(super) fn find(name: Address) -> Result<Self> {
        let function = registration::kernel(name).or_else(|error| super::modules::FUNCTIONS.get(name).or(Err(error)));
        Ok(Self(function?, name))
    }

    pub(super) fn call(
        &self,
        device: &Device,
        sizes: [dim3; 2],
        shared_bytes: usize,
        [pointers, extra]: [Option<Arguments>; 2],
    ) -> Result<Work> {
        let given = [pointers, extra].map(|list| list.filter(|list| !list.is_null()));
        Ok(Work::Kernel { launch: self.0.launch(device, sizes, shared_bytes, given)?, function: self.1 })
    }

    fn kernel(&self) -> Result<Kernel> {
        self.0.kernel(Device::current()?)
    }
}

impl FromC<*const c_void> for Named {
    unsafe fn from_c(address: *const c_void) -> Result<Self> {
        Self::find(address as Address)
    }
}

impl FromC<hipFunction_t> for Named {
    unsafe fn from_c(handle: hipFunction_t) -> Result<Self> {
        Self::find(handle as Address).map_err(|_| hipErrorInvalidHandle)
    }
}

pub(super) fn cooperative(work: Work) -> Result<Work> {
    let Work::Kernel { launch, function } = work else { return Ok(work) };
    Ok(Work::Kernel { launch: launch.cooperative()?, function })
}

pub fn __hipPushCallConfiguration(grid: dim3, block: dim3, shared_bytes: usize, stream: hipStream_t) -> Result {
    thread::push_configuration(Configuration { grid, block, shared_bytes, stream })
}

/// clang's code launches whatever this returns, so with no configuration it gets one that cannot be launched.
pub fn __hipPopCallConfiguration(
    grid: Out<dim3>,
    block: Out<dim3>,
    shared: Out<usize>,
    stream: Out<hipStream_t>,
) -> Result {
    let none = dim3::default();
    let popped = thread::pop_configuration();
    let it = popped.unwrap_or(Configuration { grid: none, block: none, shared_bytes: 0, stream: std::ptr::null_mut() });
    grid.set(it.grid).and(block.set(it.block)).and(shared.set(it.shared_bytes)).and(stream.set(it.stream))?;
    ensure(popped.is_some(), hipErrorMissingConfiguration)
}

pub fn hipLaunchKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared_bytes: usize,
    stream: Arc<Stream>,
) -> Result {
    stream.submit(kernel.call(stream.device, [grid, block], shared_bytes, [Some(arguments), None])?)
}

pub fn hipLaunchCooperativeKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared_bytes: u32,
    stream: Arc<Stream>,
) -> Result {
    let work = kernel.call(stream.device, [grid, block], shared_bytes as usize, [Some(arguments), None])?;
    stream.submit(cooperative(work)?)
}

pub fn hipExtLaunchKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared_bytes: usize,
    stream: Arc<Stream>,
    start: Option<Arc<Event>>,
    stop: Option<Arc<Event>>,
    _flags: c_int,
) -> Result {
    let work = kernel.call(stream.device, [grid, block], shared_bytes, [Some(arguments), None])?;
    start.map_or(Ok(()), |event| event.record(&stream))?;
    stream.submit(work)?;
    stop.map_or(Ok(()), |event| event.record(&stream))
}

pub fn hipGetSymbolAddress(address: Out<*mut c_void>, symbol: Address) -> Result {
    address.set_address(registration::variable(symbol, Device::current()?)?.0)
}

pub fn hipGetSymbolSize(bytes: Out<usize>, symbol: Address) -> Result {
    bytes.set(registration::variable(symbol, Device::current()?)?.1)
}

pub fn hipGetFuncBySymbol(function: Out<hipFunction_t>, kernel: Named) -> Result {
    function.set(kernel.1 as hipFunction_t)
}

fn dynamic_shared_limit(kernel: &Kernel) -> u64 {
    kernel.device().info().local_bytes.saturating_sub(kernel.info().static_local_bytes)
}

fn attributes_of(kernel: &Kernel) -> hipFuncAttributes {
    let [major, minor] = capability(kernel.device());
    let version = major * 10 + minor;
    hipFuncAttributes {
        binaryVersion: version,
        ptxVersion: version,
        localSizeBytes: kernel.info().private_bytes as usize,
        sharedSizeBytes: kernel.info().static_local_bytes as usize,
        maxDynamicSharedSizeBytes: dynamic_shared_limit(kernel) as c_int,
        maxThreadsPerBlock: kernel.max_group_size() as c_int,
        numRegs: 32,
        ..hipFuncAttributes::default()
    }
}

pub fn hipFuncGetAttributes(attributes: Out<hipFuncAttributes>, kernel: Named) -> Result {
    attributes.set(attributes_of(&kernel.kernel()?))
}

pub fn hipFuncGetAttribute(value: Out<c_int>, attribute: hipFunction_attribute, kernel: Named) -> Result {
    let all = attributes_of(&kernel.kernel()?);
    value.set(match attribute {
        HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => all.maxThreadsPerBlock,
        HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => all.sharedSizeBytes as c_int,
        HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => all.constSizeBytes as c_int,
        HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => all.localSizeBytes as c_int,
        HIP_FUNC_ATTRIBUTE_NUM_REGS => all.numRegs,
        HIP_FUNC_ATTRIBUTE_PTX_VERSION => all.ptxVersion,
        HIP_FUNC_ATTRIBUTE_BINARY_VERSION => all.binaryVersion,
        HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA => all.cacheModeCA,
        HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => all.maxDynamicSharedSizeBytes,
        HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => all.preferredShmemCarveout,
        _ => return Err(hipErrorInvalidValue),
    })
}

/// Every kernel may already use all the shared memory there is, so this and the next two only check the request.
pub fn hipFuncSetAttribute(kernel: Named, attribute: hipFuncAttribute, value: c_int) -> Result {
    valid(match attribute {
        hipFuncAttributeMaxDynamicSharedMemorySize => value as u64 <= dynamic_shared_limit(&kernel.kernel()?),
        hipFuncAttributePreferredSharedMemoryCarveout => (-1..=100).contains(&value),
        _ => false,
    })
}

pub fn hipFuncSetCacheConfig(_: Named, config: hipFuncCache_t) -> Result {
    valid(config.0 <= hipFuncCachePreferEqual.0)
}

pub fn hipFuncSetSharedMemConfig(_: Named, config: hipSharedMemConfig) -> Result {
    super::hipDeviceSetSharedMemConfig(config)
}

pub fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: Out<c_int>,
    kernel: Named,
    size: c_int,
    shared: usize,
) -> Result {
    valid(size > 0)?;
    let kernel = kernel.kernel()?;
    let fits = size as u32 <= kernel.max_group_size() && shared as u64 <= dynamic_shared_limit(&kernel);
    blocks.set(if fits { kernel.resident_groups([size as u32, 1, 1], shared as u64)? as c_int } else { 0 })
}

pub fn hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    blocks: Out<c_int>,
    kernel: Named,
    size: c_int,
    shared_bytes: usize,
    flags: u32,
) -> Result {
    valid(flags <= hipOccupancyDisableCachingOverride)?;
    hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, size, shared_bytes)
}

pub fn hipOccupancyMaxPotentialBlockSize(
    grid: Out<c_int>,
    block: Out<c_int>,
    kernel: Named,
    shared_bytes: usize,
    limit: c_int,
) -> Result {
    let kernel = kernel.kernel()?;
    valid(limit >= 0 && shared_bytes as u64 <= dynamic_shared_limit(&kernel))?;
    let size = kernel.max_group_size().min(if limit == 0 { u32::MAX } else { limit as u32 });
    let resident = kernel.resident_groups([size, 1, 1], shared_bytes as u64)?;
    grid.set((resident * kernel.device().info().compute_units) as c_int).and(block.set(size as c_int))
}

pub fn hipModuleOccupancyMaxPotentialBlockSizeWithFlags(
    grid: Out<c_int>,
    block: Out<c_int>,
    kernel: Named,
    shared_bytes: usize,
    limit: c_int,
    flags: u32,
) -> Result {
    valid(flags <= hipOccupancyDisableCachingOverride)?;
    hipOccupancyMaxPotentialBlockSize(grid, block, kernel, shared_bytes, limit)
}

pub use hipOccupancyMaxActiveBlocksPerMultiprocessor as hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;
pub use hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags as hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags;
pub use hipOccupancyMaxPotentialBlockSize as hipModuleOccupancyMaxPotentialBlockSize;
