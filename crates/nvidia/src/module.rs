//! Code that the driver has loaded.

use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use artifact::MAX_GROUP_SIZE;
use artifact::launch::ARENA_ALIGN;
use artifact::ptx::{self, Image};
use artifact::signature::KernelInfo;
use runtime::build::Generated;
use runtime::{Error, Result};

use crate::context::{self, Context, Current, Unused};
use crate::driver::{FunctionAttribute, Handle, JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES, Limit, Status, until_nul};
use crate::residency;
use crate::tuning::{OPEN_STACK_BYTES, RESIDENT_PATIENCE, SPILLED_BYTES, SQUEEZED_REGISTERS, UNIT_REGISTERS};

const LOADING: &str = "load the compiled kernel";

pub struct Module {
    context: &'static Context,
    handle: Handle,
    kernels: Vec<Vec<ptx::Entry>>,
    /// Whether any of its code may wait for the host or for another command.
    may_wait: bool,
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|error| Error::system(LOADING, error))
}

/// # Safety
/// The image must be a whole cubin, or PTX that ends in a NUL.
unsafe fn load_image(current: &Current, image: &[u8]) -> Result<Handle> {
    let (mut handle, mut log) = (Handle::default(), [0u8; 2048]);
    let (keys, mut values) = ([JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES], [log.as_mut_ptr() as usize, log.len()]);
    // SAFETY: the caller's promise, and the two options describe `log`.
    let status = unsafe { (current.load)(&mut handle, image.as_ptr().cast(), 2, keys.as_ptr(), values.as_mut_ptr()) };
    if status != Status::SUCCESS && log[0] != 0 {
        return Err(Error::system(LOADING, String::from_utf8_lossy(until_nul(&log))));
    }
    current.check(status, LOADING).map(|()| handle)
}

fn image_of(generated: &Generated) -> Result<Image> {
    Image::from_bytes(&generated.code.image).ok_or_else(|| Error::system(LOADING, "it is damaged"))
}

impl Module {
    /// `kernels` are those that the code holds.
    pub fn load(context: &'static Context, generated: &Generated, kernels: &[KernelInfo]) -> Result<Arc<Self>> {
        Self::load_as(context, image_of(generated)?, &generated.cubin, kernels)
    }

    /// The cubin may be empty.
    fn load_as(context: &'static Context, image: Image, cubin: &[u8], kernels: &[KernelInfo]) -> Result<Arc<Self>> {
        let may_wait = kernels.iter().any(|kernel| kernel.polls_memory) && residency::may_wait(&image.text);
        let (current, text) = (context.enter()?, c_string(image.text)?);
        // A driver refuses the cubin of a later assembler, but still compiles its PTX.
        let cubin = Some(cubin).filter(|cubin| !cubin.is_empty());
        // SAFETY: the cubin is the assembler's whole output, and the text is a C string.
        let load = || unsafe {
            let assembled = cubin.and_then(|cubin| load_image(&current, cubin).ok());
            assembled.map_or_else(|| load_image(&current, text.as_bytes_with_nul()), Ok)
        };
        let handle = context.residency.while_clear(RESIDENT_PATIENCE, load)?;
        let mut stack = 0;
        let is_known = image.has_open_stack && (current.limit)(&mut stack, Limit::Stack) == Status::SUCCESS;
        if is_known && stack < OPEN_STACK_BYTES {
            // With no memory for it, shallow recursion still runs.
            _ = context
                .residency
                .while_clear(RESIDENT_PATIENCE, || (current.set_limit)(Limit::Stack, OPEN_STACK_BYTES));
        }
        Ok(Arc::new(Self { context, handle, kernels: image.kernels, may_wait }))
    }

    pub fn variable(&self, current: &Current, index: usize) -> Result<usize> {
        let (name, mut address) = (c_string(ptx::variable_symbol(index))?, 0);
        // SAFETY: the module is loaded, and the name is a C string.
        let status = unsafe { (current.variable)(&mut address, &mut 0, self.handle, name.as_ptr()) };
        current.check(status, LOADING).map(|()| address)
    }

    /// One of its kernels, counted within the module.
    pub fn code(self: &Arc<Self>, kernel: usize) -> Result<Code> {
        let current = self.context.enter()?;
        let functions = self.kernels[kernel].iter().map(|entry| self.function(&current, entry));
        let functions = self.context.residency.while_clear(RESIDENT_PATIENCE, || functions.collect::<Result<_>>())?;
        Ok(Code { functions, module: self.clone() })
    }

