//! The calls by which an executable announces its device code before `main`, and the tables that they fill.
//!
//! They start nothing and read no device code, so a program that never launches pays nothing, and may still fork.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use runtime::threads::{self, lock};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::device::Device;
use crate::error::Result;
use crate::ffi::Address;
use crate::handle::Table;
use crate::module::{Function, Image, Managed, Module};
use crate::sys::*;

/// How long an exit waits for work that the program left running.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

static MODULES: Table<Arc<Module>> = Table::new();
/// By the address that stands for each on the host. A library loaded where another was replaces that one's entries.
static KERNELS: Mutex<FxHashMap<Address, Arc<Function>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static VARIABLES: Mutex<FxHashMap<Address, (Arc<Module>, String)>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn kernel(address: Address) -> Result<Arc<Function>> {
    lock(&KERNELS).get(&address).cloned().ok_or(hipErrorInvalidDeviceFunction)
}

/// The address on `device`, and the size, of the variable that `symbol` stands for.
pub fn variable(symbol: Address, device: &Device) -> Result<(Address, usize)> {
    let (module, name) = lock(&VARIABLES).get(&symbol).cloned().ok_or(hipErrorInvalidSymbol)?;
    module.variable(&name, device)?.ok_or(hipErrorInvalidSymbol)
}

pub fn unload_all(device: &Device) {
    lock(&KERNELS).values().for_each(|function| function.unload(device));
    lock(&VARIABLES).values().for_each(|(module, _)| module.unload(device));
}

/// What clang puts in front of the device code.
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    container: *const c_void,
}

/// # Safety
/// `name` must be a string.
unsafe fn member(module: usize, name: *const c_char) -> Option<(Arc<Module>, String)> {
    // SAFETY: by this function's contract.
    Some((MODULES.get(module).ok()?, unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()))
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFatBinary(wrapper: &Wrapper) -> usize {
    MODULES.insert(Module::new(Image::Embedded(wrapper.container as Address)))
}

/// clang passes more arguments to this and the next, which say nothing that the module does not.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFunction(module: usize, address: Address, name: *const c_char) -> c_int {
    // SAFETY: clang passes the kernel's name.
    if let Some((module, name)) = unsafe { member(module, name) } {
        lock(&KERNELS).insert(address, Function::new(module, name));
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterVar(module: usize, address: Address, name: *const c_char) {
    // SAFETY: clang passes the variable's name.
    lock(&VARIABLES).extend(unsafe { member(module, name) }.map(|variable| (address, variable)));
}

/// The variable stays where its initial value is, in the executable's own data.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterManagedVar(
    module: usize,
    pointer: &mut Address,
    address: Address,
    name: *const c_char,
    bytes: usize,
) {
    *pointer = address;
    // SAFETY: clang passes the variable's name.
    if let Some((module, name)) = unsafe { member(module, name) } {
        lock(&module.managed).push(Managed { name: name.clone(), address, bytes });
        lock(&VARIABLES).insert(address, (module, name));
    }
}

/// Runs at exit, or when a library is closed. Its kernels stay known, since destructors of statics may yet launch
/// them. Work in flight gets a while to end, so that its output appears and it does not outlive the memory it uses.
#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(module: usize) {
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    if threads::check_not_forked().is_err() || MODULES.remove(module).is_err() {
        return;
    }
    let start = Instant::now();
    let is_busy = || Device::in_use().iter().any(|device| !device.pending(|_| true).is_empty());
    while !IS_STUCK.load(Relaxed) && is_busy() {
        std::thread::sleep(Duration::from_micros(200));
        IS_STUCK.store(start.elapsed() > EXIT_PATIENCE, Relaxed);
    }
}
