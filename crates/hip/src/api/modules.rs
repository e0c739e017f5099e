//! Device code that the program loads itself.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use streams::launch::Shape;
use streams::module::{Module, container_at};

use super::launch::{Arguments, Named};
use super::prelude::*;

pub fn hipModuleLoad(handle: Out<hipModule_t>, path: &CStr) -> Result {
    valid(!path.is_empty())?;
    let bytes = std::fs::read(OsStr::from_bytes(path.to_bytes())).or(Err(Error::FileNotFound))?;
    handle.set(Module::open(&bytes)? as hipModule_t)
}

pub fn hipModuleLoadData(handle: Out<hipModule_t>, image: In<c_void>) -> Result {
    // SAFETY: an argument of this type leads to what the call describes.
    handle.set(Module::open(unsafe { container_at(image.address()) }?)? as hipModule_t)
}

pub fn hipModuleLoadDataEx(
    handle: Out<hipModule_t>,
    image: In<c_void>,
    _count: u32,
    _options: In<hipJitOption>,
    _values: Arguments,
) -> Result {
    hipModuleLoadData(handle, image)
}

pub fn hipModuleUnload(handle: hipModule_t) -> Result {
    Module::close(handle as usize)
}

pub fn hipModuleGetFunction(handle: Out<hipFunction_t>, module: Arc<Module>, name: &CStr) -> Result {
    handle.set(module.function(&name.to_string_lossy())? as hipFunction_t)
}

pub fn hipModuleGetGlobal(
    address: Option<Out<hipDeviceptr_t>>,
    bytes: Option<Out<usize>>,
    module: Arc<Module>,
    name: &CStr,
) -> Result {
    let (start, size) = module.variable(&name.to_string_lossy(), Device::current()?)?.ok_or(Error::NotFound)?;
    offer(address, start as hipDeviceptr_t).and(offer(bytes, size))
}

pub unsafe fn hipModuleLaunchKernel(
    kernel: Named,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared: u32,
    stream: Arc<Stream>,
    arguments: Arguments,
    extra: Arguments,
) -> Result {
    let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes: shared as _ };
    // SAFETY: the arguments are the program's.
    stream.submit(unsafe { kernel.call(stream.device, shape, [arguments, extra], false) }?)
}

pub unsafe fn hipModuleLaunchCooperativeKernel(
    kernel: Named,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared: u32,
    stream: Arc<Stream>,
    arguments: Arguments,
) -> Result {
    let shape = Shape { grid: [grid_x, grid_y, grid_z], block: [block_x, block_y, block_z], shared_bytes: shared as _ };
    // SAFETY: the arguments are the program's.
    stream.submit(unsafe { kernel.call(stream.device, shape, [arguments, In::NULL], true) }?)
}