    fn function(&self, current: &Current, entry: &ptx::Entry) -> Result<Function> {
        let (name, mut handle) = (c_string(&entry.symbol[..])?, Handle::default());
        let (mut max_items, mut static_bytes, mut registers, mut private_bytes) = (0, 0, 0, 0);
        // SAFETY: the module is loaded, the name is a C string, and each later call gets the function found.
        unsafe {
            current.check((current.function)(&mut handle, self.handle, name.as_ptr()), LOADING)?;
            let get = |value, which| current.check((current.function_attribute)(value, which, handle), LOADING);
            get(&mut max_items, FunctionAttribute::MaxItems)?;
            get(&mut static_bytes, FunctionAttribute::StaticSharedBytes)?;
            get(&mut registers, FunctionAttribute::Registers)?;
            get(&mut private_bytes, FunctionAttribute::PrivateBytes)?;
            let room = self.context.gpu.local_bytes.saturating_sub(static_bytes);
            let allowed = (current.set_function_attribute)(handle, FunctionAttribute::MaxDynamicSharedBytes, room);
            current.check(allowed, LOADING)?;
        }
        Ok(Function { handle, entry: entry.clone(), max_items, registers, private_bytes, has_run: false.into() })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.context.destroy_later(Unused::Module(self.handle));
    }
}

/// One variant of a kernel, which keeps its module loaded.
pub struct Code {
    functions: Vec<Function>,
    module: Arc<Module>,
}

impl Code {
    /// `None` if no launch needs it yet, and this is no time to load code.
    pub fn load(
        context: &'static Context,
        generated: &Generated,
        kernel: &KernelInfo,
        is_needed: bool,
    ) -> Result<Option<Self>> {
        let is_exiting = context::hold_off_exit();
        let permit = (!is_needed && !*is_exiting).then(|| context.residency.permit_loading()).flatten();
        if !is_needed && permit.is_none() {
            return Ok(None);
        }
        let code = Module::load(context, generated, std::slice::from_ref(kernel))?.code(0)?;
        Ok(Some(code.for_two_groups(generated, kernel).unwrap_or(code)))
    }

    /// A group that is alone on its compute unit leaves it idle at every barrier. If a few registers too many are why,
    /// this is the code assembled again with room for two, unless that spills.
    fn for_two_groups(&self, generated: &Generated, kernel: &KernelInfo) -> Option<Self> {
        let [roomy] = &self.functions[..] else { return None };
        let registers = roomy.registers.next_multiple_of(8) * roomy.max_items;
        let is_near =
            roomy.max_items < MAX_GROUP_SIZE && (UNIT_REGISTERS / 2 + 1..=SQUEEZED_REGISTERS).contains(&registers);
        let mut image = is_near.then(|| image_of(generated).ok())?.filter(|it| !it.text.contains(".minnctapersm"))?;
        let bound = ["\n.maxntid", "\n.reqntid"].into_iter().find_map(|directive| image.text.find(directive))?;
        image.text.insert_str(bound, "\n.minnctapersm 2");
        let tight =
            Module::load_as(self.module.context, image, &[], std::slice::from_ref(kernel)).ok()?.code(0).ok()?;
        (tight.functions[0].private_bytes <= roomy.private_bytes + SPILLED_BYTES).then_some(tight)
    }

    /// The first of its entries that can run such a group.
    #[inline]
    pub fn function_for(&self, group: [u32; 3]) -> Result<&Function> {
        let items: u32 = group.iter().product();
        let fitting = self.functions.iter().find(|function| items <= function.max_items);
        fitting.ok_or_else(|| Error::system(LOADING, format!("it needs too many registers for {items} items")))
    }

    pub fn may_wait(&self) -> bool {
        self.module.may_wait
    }
}

/// One entry of a loaded module.
pub struct Function {
    pub handle: Handle,
    pub entry: ptx::Entry,
    max_items: u32,
    /// Those of each item, and what it keeps in memory.
    registers: u32,
    private_bytes: u32,
    has_run: AtomicBool,
}

impl Function {
    pub fn has_run(&self) -> bool {
        self.has_run.load(Relaxed)
    }

    pub fn note_run(&self) {
        self.has_run.store(true, Relaxed);
    }

    /// What to ask CUDA for, as dynamic shared memory.
    pub fn shared_bytes(&self, dynamic_local_bytes: u64) -> u32 {
        match self.entry.trailing_local_bytes {
            0 => dynamic_local_bytes as u32,
            trailing => dynamic_local_bytes.next_multiple_of(ARENA_ALIGN) as u32 + trailing,
        }
    }
}
