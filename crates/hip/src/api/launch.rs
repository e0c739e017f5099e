//! Launching the executable's own kernels, and questions about kernels and symbols.

use runtime::Kernel;
use streams::event::Event;
use streams::launch::{Configuration, Shape, dynamic_shared_limit, filling_shape, resident_blocks};
use streams::module::Function;
use streams::registration;
use streams::stream::Trusted;

use super::prelude::*;
use crate::ffi::Hip;
use crate::properties::capability;

pub(super) type Arguments = In<*mut c_void>;

/// A kernel, with the pointer or handle by which the program named it.
pub struct Named(Arc<Function>, Address);

capi::conversions! {
    Hip:
    [*const c_void] => Named = |it| Named::find(it as Address);
    [hipFunction_t] => Named = |it| Named::find(it as Address).or(Err(Error::InvalidHandle));
}

impl Named {
    pub(super) fn find(name: Address) -> Result<Self> {
        Ok(Self(registration::function(name)?, name))
    }

    /// The arguments are a pointer to each, or else `extra`, which names a block that holds them all.
    ///
    /// # Safety
    /// The program must answer for what the kernel does with them.
    pub(super) unsafe fn call(
        &self,
        device: &Device,
        shape: Shape,
        lists: [Arguments; 2],
        is_cooperative: bool,
    ) -> Result<Work> {
        let [pointers, extra] = lists;
        let packed = (!extra.is_null()).then(|| packed_arguments(extra)).transpose()?;
        let launch = self.0.launch(device, shape, |index, range| match packed {
            None => pointers.cast::<In<u8>>().first(index + 1)?[index].first(range.len()),
            Some((block, size)) => {
                Ok(&valid(pointers.is_null() && range.end <= size).and(block.first(range.end.min(size)))?[range])
            }
        })?;
        let launch = if is_cooperative { launch.cooperative()? } else { launch };
        // SAFETY: by this function's contract.
        Ok(Work::Kernel(unsafe { Trusted::new(launch) }, self.1))
    }

    fn kernel(&self) -> Result<Kernel> {
        self.0.kernel(Device::current()?)
    }
}

/// The block and its size, from a list of `HIP_LAUNCH_PARAM_*` keys and their values.
fn packed_arguments(extra: Arguments) -> Result<(In<u8>, usize)> {
    const BUFFER_POINTER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    let (mut block, mut size) = (None, None);
    for at in [0, 2] {
        let value = || extra.cast::<In<u8>>().first(at + 2).map(|list| list[at + 1]);
        match extra.first(at + 1)?[at] as usize {
            BUFFER_POINTER => block = Some(value()?),
            BUFFER_SIZE => size = value()?.cast().read(),
            _ => break,
        }
    }
    block.zip(size).ok_or(Error::InvalidValue)
}

pub(super) fn shape(grid: dim3, block: dim3, shared_bytes: usize) -> Shape {
    Shape { grid: [grid.x, grid.y, grid.z], block: [block.x, block.y, block.z], shared_bytes }
}

pub(super) fn sizes([x, y, z]: [u32; 3]) -> dim3 {
    dim3 { x, y, z }
}

pub fn __hipPushCallConfiguration(grid: dim3, block: dim3, shared_bytes: usize, stream: hipStream_t) -> Result {
    Configuration { shape: shape(grid, block, shared_bytes), stream: stream as usize }.push()
}

/// clang's code launches whatever this returns, so with no configuration it gets one that cannot be launched.
pub fn __hipPopCallConfiguration(
    grid: Out<dim3>,
    block: Out<dim3>,
    shared: Out<usize>,
    on: Out<hipStream_t>,
) -> Result {
    let popped = Configuration::pop();
    let Configuration { shape, stream } = popped.unwrap_or_default();
    grid.set(sizes(shape.grid)).and(block.set(sizes(shape.block))).and(shared.set(shape.shared_bytes))?;
    on.set(stream as hipStream_t).and(ensure(popped.is_some(), Error::MissingConfiguration))
}

pub unsafe fn hipLaunchKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared: usize,
    stream: Arc<Stream>,
) -> Result {
    // SAFETY: the arguments are the program's.
    stream.submit(unsafe { kernel.call(stream.device, shape(grid, block, shared), [arguments, In::NULL], false) }?)
}

pub unsafe fn hipLaunchCooperativeKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared: u32,
    stream: Arc<Stream>,
) -> Result {
    let shape = shape(grid, block, shared as usize);
    // SAFETY: the arguments are the program's.
    stream.submit(unsafe { kernel.call(stream.device, shape, [arguments, In::NULL], true) }?)
}

pub unsafe fn hipExtLaunchKernel(
    kernel: Named,
    grid: dim3,
    block: dim3,
    arguments: Arguments,
    shared: usize,
    stream: Arc<Stream>,
    start: Option<Arc<Event>>,
    stop: Option<Arc<Event>>,
    _flags: c_int,
) -> Result {
    // SAFETY: the arguments are the program's.
    let work = unsafe { kernel.call(stream.device, shape(grid, block, shared), [arguments, In::NULL], false) }?;
    start.map_or(Ok(()), |event| event.record(&stream))?;
    stream.submit(work)?;
    stop.map_or(Ok(()), |event| event.record(&stream))
}

pub fn hipGetSymbolAddress(address: Out<*mut c_void>, symbol: Address) -> Result {
    address.set(registration::variable(symbol, Device::current()?)?.0 as *mut c_void)
}

pub fn hipGetSymbolSize(bytes: Out<usize>, symbol: Address) -> Result {
    bytes.set(registration::variable(symbol, Device::current()?)?.1)
}

pub fn hipGetFuncBySymbol(function: Out<hipFunction_t>, kernel: Named) -> Result {
    function.set(kernel.1 as hipFunction_t)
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
        _ => return Err(Error::InvalidValue),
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
    blocks.set(resident_blocks(&kernel.kernel()?, size as u32, shared)? as c_int)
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
    let shape = filling_shape(&kernel.kernel()?, shared_bytes, limit.try_into().or(Err(Error::InvalidValue))?)?;
    grid.set(shape.grid[0] as c_int).and(block.set(shape.block[0] as c_int))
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
