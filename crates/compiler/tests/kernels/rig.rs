//! Builds a kernel in a chosen form and calls its entry, with buffers that end at an unmapped page.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use artifact::explain::Explanation;
use artifact::launch::{ARENA_SLACK, ENTRY_SYMBOL, Entry, Launch, SCHEDULE, TABLE_SYMBOL};
use artifact::request::{Compile, Facts, Field, Language, Prepared, Strategy, Tuning, Unit, Variant};
use artifact::signature::{KernelInfo, ParamKind};
use artifact::target::{CpuLevel, CpuTarget, Target};
use libloading::Library;

const PAGE: usize = 4096;
const LOCAL_ARGUMENT_BYTES: u64 = 8192;

/// LLVM's options and lld are one to a process.
static COMPILER: Mutex<()> = Mutex::new(());

fn compiling<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let _turn = COMPILER.lock().unwrap_or_else(PoisonError::into_inner);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work).unwrap();
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Memory between two pages that fault.
pub struct Fenced {
    start: *mut u8,
    pages: usize,
    data: *mut u32,
    words: usize,
}

impl Fenced {
    /// The words end at the upper fence, or start at the lower.
    pub fn new(words: &[u32], at_end: bool) -> Self {
        let pages = size_of_val(words).div_ceil(PAGE);
        // SAFETY: the mapping is fresh, and the copy goes to its middle pages, which are made writable first.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let start: *mut u8 = libc::mmap(std::ptr::null_mut(), (pages + 2) * PAGE, 0, flags, -1, 0).cast();
            assert_eq!(libc::mprotect(start.add(PAGE).cast(), pages * PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
            let data: *mut u32 = start.add(PAGE + if at_end { pages * PAGE - size_of_val(words) } else { 0 }).cast();
            data.copy_from(words.as_ptr(), words.len());
            Self { start, pages, data, words: words.len() }
        }
    }

    /// The words, which fill whole pages, start 4 GiB that end with a copy of their first page: an index of 32 bits may wrap.
    pub fn ring(words: &[u32]) -> Self {
        let pages = (1 << 32) / PAGE;
        // SAFETY: the mapping is fresh, and each copy goes to pages inside it that are made writable first.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
            let start: *mut u8 = libc::mmap(std::ptr::null_mut(), (pages + 2) * PAGE, 0, flags, -1, 0).cast();
            for (page, words) in [(1, words), (pages, &words[..PAGE / 4])] {
                let place = start.add(page * PAGE);
                assert_eq!(libc::mprotect(place.cast(), size_of_val(words), libc::PROT_READ | libc::PROT_WRITE), 0);
                place.cast::<u32>().copy_from(words.as_ptr(), words.len());
            }
            Self { start, pages, data: start.add(PAGE).cast(), words: words.len() }
        }
    }

    pub fn words(&self) -> &[u32] {
        // SAFETY: `new` wrote them, and no kernel runs while the borrow lasts.
        unsafe { std::slice::from_raw_parts(self.data, self.words) }
    }
}

impl Drop for Fenced {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping.
        unsafe { libc::munmap(self.start.cast(), (self.pages + 2) * PAGE) };
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub groups: [u32; 3],
    pub local: [u32; 3],
}

impl Grid {
    pub fn group_items(&self) -> usize {
        self.local.iter().product::<u32>() as usize
    }

    pub fn items(&self) -> usize {
        self.group_items() * self.groups.iter().product::<u32>() as usize
    }
}

/// One way to compile a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub target: CpuTarget,
    /// Build options.
    pub options: &'static str,
    pub specialised: bool,
    pub wide_ids: bool,
    pub quick: bool,
    pub width: Option<u32>,
    pub strategy: Option<Strategy>,
    /// With a strategy, whether the grid's size is folded in.
    pub knows_grid: bool,
}

impl Form {
    pub fn cold(level: CpuLevel) -> Self {
        let target = CpuTarget { level, fast_gather: level >= CpuLevel::Avx512 };
        Self {
            target,
            options: "",
            specialised: true,
            wide_ids: false,
            quick: false,
            width: None,
            strategy: None,
            knows_grid: true,
        }
    }

    pub fn hot(level: CpuLevel, in_flight: u8) -> Self {
        Self { strategy: Some(Strategy { in_flight, ..Strategy::default() }), ..Self::cold(level) }
    }
}

/// A kernel that takes an output buffer, an input buffer, and then any of an `int` and local memory.
pub struct Subject<'a> {
    pub source: &'a str,
    pub grid: Grid,
    pub number: i32,
}

pub fn load(image: &[u8]) -> Library {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, image).unwrap();
    // SAFETY: the tests' libraries have no initialisers.
    unsafe { Library::new(file.path()) }.unwrap()
}

unsafe extern "C" fn schedule(scheduler: *mut c_void, service: u32, table: u64, _: u64, _: u64, _: u64) -> u64 {
    assert_eq!(service, SCHEDULE);
    // SAFETY: `run` passes its scheduler, and the code its table.
    let (scheduler, table) =
        unsafe { (&mut *scheduler.cast::<warp::Scheduler>(), (table as *mut warp::Table).as_mut()) };
    table.map_or_else(|| warp::Scheduler::pause(false, false), |table| scheduler.serve(table, || false))
}

/// A kernel may take one structure instead, of its two buffers and its number.
fn packed_number(kernel: &KernelInfo) -> Option<Field> {
    matches!(&kernel.params[..], [only] if only.kind == ParamKind::Value).then_some(Field {
        variable: None,
        offset: 16,
        bytes: 4,
    })
}

