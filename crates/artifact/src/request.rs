//! What the runtime asks of the compiler. A program passes through these steps, each of which may be cached:
//!
//! ```text
//! source ─Compile→ Module ─Link→ Module ─Prepare→ Prepared ─Extract→ Linked ─Generate→ Code
//! ```
//!
//! Every fault of a program shows by `Prepare`. `Extract` cuts out one kernel's share, from which `Generate` makes each
//! of its variants.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::container::Module;
use crate::explain::Explanation;
use crate::signature::{KernelInfo, ProgramInfo};
use crate::target::Target;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Compile(Compile),
    /// Makes a portable module of what clang made of CUDA source. The reply is as for a link.
    Retarget {
        module: Module,
    },
    Link {
        modules: Vec<Module>,
    },
    Prepare {
        module: Module,
        target: Target,
    },
    Extract {
        program: Linked,
        kernel: String,
    },
    /// Asks which group size a kernel was written for, if it shows one.
    GuessGroupSize {
        program: Linked,
        kernel: String,
    },
    Generate {
        program: Linked,
        target: Target,
        unit: Unit,
    },
    /// `after` names a pass of the CPU's vectoriser, whose result is wanted too.
    Explain {
        program: Linked,
        target: Target,
        variant: Variant,
        after: Option<String>,
    },
}

/// The folder of the headers that the compiler carries. Nothing in it is looked for on the disk.
pub const OWN_HEADERS: &str = "/<lanewise>";

/// The answer to a [`Request`].
pub type Response = Result<Reply, Failure>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Compiled(Compiled),
    Linked(Module),
    Prepared(Prepared),
    Extracted(Linked),
    Guessed(Option<[u32; 3]>),
    Generated(Code),
    Explained(Explanation),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{log}")]
