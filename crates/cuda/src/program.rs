//! Loaded code, which variant of a kernel runs a launch, and the group size when the program names none.
//!
//! As on the CPU, a kernel's first group size gets code of its own, and later ones run on the general variant until
//! they have used about as much time as a compile takes. While a kernel that may wait is enqueued, no size gets new code.

use std::any::Any;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use artifact::launch::ARENA_ALIGN;
use artifact::ptx::{self, Image, MAX_BLOCK_DEPTH, MAX_GROUPS};
use artifact::request::{Unit, Variant};
use artifact::signature::KernelInfo;
use artifact::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use runtime::build::Executable;
use runtime::threads::lock;
use runtime::{Error, Grid, LoadedProgram, Result};

use crate::context::{Context, Current};
use crate::driver::{FunctionAttribute, Handle, JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES, Limit, Status, until_nul};
use crate::residency::{self, Preload, Resident};

const LOADING: &str = "load the compiled kernel";
/// The stack of each item, at the least, in a program whose need the driver cannot work out. Its default is 1 KiB.
const OPEN_STACK_BYTES: usize = 4 << 10;
/// The time on the general variant after which a size gets code of its own, by a guess of what a launch and an item
/// cost.
const HOT_NANOS: f32 = 50e6;
const LAUNCH_NANOS: f32 = 2000.0;
const ITEM_NANOS: f32 = 0.02;
/// The most sizes of one kernel whose use is tracked.
const MAX_SIZES: usize = 64;

struct Module {
    context: &'static Context,
    handle: Handle,
    kernels: Vec<Vec<ptx::Entry>>,
    /// Whether any of its code may wait for the host or for another command.
    may_wait: bool,
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|error| Error::system(LOADING, error))
}

impl Module {
    fn load(context: &'static Context, executable: &Executable, unit: &Unit) -> Result<Arc<Self>> {
        let image = Image::from_bytes(&executable.generate(unit)?.code.image);
        let Image { text, kernels, has_open_stack } = image.ok_or_else(|| Error::system(LOADING, "it is damaged"))?;
        let may_wait = executable.info().kernels.iter().any(|kernel| kernel.polls_memory) && residency::may_wait(&text);
        let (current, text) = (context.enter()?, c_string(text)?);
        let (mut handle, mut log) = (Handle::default(), [0u8; 2048]);
        let (keys, mut values) = ([JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES], [log.as_mut_ptr() as usize, log.len()]);
        // SAFETY: the text is a C string, and the two options describe `log`.
        let status = unsafe { (current.load)(&mut handle, text.as_ptr(), 2, keys.as_ptr(), values.as_mut_ptr()) };
        if status != Status::SUCCESS && log[0] != 0 {
            return Err(Error::system(LOADING, String::from_utf8_lossy(until_nul(&log))));
        }
        current.check(status, LOADING)?;
        let mut stack = 0;
        if has_open_stack && (current.limit)(&mut stack, Limit::Stack) == Status::SUCCESS && stack < OPEN_STACK_BYTES {
            // With no memory for it, shallow recursion still runs.
            _ = (current.set_limit)(Limit::Stack, OPEN_STACK_BYTES);
        }
        Ok(Arc::new(Self { context, handle, kernels, may_wait }))
    }

    fn variable(&self, current: &Current, index: usize) -> Result<usize> {
        let (name, mut address) = (c_string(ptx::variable_symbol(index))?, 0);
        // SAFETY: the module is loaded, and the name is a C string.
        let status = unsafe { (current.variable)(&mut address, &mut 0, self.handle, name.as_ptr()) };
        current.check(status, LOADING).map(|()| address)
    }

    /// The first entry of a kernel that can run a group of `items`.
    fn code(self: &Arc<Self>, kernel: usize, items: u32) -> Result<Arc<Code>> {
        let current = self.context.enter()?;
        for entry in &self.kernels[kernel] {
            let (name, mut function) = (c_string(&entry.symbol[..])?, Handle::default());
            let (mut max_items, mut static_bytes) = (0, 0);
            // SAFETY: the module is loaded, the name is a C string, and each later call gets the function found.
            unsafe {
                current.check((current.function)(&mut function, self.handle, name.as_ptr()), LOADING)?;
                let get = |value, which| current.check((current.function_attribute)(value, which, function), LOADING);
                get(&mut max_items, FunctionAttribute::MaxItems)?;
                get(&mut static_bytes, FunctionAttribute::StaticSharedBytes)?;
                let room = self.context.gpu.local_bytes.saturating_sub(static_bytes);
                let allowed =
                    (current.set_function_attribute)(function, FunctionAttribute::MaxDynamicSharedBytes, room);
                current.check(allowed, LOADING)?;
            }
            if items <= max_items {
                let (entry, module) = (entry.clone(), self.clone());
                return Ok(Arc::new(Code { function, max_items, entry, module, _resident: None }));
            }
        }
        Err(Error::system(LOADING, format!("it needs too many registers for a group of {items} items")))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.context.unload_later(self.handle);
    }
}

