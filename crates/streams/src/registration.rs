//! The device code that an executable announces before `main`.
//!
//! Registering starts nothing and reads no device code, so a program that never launches pays nothing, and may fork.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use runtime::lock::Ranked;
use runtime::threads::{self, lock};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::device::Device;
use crate::error::{Error, Result};
use crate::handle::Table;
use crate::image::Image;
use crate::module::{FUNCTIONS, Function, Managed, Module};
use crate::{Address, rank};

/// How long an exit waits for work that the program left running.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// By the address that stands for each on the host. A library loaded where another was replaces that one's entries.
type Symbols<T> = Ranked<FxHashMap<Address, T>, { rank::NAMES }>;

static MODULES: Table<Arc<Module>> = Table::new();
static KERNELS: Symbols<Arc<Function>> = Ranked::new(FxHashMap::with_hasher(FxBuildHasher));
static VARIABLES: Symbols<(Arc<Module>, String)> = Ranked::new(FxHashMap::with_hasher(FxBuildHasher));

/// The kernel that has this address on the host, or this handle.
pub fn function(name: Address) -> Result<Arc<Function>> {
    let registered = KERNELS.lock().get(&name).cloned();
    registered.or_else(|| FUNCTIONS.get(name).ok()).ok_or(Error::InvalidFunction)
}

/// The address on `device`, and the size, of the variable that `symbol` stands for.
pub fn variable(symbol: Address, device: &Device) -> Result<(Address, usize)> {
    let (module, name) = VARIABLES.lock().get(&symbol).cloned().ok_or(Error::InvalidSymbol)?;
    module.variable(&name, device)?.ok_or(Error::InvalidSymbol)
}

pub(crate) fn unload_all(device: &Device) {
    KERNELS.lock().values().for_each(|function| function.unload(device));
    VARIABLES.lock().values().for_each(|(module, _)| module.unload(device));
}

/// Returns the module's handle.
///
/// # Safety
/// `container` must be fit for [`container_at`](crate::module::container_at) whenever the module is used.
pub unsafe fn add_module(container: Address) -> usize {
    // SAFETY: the caller's promise, and `remove_module` withdraws it.
    MODULES.insert(Module::new(unsafe { Image::register(container) }))
}

pub fn add_kernel(module: usize, address: Address, name: String) {
    KERNELS.lock().extend(MODULES.get(module).map(|module| (address, Function::new(module, name))));
}

pub fn add_variable(module: usize, address: Address, name: String) {
    VARIABLES.lock().extend(MODULES.get(module).map(|module| (address, (module, name))));
}

/// The variable stays where its initial value is, in the executable's own data.
///
/// # Safety
/// `bytes` at `address` must be valid whenever the module is used.
pub unsafe fn add_managed(module: usize, address: Address, name: String, bytes: usize) {
    if let Ok(module) = MODULES.get(module) {
        lock(&module.managed).push(Managed { name: name.clone(), address, bytes });
        VARIABLES.lock().insert(address, (module, name));
    }
}

/// Runs at exit, or when a library is closed. Its kernels stay known, since destructors of statics may yet launch
/// them. Work in flight gets a while to end, so that its output appears and it does not outlive the memory it uses.
pub fn remove_module(module: usize) {
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    if threads::check_not_forked().is_err() || MODULES.remove(module).map(|module| module.image.withdraw()).is_err() {
        return;
    }
    let start = Instant::now();
    let is_busy = || Device::in_use().iter().any(|device| !device.pending(|_| true).is_empty());
    while !IS_STUCK.load(Relaxed) && is_busy() {
        std::thread::sleep(Duration::from_micros(200));
        IS_STUCK.store(start.elapsed() > EXIT_PATIENCE, Relaxed);
    }
}