pub struct Failure {
    pub kind: FailureKind,
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// The option string is at fault.
    Options,
    /// The program is at fault.
    Program,
    /// The compiler is missing, died, or passed a limit.
    Compiler,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compile {
    pub language: Language,
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
    /// Headers held in memory, which are found before any on disk.
    pub headers: Vec<Header>,
    /// The user's options, as one string in the language's own syntax. See [`escape`](crate::wire::escape).
    pub options: String,
    /// The optional features and extensions that the device has, by the names of their macros.
    pub features: Vec<String>,
    /// Further macros that describe the device, as `NAME=VALUE`.
    pub defines: Vec<String>,
    /// What relative paths in the options and includes start from. If it is empty, they lead nowhere.
    #[serde(with = "crate::wire::path")]
    pub directory: PathBuf,
}

impl Compile {
    /// With no options, and no files to read.
    pub fn of(language: Language, source: Vec<u8>) -> Self {
        let (headers, features, defines) = Default::default();
        Self { language, source, headers, options: String::new(), features, defines, directory: PathBuf::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    OpenClC,
    Hip,
    /// A binary module, with its specialisation constants already set (see [`crate::spirv`]).
    Spirv,
    Cuda,
    Ptx,
}

impl Language {
    /// That of its source files, if line tables name them.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::OpenClC => Some("cl"),
            Self::Hip => Some("hip"),
            Self::Cuda => Some("cu"),
            Self::Spirv | Self::Ptx => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub module: Module,
    /// Warnings.
    pub log: String,
    /// The user's files that the result depends on.
    pub inputs: Vec<Input>,
    /// The symbols that the source's [`NAME_EXPRESSION_PREFIX`] variables point to, in order.
    pub named: Vec<String>,
}

/// HIP source asks for mangled names by defining pointers with this name and a number, counting from 0.
pub const NAME_EXPRESSION_PREFIX: &str = "__lw_named_";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    #[serde(with = "crate::wire::path")]
    pub path: PathBuf,
    /// The BLAKE3 hash of what was read, or `None` for a file that was looked for and not found.
    pub hash: Option<[u8; 32]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub info: ProgramInfo,
    pub program: Linked,
}

/// A checked program with its built-ins linked in, for one target. Only the compiler reads it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Linked {
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unit {
    /// The variables and address-taken functions. Each load of it must get variables of its own.
    Shared,
    Kernel(Variant),
}

/// One way to compile a kernel. The default runs any launch whose ids fit in 31 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    pub kernel: String,
    /// Runs only boxes whose local size and enqueued local size are both this.
    pub group_size: Option<[u32; 3]>,
    /// Runs only launches with no global offset.
    pub no_offset: bool,
    /// Also runs launches in which a global offset plus size passes `i32::MAX`.
    pub wide_ids: bool,
    /// Runs only launches whose images and samplers, in order, are like these: see [`crate::image::Format`]. Empty for
    /// any.
    pub formats: Vec<u64>,
    /// Items per vector, a power of two up to 32, wherever the kernel's meaning leaves a choice. `None` lets the
    /// compiler choose.
    pub width: Option<u32>,
    /// Asks its host before each access and barrier: see [`crate::check`].
    pub checked: bool,
    /// For a launch that may be waiting: on a CPU, it builds in half the time and runs at about two thirds of the speed.
    pub quick: bool,
    /// For a hot kernel, which is worth a slower build.
    pub tuning: Option<Tuning>,
}

impl Variant {
    /// The first code of a kernel, which runs ordinary launches of every size that it allows.
    pub fn first_of(kernel: &KernelInfo) -> Self {
        Self { kernel: kernel.name.clone(), group_size: kernel.required_group_size, no_offset: true, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tuning {
    /// Runs only launches of which these are true.
    pub facts: Facts,
    pub strategy: Strategy,
}

/// What is known of a launch's arguments and its grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// Integer parameters by position, and their values. On a GPU, the offsets of local memory count too.
    pub constants: Vec<(u32, u64)>,
    /// On a CPU, the values of the [fields that the kernel reads](Code::fields).
    pub fields: Vec<(Field, u64)>,
    /// On a CPU, the grid's items along each axis.
    pub grid: [Option<u32>; 3],
    /// Whether every address is a multiple of [`Facts::ALIGNMENT`].
    pub are_aligned: bool,
    /// Whether no two addresses lead to the same memory.
    pub are_apart: bool,
}

/// An integer within the block of arguments, or within a variable that kernels only read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Its place among the [program's](crate::signature::ProgramInfo::variables).
    pub variable: Option<u32>,
    pub offset: u32,
    pub bytes: u32,
}

impl Facts {
    /// The most that a GPU's thread loads at once.
    pub const ALIGNMENT: u64 = 16;
}

/// Choices that never change results, and whose worth only timing shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Strategy {
    /// Vectors that run together: 1, 2, 4, 8 or 16; or 0, for the compiler's guess.
    pub in_flight: u8,
    /// Items run one by one.
    pub scalar: bool,
    /// Whole vectors are stored past the caches.
    pub streams: bool,
    /// Loops are unrolled no further than in first code.
    pub rolled: bool,
    /// Several turns of each short loop become one.
    pub joins_turns: bool,
    /// Neighbouring groups along the lanes' axis run as one, if they have no memory of their own and their items never meet.
    pub joins_groups: bool,
    /// A flat grid runs by the rows and planes that the kernel finds by dividing its id, on the same conditions.
    pub finds_rows: bool,
    /// Whether the groups away from the grid's edges get code of their own, without the tests for those.
    pub splits_grid: bool,
    /// Instructions stay in their order, with the vectors in flight taking turns, even if that needs too many registers.
    pub keeps_order: bool,
    /// The loops over a group's items are unrolled whole, so that what depends on local ids alone is constant.
    pub unrolls_group: bool,
    /// Atomic updates go straight to memory, even if they could be gathered first.
    pub direct_atomics: bool,
    /// Items run a loop that polls in lock-step, and not one by one. That is faster unless they contend.
    pub polls_in_step: bool,
    /// The items of a group that take a costly branch are packed into few vectors.
    pub compacts: bool,
    /// Indices from lists in memory are expected to follow each other, and are tested for that.
    pub expects_runs: bool,
    /// Another candidate will do, so the build fails early if this one's code comes out long, or it finds no rows.
    pub is_dispensable: bool,
    /// The lanes of a vector, if not as many as a register has words: 32 fill it with bytes, and with 1, scalars are in
    /// flight.
    pub lanes: Option<u8>,
    /// The streams of memory after which a long kernel whose items never meet starts another section, which a group runs
    /// before the next; 0 to keep it whole; or `None`, for the compiler's guess.
    pub section_streams: Option<u8>,
    /// The axis along which items and groups are taken first; or `None`, for the compiler's guess. Code that runs parts
    /// of the same launch must agree on this, since it numbers the groups.
    pub lane_axis: Option<u8>,
}

/// Machine code: for a CPU, an ELF shared object; for a GPU, a [`ptx::Image`](crate::ptx::Image).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    /// The arena that a kernel needs before its dynamic local memory, a multiple of
    /// [`ARENA_ALIGN`](crate::launch::ARENA_ALIGN). Much of it may never be touched.
    pub arena_bytes: u64,
    /// How much of that, at its end, is local memory.
    pub local_bytes: u64,
    /// For the first code of a group size, the strategies that are worth timing once it is hot.
    pub alternatives: Vec<Strategy>,
    /// For the same, the integers that it reads from structures among its arguments, and from constant variables.
    pub fields: Vec<Field>,
    /// For the same, the axis along which groups had best be long.
    pub densest_axis: u8,
    /// For tuned code, how many groups a call needs to fill its vectors.
    pub groups_together: u32,
    /// Whether it has a loop that may wait for another group.
    pub waits: bool,
    /// Whether a group might wait for another in any way, so that groups must start in ascending order.
    pub is_ordered: bool,
    /// Whether it scatters or has atomics, so that groups may write to the same cache lines.
    pub may_contend: bool,
    /// Whether code for another level of x86-64 would round differently, even if both fuse products.
    pub depends_on_level: bool,
    /// For untuned code that stores past the caches if a [launch](crate::launch::Launch::streams) asks for that, the bytes that an
    /// item moves to and from memory.
    pub streamed_bytes: Option<u32>,
    /// The atomic updates that it leaves in tables, for its caller to apply.
    pub tallies: Vec<crate::tally::Tally>,
    /// How long it took to make, which says what trying those would cost.
    pub build_nanos: u64,
}