/// One entry of a loaded module.
#[derive(Clone)]
pub struct Code {
    pub function: Handle,
    pub entry: ptx::Entry,
    max_items: u32,
    module: Arc<Module>,
    /// Set in the copy that one launch holds, if the kernel may wait.
    _resident: Option<Resident>,
}

impl Code {
    /// What to ask CUDA for, as dynamic shared memory.
    pub fn shared_bytes(&self, dynamic_local_bytes: u64) -> u32 {
        match self.entry.trailing_local_bytes {
            0 => dynamic_local_bytes as u32,
            trailing => dynamic_local_bytes.next_multiple_of(ARENA_ALIGN) as u32 + trailing,
        }
    }
}

#[derive(Default)]
struct Variants {
    sizes: Vec<Size>,
    /// In the order of their entries, as far as launches have needed them.
    general: Vec<Arc<Code>>,
}

struct Size {
    group: [u32; 3],
    code: Option<Arc<Code>>,
    general_nanos: f32,
}

/// Why a group size is asked about.
#[derive(Clone, Copy)]
enum Purpose {
    /// A launch that code for its size could run, and that would take about so long.
    PlainLaunch {
        nanos: f32,
    },
    GeneralLaunch,
    /// The answer must hold for every later launch, so the size's code is settled now.
    Occupancy,
}

pub struct CudaProgram(Arc<Loaded>);

struct Loaded {
    context: &'static Context,
    executable: Arc<Executable>,
    /// Every kernel and variable, if the program has a shared unit.
    whole: Option<Arc<Module>>,
    variables: Vec<usize>,
    kernels: Vec<Mutex<Variants>>,
}

impl CudaProgram {
    pub fn load(context: &'static Context, executable: Arc<Executable>) -> Result<Self> {
        let info = executable.info();
        let whole = info.has_shared_unit.then(|| Module::load(context, &executable, &Unit::Shared)).transpose()?;
        let mut variables = Vec::new();
        if let Some(module) = &whole {
            let current = context.enter()?;
            variables =
                (0..info.variables.len()).map(|index| module.variable(&current, index)).collect::<Result<_>>()?;
        }
        let kernels = info.kernels.iter().map(|_| Mutex::default()).collect();
        let loaded = Arc::new(Loaded { context, executable, whole, variables, kernels });
        context.residency.enrol(Arc::<Loaded>::downgrade(&loaded));
        Ok(Self(loaded))
    }
}

impl Loaded {
    fn variant(&self, kernel: usize, group_size: Option<[u32; 3]>) -> Result<Arc<Module>> {
        let (kernel, is_general) = (self.executable.info().kernels[kernel].name.clone(), group_size.is_none());
        let variant =
            Variant { kernel, group_size, no_offset: !is_general, wide_ids: is_general, ..Variant::default() };
        Module::load(self.context, &self.executable, &Unit::Kernel(variant))
    }

    fn general(&self, variants: &mut Variants, kernel: usize, items: u32) -> Result<Arc<Code>> {
        if let Some(code) = variants.general.iter().find(|code| items <= code.max_items) {
            return Ok(code.clone());
        }
        let code = match (&self.whole, variants.general.first()) {
            (Some(module), _) => module.code(kernel, items),
            (None, Some(known)) => known.module.code(0, items),
            (None, None) => self.variant(kernel, None)?.code(0, items),
        }?;
        variants.general.push(code.clone());
        variants.general.sort_by_key(|code| code.max_items);
        Ok(code)
    }

    /// The code for a group size.
    fn choose(&self, kernel: usize, group: [u32; 3], purpose: Purpose) -> Result<Arc<Code>> {
        let (variants, items) = (&mut *lock(&self.kernels[kernel]), group.iter().product());
        let can_specialise = self.whole.is_none() && group[2] <= MAX_BLOCK_DEPTH;
        let nanos = match purpose {
            Purpose::PlainLaunch { nanos } if can_specialise => nanos,
            Purpose::Occupancy if can_specialise => HOT_NANOS,
            _ => return self.general(variants, kernel, items),
        };
        let index = match variants.sizes.iter().position(|size| size.group == group) {
            Some(index) => index,
            None => {
                if variants.sizes.len() >= MAX_SIZES {
                    variants.sizes.retain(|size| size.code.is_some() || size.general_nanos > HOT_NANOS / 8.0);
                }
                let general_nanos = if variants.sizes.is_empty() { HOT_NANOS } else { 0.0 };
                variants.sizes.push(Size { group, code: None, general_nanos });
                variants.sizes.len() - 1
            }
        };
        let size = &mut variants.sizes[index];
        if let Some(code) = &size.code {
            return Ok(code.clone());
        }
        size.general_nanos += nanos;
        if size.general_nanos >= HOT_NANOS
            && let Some(_permit) = self.context.residency.permit_loading()
        {
            return Ok(size.code.insert(self.variant(kernel, Some(group))?.code(0, items)?).clone());
        }
        let code = self.general(variants, kernel, items)?;
        if matches!(purpose, Purpose::Occupancy) {
            variants.sizes[index].code = Some(code.clone());
        }
        Ok(code)
    }
}

