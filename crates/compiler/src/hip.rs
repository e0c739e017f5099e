//! The HIP front end, for source that a program compiles as it runs. `hipcc` makes the same modules ahead of time.
//!
//! The compiler carries HIP's headers, which in this mode need no others, so it works where none is installed.

use artifact::container;
use artifact::request::{Compile, Compiled, Failure, FailureKind, NAME_EXPRESSION_PREFIX};
use llvm::{Module, Value};

use crate::diagnostic::{options_error, program_error};
use crate::files::{CLANG_FLAGS, Files, OWN_HEADERS, SOURCE_NAME};

include!(concat!(env!("OUT_DIR"), "/hip_headers.rs"));

const CLANG: &[&str] = &[
    // As in `hipcc`, where the reasons are given.
    "-triple=spirv64-amd-unknown",
    "-fno-builtin-printf",
    "-xhip",
    "-fcuda-is-device",
    "-fcuda-allow-variadic-functions",
    "-fhip-kernel-arg-name",
    "-fgnuc-version=4.2.1",
    "-ffp-contract=fast-honor-pragmas",
    "-D__HIPCC_RTC__",
];

/// Beginnings of the options that go to clang as they are.
const PASSED: &[&str] =
    &["-D", "-U", "-I", "-W", "-w", "-std=", "-ffp-contract=", "-ffinite-math-only", "-fno-signed-zeros", "-fgpu-rdc"];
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
    "-fgpu-flush-denormals-to-zero",
    "-fno-gpu-flush-denormals-to-zero",
    "-funroll-loops",
];

pub fn compile(request: &Compile) -> Result<Compiled, Failure> {
    let mut arguments: Vec<String> = CLANG.iter().chain(CLANG_FLAGS).map(|&word| word.into()).collect();
    arguments.extend(["-isystem", OWN_HEADERS, "-include", "hip/hip_runtime.h"].map(String::from));
    // With -fgpu-rdc, this tells one source's statics from another's.
    arguments.push(format!("-cuid={}", blake3::hash(&request.source)));
    arguments.extend(translate(&request.options)?);
    arguments.push(SOURCE_NAME.into());

    let mut files = Files::new(request)?;
    for (name, text) in HIP_HEADERS {
        files.add(format!("{OWN_HEADERS}/{name}"), text)?;
    }
    let (module, log) = llvm::clang::compile(&arguments, &mut |path| files.open(path));
    let inputs = files.into_inputs()?;
    let Some(module) = module else {
        return Err(Failure { kind: FailureKind::Program, log });
    };
    let named = take_named_symbols(&module)?;
    Ok(Compiled { module: container::Module { bitcode: module.to_bitcode() }, log, inputs, named })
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
