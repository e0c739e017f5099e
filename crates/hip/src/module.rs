//! Device code, and its kernels and variables. A module is built for a device, and loaded, when first used there.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use artifact::container;
use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, Arguments, Grid, Kernel, Launch, Program};

use crate::device::Device;
use crate::error::{Result, ensure, valid};
use crate::ffi::{Address, List};
use crate::sys::*;

/// The most blocks along a side of a grid.
pub const MAX_GRID_SIDE: u32 = i32::MAX as u32;

/// A value for each device, made on first use.
struct PerDevice<T>(Mutex<Vec<Option<T>>>);

impl<T: Clone> PerDevice<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, device: &Device, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut values = lock(&self.0);
        values.resize(Device::all().len(), None);
        match &mut values[device.ordinal] {
            Some(value) => Ok(value.clone()),
            empty => Ok(empty.insert(make()?).clone()),
        }
    }

    fn forget(&self, device: &Device) {
        lock(&self.0).get_mut(device.ordinal).map(Option::take);
    }
}

pub enum Image {
    /// A container in the executable, which is not read until it is needed.
    Embedded(Address),
    Read(container::Module),
}

/// The length of the container that starts at `bytes`. No byte is read past the first that shows it is not one.
pub fn container_length(bytes: List<u8>) -> Result<usize> {
    for (index, expected) in container::MAGIC.iter().enumerate() {
        ensure(bytes.first(index + 1)?[index] == *expected, hipErrorInvalidImage)?;
    }
    Ok(container::stored_length(bytes.first(container::HEADER_BYTES)?)?)
}

/// A `__managed__` variable. The device's code reaches it through a pointer that has the variable's name.
#[derive(Clone)]
pub struct Managed {
    pub name: String,
    pub address: Address,
    pub bytes: usize,
}

pub struct Module {
    image: Image,
    pub managed: Mutex<Vec<Managed>>,
    loaded: PerDevice<Arc<Loaded>>,
}

struct Loaded {
    /// These let copies and queries recognise a variable's address. They go before the program that they lie in.
    _variables: Vec<Arc<Allocation>>,
    program: Arc<Program>,
}

impl Module {
    pub fn new(image: Image) -> Arc<Self> {
        Arc::new(Self { image, managed: Mutex::default(), loaded: PerDevice::new() })
    }

    pub fn program(&self, device: &Device) -> Result<Arc<Program>> {
        Ok(self.loaded.get(device, || self.load(device).map(Arc::new))?.program.clone())
    }

    fn load(&self, device: &Device) -> Result<Loaded> {
        let program = match &self.image {
            Image::Read(module) => Program::new(device.core, module)?,
            Image::Embedded(address) => {
                // SAFETY: the address was registered as a container's, by code that is still loaded since it is in use.
                let bytes: List<u8> = unsafe { crate::ffi::FromC::from_c(*address as *const u8) }?;
                Program::new(device.core, &container::unpack(bytes.first(container_length(bytes)?)?)?.0)?
            }
        };
        let own = program.info().variables.iter().filter_map(|variable| program.variable(&variable.name));
        let mut ranges: Vec<_> = own.map(|(address, bytes)| (address, bytes, AllocationKind::Device)).collect();
        for managed in lock(&self.managed).iter() {
            ranges.push((managed.address, managed.bytes, AllocationKind::Managed));
            if let Some((pointer, _)) = program.variable(&managed.name) {
                device.copy_now(&mut managed.address.to_ne_bytes(), pointer, true)?;
            }
        }
        // SAFETY: a variable lives as long as its program, and a managed one as long as the executable. One that is
        // already known, as a managed one is from the second device on, needs nothing more.
        let borrow = |(address, bytes, kind)| unsafe {
            let owner = if kind == AllocationKind::Device { device.core } else { device.provider_of_shared_memory() };
            Allocation::borrow(owner, address, bytes, kind).ok()
        };
        Ok(Loaded { _variables: ranges.into_iter().filter_map(borrow).collect(), program })
    }

    /// The next use loads it again, with its variables as they were at the start.
    pub fn unload(&self, device: &Device) {
        self.loaded.forget(device);
    }

    /// A variable's address and size.
    pub fn variable(&self, name: &str, device: &Device) -> Result<Option<(Address, usize)>> {
        let program = self.program(device)?;
        let managed = lock(&self.managed).iter().find(|it| it.name == name).map(|it| (it.address, it.bytes));
        Ok(managed.or_else(|| program.variable(name)))
    }
}

pub struct Function {
    pub module: Arc<Module>,
    pub name: String,
    kernels: PerDevice<Kernel>,
}

impl Function {
    pub fn new(module: Arc<Module>, name: String) -> Arc<Self> {
        Arc::new(Self { module, name, kernels: PerDevice::new() })
    }

    pub fn kernel(&self, device: &Device) -> Result<Kernel> {
        self.kernels
            .get(device, || self.module.program(device)?.kernel(&self.name).ok_or(hipErrorInvalidDeviceFunction))
    }

    pub fn unload(&self, device: &Device) {
        self.kernels.forget(device);
        self.module.unload(device);
    }

    /// The arguments are a pointer to each, or else `extra`, which names a block that holds them all.
    pub fn launch(
        &self,
        device: &Device,
        [grid, block]: [dim3; 2],
        shared_bytes: usize,
        [pointers, extra]: [Option<List<*mut c_void>>; 2],
    ) -> Result<Launch> {
        let [grid, block] = [grid, block].map(|dim3 { x, y, z }| [x, y, z]);
        ensure(grid.iter().chain(&block).all(|side| (1..=MAX_GRID_SIDE).contains(side)), hipErrorInvalidConfiguration)?;
        let kernel = self.kernel(device)?;
        let mut arguments = Arguments::new(&kernel);
        let packed = extra.map(packed_arguments).transpose()?;
        for (index, param) in kernel.info().params.iter().enumerate() {
            let (offset, bytes) = (param.offset as usize, param.bytes as usize);
            match (pointers, packed) {
                (Some(pointers), None) => arguments.set_value(param, pointers.follow(index)?.first(bytes)?),
                (None, Some((block, size))) => {
                    valid(offset + bytes <= size)?;
                    arguments.set_value(param, &block.first(offset + bytes)?[offset..]);
                }
                _ => return Err(hipErrorInvalidValue),
            }
        }
        arguments.reserve_local(shared_bytes as u64);
        Ok(Launch::new(kernel, Grid::of_groups(grid, block), arguments)?)
    }
}

/// The block and its size, from a list of `HIP_LAUNCH_PARAM_*` keys and their values.
fn packed_arguments(extra: List<*mut c_void>) -> Result<(List<u8>, usize)> {
    const BUFFER_POINTER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    let (mut block, mut size) = (None, None);
    for at in [0, 2] {
        match extra.first(at + 1)?[at] as usize {
            BUFFER_POINTER => block = Some(extra.follow(at + 1)?),
            BUFFER_SIZE => size = Some(extra.follow::<usize>(at + 1)?.first(1)?[0]),
            _ => break,
        }
    }
    block.zip(size).ok_or(hipErrorInvalidValue)
}