impl Preload for Loaded {
    fn preload(&self) {
        for (kernel, info) in self.executable.info().kernels.iter().enumerate() {
            let (variants, mut items) = (&mut *lock(&self.kernels[kernel]), 1);
            while items <= info.max_group_size.unwrap_or(MAX_GROUP_SIZE).min(MAX_GROUP_SIZE)
                && let Ok(code) = self.general(variants, kernel, items)
            {
                items = code.max_items + 1;
            }
        }
    }
}

impl LoadedProgram for CudaProgram {
    fn variable_address(&self, variable: usize) -> usize {
        self.0.variables[variable]
    }

    fn default_group_size(&self, kernel: usize, global: [u64; 3]) -> [u32; 3] {
        default_group_size(&self.0.executable.info().kernels[kernel], global)
    }

    fn resident_groups(&self, kernel: usize, local: [u32; 3], dynamic_local_bytes: u64) -> Result<u32> {
        let (code, current, mut groups) =
            (self.0.choose(kernel, local, Purpose::Occupancy)?, self.0.context.enter()?, 0);
        let shared_bytes = code.shared_bytes(dynamic_local_bytes) as usize;
        // SAFETY: the code keeps its module loaded.
        let status = unsafe { (current.occupancy)(&mut groups, code.function, local.iter().product(), shared_bytes) };
        current.check(status, "work out a kernel's occupancy").map(|()| groups)
    }

    fn code_for(&self, kernel: usize, grid: &Grid, _formats: &[u64]) -> Result<Arc<dyn Any + Send + Sync>> {
        let divided = grid.divided();
        let is_plain = (0..3).all(|d| {
            let (groups, rest) = divided[d];
            grid.offset[d] == 0 && grid.global[d] <= i32::MAX as u64 && rest == 0 && groups <= MAX_GROUPS[d]
        });
        let nanos = LAUNCH_NANOS + ITEM_NANOS * grid.items() as f32;
        let purpose = if is_plain { Purpose::PlainLaunch { nanos } } else { Purpose::GeneralLaunch };
        let code = self.0.choose(kernel, grid.local, purpose)?;
        if code.module.may_wait && self.0.executable.info().kernels[kernel].polls_memory {
            return Ok(Arc::new(Code { _resident: Some(self.0.context.residency.admit()), ..Code::clone(&code) }));
        }
        Ok(code)
    }
}

/// Enough warps to be worth a block's start, and few enough that several blocks share a compute unit.
const USUAL_ITEMS: u64 = 256;
/// The row of a group in a grid that has several rows.
const USUAL_ROW: u64 = 64;

fn default_group_size(kernel: &KernelInfo, global: [u64; 3]) -> [u32; 3] {
    let (global, warp) = (global.map(|size| size.max(1)), u64::from(SUB_GROUP_SIZE));
    let bound = u64::from(kernel.max_group_size.unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE));
    let largest_divisor = |size: u64, limit: u64, step: u64| {
        (1..=limit.min(size) / step).rev().map(|count| count * step).find(|&divisor| size.is_multiple_of(divisor))
    };
    let limit = USUAL_ITEMS.min(bound);
    let rows = largest_divisor(global[1], (limit / USUAL_ROW).max(1), 1).unwrap_or(1);
    let row = limit / rows;
    let round = largest_divisor(global[0], row, warp).filter(|&x| 2 * x >= row.min(global[0]));
    let exact = round.or_else(|| largest_divisor(global[0], row, 1).filter(|&x| 2 * x >= row.min(global[0])));
    let x = match exact {
        Some(x) => x,
        None if !kernel.observes_groups => row,
        None => largest_divisor(global[0], bound, 1).unwrap_or(1),
    };
    let y = largest_divisor(global[1], limit / x, 1).unwrap_or(1);
    let z = largest_divisor(global[2], (limit / (x * y)).min(MAX_BLOCK_DEPTH.into()), 1).unwrap_or(1);
    [x, y, z].map(|size| size as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_groups_are_whole_warps_where_they_can_be() {
        let size = |observes_groups, global| {
            default_group_size(&KernelInfo { observes_groups, ..KernelInfo::default() }, global)
        };
        assert_eq!(size(true, [1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(size(true, [1920, 1080, 1]), [64, 4, 1]);
        assert_eq!(size(true, [1000, 1, 1]), [250, 1, 1]);
        assert_eq!(size(true, [1, 1, 4096]), [1, 1, 64]);
        assert_eq!(size(true, [2 * 509, 1, 1]), [2 * 509, 1, 1]);
        assert_eq!(size(false, [1_000_003, 1, 1]), [256, 1, 1]);
        assert_eq!(size(true, [1_000_003, 1, 1]), [1, 1, 1]);
    }
}
