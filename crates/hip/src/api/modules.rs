//! Device code that the program loads itself.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use artifact::container;

use super::launch::{Arguments, Named, cooperative};
use super::prelude::*;
use crate::handle::{Table, from_handle};
use crate::module::{Function, Image, Module, container_length};

static MODULES: Table<Arc<Opened>> = Table::new();
pub(super) static FUNCTIONS: Table<Arc<Function>> = Table::new();
from_handle!(Arc<Opened>, MODULES, hipErrorInvalidHandle, hipModule_t);

pub struct Opened {
    module: Arc<Module>,
    /// The handles that have been given out, by kernel name.
    functions: Mutex<BTreeMap<String, usize>>,
}

fn load(handle: Out<hipModule_t>, bytes: &[u8]) -> Result {
    let module = Module::new(Image::Read(container::unpack(bytes)?.0));
    module.program(Device::current()?)?;
    handle.set(MODULES.insert(Arc::new(Opened { module, functions: Mutex::default() })) as hipModule_t)
}

pub fn hipModuleLoad(handle: Out<hipModule_t>, path: &CStr) -> Result {
    valid(!path.is_empty())?;
    load(handle, &std::fs::read(OsStr::from_bytes(path.to_bytes())).map_err(|_| hipErrorFileNotFound)?)
}

pub fn hipModuleLoadData(handle: Out<hipModule_t>, image: List<c_void>) -> Result {
    load(handle, image.bytes().first(container_length(image.bytes())?)?)
}

pub fn hipModuleLoadDataEx(
    handle: Out<hipModule_t>,
    image: List<c_void>,
    _count: u32,
    _options: List<hipJitOption>,
    _values: List<*mut c_void>,
) -> Result {
    hipModuleLoadData(handle, image)
}

pub fn hipModuleUnload(handle: hipModule_t) -> Result {
    let opened = MODULES.remove(handle as usize).map_err(|_| hipErrorInvalidHandle)?;
    lock(&opened.functions).values().for_each(|&function| _ = FUNCTIONS.remove(function));
    // Copies may still be using its variables.
    Device::all().iter().try_for_each(Device::drain)
}

pub fn hipModuleGetFunction(handle: Out<hipFunction_t>, opened: Arc<Opened>, name: &CStr) -> Result {
    let name = name.to_string_lossy().into_owned();
    opened.module.program(Device::current()?)?.kernel(&name).ok_or(hipErrorNotFound)?;
    let make = |name: &String| FUNCTIONS.insert(Function::new(opened.module.clone(), name.clone()));
    handle.set(*lock(&opened.functions).entry(name).or_insert_with_key(make) as hipFunction_t)
}

pub fn hipModuleGetGlobal(
    address: Option<Out<hipDeviceptr_t>>,
    bytes: Option<Out<usize>>,
    opened: Arc<Opened>,
    name: &CStr,
) -> Result {
    let (start, size) = opened.module.variable(&name.to_string_lossy(), Device::current()?)?.ok_or(hipErrorNotFound)?;
    offer(address, start as hipDeviceptr_t).and(offer(bytes, size))
}

fn sizes([x, y, z]: [u32; 3]) -> dim3 {
    dim3 { x, y, z }
}

pub fn hipModuleLaunchKernel(
    kernel: Named,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: Arc<Stream>,
    arguments: Arguments,
    extra: Arguments,
) -> Result {
    let shape = [[grid_x, grid_y, grid_z], [block_x, block_y, block_z]].map(sizes);
    stream.submit(kernel.call(stream.device, shape, shared_bytes as usize, [Some(arguments), Some(extra)])?)
}

pub fn hipModuleLaunchCooperativeKernel(
    kernel: Named,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: Arc<Stream>,
    arguments: Arguments,
) -> Result {
    let shape = [[grid_x, grid_y, grid_z], [block_x, block_y, block_z]].map(sizes);
    stream.submit(cooperative(kernel.call(stream.device, shape, shared_bytes as usize, [Some(arguments), None])?)?)
}
