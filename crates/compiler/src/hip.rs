//! The front end for HIP and CUDA that a program compiles as it runs. `hipcc` and `nvcc` make the same modules.
//!
//! The compiler carries HIP's headers and freestanding ones of C and C++, so it works where none is installed.

use artifact::hip_flags::{self, LongDouble};
use artifact::request::{Compile, Compiled, Failure, FailureKind, Language, NAME_EXPRESSION_PREFIX, OWN_HEADERS};
use artifact::{container, cuda_flags};
use llvm::{Module, Value};

use crate::diagnostic::{options_error, program_error};
use crate::files::{CLANG_FLAGS, Files, SOURCE_NAME};

include!(concat!(env!("OUT_DIR"), "/hip_headers.rs"));

/// What clang's driver adds for `hipcc`.
const CLANG: &[&str] =
    &["-xhip", "-fcuda-is-device", "-fcuda-allow-variadic-functions", "-fhip-kernel-arg-name", "-fgnuc-version=4.2.1"];

const NO_STRICT_ALIASING: &str = "-relaxed-aliasing";

/// Beginnings of the options that go to clang as they are.
const PASSED: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-W",
    "-w",
    "-std=",
    "-fapprox-func",
    "-freciprocal-math",
    "-ffp-contract=",
    "-ffinite-math-only",
    "-fno-signed-zeros",
    "-fgpu-rdc",
];
/// Beginnings of the options that choose hardware or tune code generation, which happens later and for any device.
const IGNORED: &[&str] = &[
    "--gpu-architecture",
    "--offload-arch",
    "--gpu-max-threads-per-block",
    "-O",
    "-g",
    "-m",
    "-amdgpu-",
    "-fno-gpu-rdc",
    "-fno-fast-math",
    "-funroll-loops",
];

/// The choices that only a failed attempt shows to be wrong for a source.
#[derive(Clone, Copy, PartialEq)]
struct Dialect {
    long_double: LongDouble,
    /// `int64_t` is `long`, as on the host, unless the source declares it as the other type of that size.
    int64_is_long_long: bool,
}

impl Dialect {
    const FIRST: Self = Self { long_double: LongDouble::AsOnHost, int64_is_long_long: false };

    fn after(self, log: &str) -> Self {
        let clashes = log.contains("long long' vs '") || log.contains("int64_t' is ambiguous");
        Self {
            long_double: if LongDouble::is_computed_with(log) { LongDouble::Double } else { self.long_double },
            int64_is_long_long: self.int64_is_long_long || clashes && log.contains("int64_t"),
        }
    }
}

pub fn compile(request: &Compile) -> Result<Compiled, Failure> {
    let options = translate(&request.options)?;
    let mut files = Files::new(request)?;
    for (name, text) in HIP_HEADERS {
        files.add(format!("{OWN_HEADERS}/{name}"), text)?;
    }
    let mut dialect = Dialect::FIRST;
    let (module, log) = loop {
        let (module, log) = llvm::clang::compile(&arguments(request, &options, dialect), &mut |path| files.open(path));
        if module.is_some() || dialect.after(&log) == dialect {
            break (module, log);
        }
        dialect = dialect.after(&log);
    };
    let inputs = files.into_inputs()?;
    let Some(module) = module else {
        return Err(Failure { kind: FailureKind::Program, log });
    };
    if request.language == Language::Cuda {
        crate::retarget::module(&module)?;
    }
    let named = take_named_symbols(&module)?;
    Ok(Compiled { module: container::Module { bitcode: module.to_bitcode() }, log, inputs, named })
}

fn arguments(request: &Compile, options: &[String], dialect: Dialect) -> Vec<String> {
    let mut arguments: Vec<String> =
        [CLANG, CLANG_FLAGS, hip_flags::DEFAULTS].concat().into_iter().map(Into::into).collect();
    let is_cuda = request.language == Language::Cuda;
    let [mode, header] =
        if is_cuda { ["-D__CUDACC_RTC__", "cuda_runtime.h"] } else { ["-D__HIPCC_RTC__", "hip/hip_runtime.h"] };
    arguments.extend([mode, "-isystem", OWN_HEADERS, "-include", header].map(String::from));
    arguments.extend(cuda_flags::LANGUAGE.iter().filter(|_| is_cuda).map(|&flag| flag.into()));
    // Last, so that a program's own header of a standard name wins.
    arguments.extend(["-idirafter".into(), format!("{OWN_HEADERS}/freestanding")]);
    // With -fgpu-rdc, this tells one source's statics from another's.
    arguments.push(format!("-cuid={}", blake3::hash(&request.source)));
    arguments.extend(dialect.int64_is_long_long.then(|| "-D__LW_INT64=long long".into()));
    let needs_type_tags = dialect.long_double == LongDouble::Double;
    arguments.extend(options.iter().filter(|&option| !(needs_type_tags && option == NO_STRICT_ALIASING)).cloned());
    arguments.extend(hip_flags::DEVICE.iter().chain(dialect.long_double.flags()).map(|&flag| flag.into()));
    arguments.extend(cuda_flags::DEVICE.iter().filter(|_| is_cuda).map(|&flag| flag.into()));
    arguments.push(SOURCE_NAME.into());
    arguments
}

fn translate(options: &str) -> Result<Vec<String>, Failure> {
    let mut words = shlex::split(options).ok_or_else(|| options_error("a quotation mark is not closed"))?.into_iter();
    let mut translated = Vec::new();
    while let Some(word) = words.next() {
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        match word.as_str() {
            "-D" | "-U" | "-I" | "-isystem" | "-include" => {
                let value = words.next().ok_or_else(|| options_error(format!("`{word}` needs a value after it")))?;
                translated.extend([word, value]);
            }
            "-ffast-math" | "--use_fast_math" | "-use_fast_math" => translated.push("-ffast-math".into()),
            hip_flags::FLUSH_SUBNORMALS => translated.push(hip_flags::FRONT_END_FLUSH_SUBNORMALS.into()),
            hip_flags::KEEP_SUBNORMALS => translated.retain(|word| word != hip_flags::FRONT_END_FLUSH_SUBNORMALS),
            "-fno-strict-aliasing" => translated.push(NO_STRICT_ALIASING.into()),
            _ if word.starts_with("--std=") => translated.push(word[1..].into()),
            _ if starts_with_any(PASSED) => translated.push(word),
            _ if starts_with_any(IGNORED) => {}
            _ => return Err(options_error(format!("unknown option `{word}`"))),
        }
    }
    Ok(translated)
}

/// Finds what each name expression's variable points to, and clears it: a kernel's address means nothing on a device.
fn take_named_symbols(module: &Module) -> Result<Vec<String>, Failure> {
    let variables = (0..).map_while(|index| module.variable(&format!("{NAME_EXPRESSION_PREFIX}{index}")));
    let take = |variable: Value| {
        let pointer = variable.initialiser()?;
        let mut symbol = pointer;
        while symbol.const_opcode().is_some() {
            symbol = symbol.operand(0);
        }
        variable.set_initialiser(pointer.ty().zero());
        Some(symbol.name()).filter(|name| !name.is_empty())
    };
    let named: Option<Vec<String>> = variables.map(take).collect();
    named.ok_or_else(|| program_error("a name expression is not the address of a kernel or of a variable"))
}