impl Subject<'_> {
    fn prepare(&self, form: &Form, level: CpuLevel) -> (Prepared, Variant) {
        let features = "cl_khr_fp64 cl_khr_subgroups cl_khr_subgroup_ballot cl_khr_subgroup_shuffle __opencl_c_fp64 \
            __opencl_c_int64 __opencl_c_subgroups __opencl_c_generic_address_space __opencl_c_program_scope_global_variables";
        let request = Compile {
            language: Language::OpenClC,
            source: self.source.into(),
            headers: Vec::new(),
            options: format!("-w -cl-std=CL3.0 {}", form.options),
            features: features.split(' ').map(String::from).collect(),
            defines: Vec::new(),
            directory: "/".into(),
        };
        let module = compiler::compile(&request).unwrap_or_else(|failure| panic!("{failure}\n{}", self.source)).module;
        let prepared = compiler::prepare(&module, Target::Cpu(CpuTarget { level, ..form.target })).unwrap();
        let kernel = &prepared.info.kernels[0];
        let integers = (0..).zip(&kernel.params).filter(|(_, param)| param.is_integer);
        let constants = integers.map(|(position, _)| (position, self.number as u64)).collect();
        let grid =
            std::array::from_fn(|axis| form.knows_grid.then_some(self.grid.groups[axis] * self.grid.local[axis]));
        let fields = Vec::from_iter(packed_number(kernel).map(|field| (field, u64::from(self.number as u32))));
        let facts = Facts { constants, fields, grid, are_aligned: false, are_apart: true };
        let variant = Variant {
            kernel: kernel.name.clone(),
            group_size: form.specialised.then_some(self.grid.local),
            no_offset: form.specialised || !form.quick && !form.wide_ids,
            wide_ids: form.wide_ids,
            width: form.width,
            checked: false,
            quick: form.quick,
            formats: Vec::new(),
            tuning: form.strategy.map(|strategy| Tuning { facts, strategy }),
        };
        (prepared, variant)
    }

    /// Also verifies the module, and generates the level's own instructions, whatever this machine runs.
    pub fn explain(&self, form: &Form) -> Explanation {
        compiling(|| {
            let (prepared, variant) = self.prepare(form, form.target.level);
            compiler::cpu::explain(&prepared.program, form.target, &variant, None)
                .unwrap_or_else(|why| panic!("{form:?}: {why}"))
        })
    }

    pub fn run(&self, form: &Form, output: &mut Fenced, input: &Fenced) {
        self.run_on(form, output, Some(input));
    }

    /// With no `input`, the output is both buffers, which tuned code does not allow.
    pub fn run_on(&self, form: &Form, output: &mut Fenced, input: Option<&Fenced>) {
        let level = form.target.level.min(CpuTarget::host().level);
        let (info, code, shared) = compiling(|| {
            let (Prepared { info, program }, variant) = self.prepare(form, level);
            let generate = |unit| compiler::cpu::generate_within(&program, form.target, level, &unit).unwrap();
            let shared = info.has_shared_unit.then(|| generate(Unit::Shared));
            (info, generate(Unit::Kernel(variant)), shared)
        });
        let mut buffers = [output.data, input.unwrap_or(output).data].into_iter();
        let mut args = vec![0; info.kernels[0].arg_bytes as usize];
        let is_packed = packed_number(&info.kernels[0]).is_some();
        if is_packed {
            let values = buffers.by_ref().map(|buffer| buffer as u64).chain([self.number as u64]);
            args = values.flat_map(u64::to_le_bytes).collect();
        }
        for param in info.kernels[0].params.iter().filter(|_| !is_packed) {
            let value = match param.kind {
                ParamKind::Value => self.number as u64,
                ParamKind::Local => 0,
                _ => buffers.next().unwrap() as u64,
            };
            args[param.offset as usize..][..param.bytes as usize]
                .copy_from_slice(&value.to_le_bytes()[..param.bytes as usize]);
        }
        let (library, shared) = (load(&code.image), shared.map(|shared| load(&shared.image)));
        let arena_bytes = (code.arena_bytes + LOCAL_ARGUMENT_BYTES + ARENA_SLACK) as usize;
        let arena = Fenced::new(&vec![0xdead_beef; arena_bytes / 4], true);
        let (mut scheduler, mut tables) = (warp::Scheduler::default(), tally::Tables::default());
        let (groups, local) = (self.grid.groups.map(u64::from), self.grid.local.map(u64::from));
        // SAFETY: the compiler gives these symbols these types, the launch is the one that the variant was made for, and
        // a kernel that leaves its buffers meets a fence.
        unsafe {
            let table =
                shared.as_ref().map(|shared| *shared.get::<*const *mut c_void>(TABLE_SYMBOL.as_bytes()).unwrap());
            let launch = Launch {
                args: args.as_ptr(),
                symbols: table.unwrap_or(std::ptr::null()),
                service: schedule,
                service_data: std::ptr::from_mut(&mut scheduler).cast(),
                global_offset: [0; 3],
                global_size: std::array::from_fn(|axis| groups[axis] * local[axis]),
                num_groups: groups,
                group_base: [0; 3],
                group_count: groups,
                local_size: local,
                enqueued_local_size: local,
                work_dim: 3,
                dynamic_local_bytes: LOCAL_ARGUMENT_BYTES,
                are_apart: input.is_some().into(),
                streams: (self.number % 2 == 0).into(),
                tables: std::ptr::null(),
            };
            let entry: Entry = *library.get(ENTRY_SYMBOL.as_bytes()).unwrap();
            // Two calls, so that one starts and one ends inside a row.
            let count: u64 = groups.iter().product();
            for range in [0..count / 3, count / 3..count].into_iter().filter(|range| !range.is_empty()) {
                let tables = tables.for_call(&code.tallies, &launch);
                entry(&Launch { tables: tables.as_ptr(), ..launch }, arena.data.cast(), range.start, range.end);
            }
            tables.apply();
        }
    }
}
