//! Device code, and its kernels and variables. A module is built for a device, and loaded, when first used there.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use runtime::lock::Ranked;
use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, Kernel, Program};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::handle::Table;
use crate::image::Image;
pub use crate::image::container_at;
use crate::{Address, rank};

/// The modules that the program has opened itself, and the functions that it has asked of them.
pub static MODULES: Table<Arc<Module>> = Table::new();
pub(crate) static FUNCTIONS: Table<Arc<Function>> = Table::new();

/// A value for each device, made on first use.
struct PerDevice<T, const RANK: u8>(Ranked<Vec<Option<T>>, RANK>);

impl<T: Clone, const RANK: u8> PerDevice<T, RANK> {
    fn new() -> Self {
        Self(Ranked::default())
    }

    fn get(&self, device: &Device, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut values = self.0.lock();
        values.resize(Device::all().len(), None);
        match &mut values[device.ordinal] {
            Some(value) => Ok(value.clone()),
            empty => Ok(empty.insert(make()?).clone()),
        }
    }

    fn forget(&self, device: &Device) {
        self.0.lock().get_mut(device.ordinal).map(Option::take);
    }
}

/// A `__managed__` variable. The device's code reaches it through a pointer that has the variable's name.
pub(crate) struct Managed {
    pub name: String,
    pub address: Address,
    pub bytes: usize,
}

pub struct Module {
    pub(crate) image: Arc<Image>,
    pub(crate) managed: Mutex<Vec<Managed>>,
    loaded: PerDevice<Arc<Loaded>, { rank::MODULE }>,
    /// The handles that have been given out, by kernel name.
    functions: Ranked<BTreeMap<String, usize>, { rank::NAMES }>,
}

struct Loaded {
    /// These let copies and queries recognise a variable's address. They go before the program that they lie in.
    _variables: Vec<Arc<Allocation>>,
    program: Arc<Program>,
}

impl Module {
    pub(crate) fn new(image: Arc<Image>) -> Arc<Self> {
        Arc::new(Self { image, managed: Mutex::default(), loaded: PerDevice::new(), functions: Ranked::default() })
    }

    pub fn program(&self, device: &Device) -> Result<Arc<Program>> {
        Ok(self.loaded.get(device, || self.load(device).map(Arc::new))?.program.clone())
    }

    fn load(&self, device: &Device) -> Result<Loaded> {
        let program = self.image.binary()?.load(device.core)?;
        // SAFETY: a variable lives as long as its program, and a managed one as long as the executable. One that is
        // already known, as a managed one is from the second device on, needs nothing more.
        let borrow = |owner, address, bytes, kind| unsafe { Allocation::borrow(owner, address, bytes, kind) }.ok();
        let own = program.info().variables.iter().filter_map(|variable| program.variable(&variable.name));
        let mut variables: Vec<_> =
            own.filter_map(|(address, bytes)| borrow(device.core, address, bytes, AllocationKind::Device)).collect();
        for Managed { name, address, bytes } in lock(&self.managed).iter() {
            variables.extend(borrow(device.provider_of_shared_memory(), *address, *bytes, AllocationKind::Managed));
            if let Some(pointer) = program.variable(name).and_then(|(pointer, _)| Allocation::find(pointer)) {
                device.copy_now(&mut address.to_ne_bytes(), pointer, true)?;
            }
        }
        Ok(Loaded { _variables: variables, program })
    }

    /// Loads a container on the current device, and returns its handle.
    pub fn open(bytes: &[u8]) -> Result<usize> {
        let module = Self::new(Image::read(bytes)?);
        module.program(Device::current()?)?;
        Ok(MODULES.insert(module))
    }

    pub fn close(handle: usize) -> Result {
        let module = MODULES.remove(handle).map_err(|_| Error::InvalidHandle)?;
        module.functions.lock().values().for_each(|&function| _ = FUNCTIONS.remove(function));
        // Copies may still be using its variables.
        Device::all().iter().try_for_each(Device::drain)
    }

    /// The handle of a kernel.
    pub fn function(self: &Arc<Self>, name: &str) -> Result<usize> {
        self.program(Device::current()?)?.kernel(name).ok_or(Error::NotFound)?;
        let make = |name: &String| FUNCTIONS.insert(Function::new(self.clone(), name.clone()));
        Ok(*self.functions.lock().entry(name.into()).or_insert_with_key(make))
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
    kernels: PerDevice<Kernel, { rank::FUNCTION }>,
}

impl Function {
    pub fn new(module: Arc<Module>, name: String) -> Arc<Self> {
        Arc::new(Self { module, name, kernels: PerDevice::new() })
    }

    pub fn kernel(&self, device: &Device) -> Result<Kernel> {
        self.kernels.get(device, || self.module.program(device)?.kernel(&self.name).ok_or(Error::InvalidFunction))
    }

    pub fn unload(&self, device: &Device) {
        self.kernels.forget(device);
        self.module.unload(device);
    }
}
