//! NVRTC. Its "PTX" is a container as text, and its "cubin" the container itself.

use artifact::cuda_flags::VERSION;
use artifact::hip_flags::{FLUSH_SUBNORMALS, KEEP_SUBNORMALS};
use artifact::request::{Header, Language, OWN_HEADERS};
use artifact::{container_text, wire};
use hip::rtc::{Program, strings};
use runtime::threads::lock;

use super::prelude::*;
use crate::{HEADERS, status};

type Outcome<T = ()> = std::result::Result<T, hips::hiprtcResult>;

/// NVRTC's long name and its short one, and the beginning of hiprtc's word for the same value.
const WITH_A_VALUE: [(&str, &str, &str); 6] = [
    ("--define-macro", "-D", "-D"),
    ("--undefine-macro", "-U", "-U"),
    ("--include-path", "-I", "-I"),
    ("--std", "-std", "-std="),
    ("--gpu-architecture", "-arch", "--gpu-architecture="),
    ("--maxrregcount", "-maxrregcount", "-mregisters="),
];
/// Those that only tune NVIDIA's compiler, or allow what is always allowed, less their dashes and values.
const UNUSED: &str = "lineinfo generate-line-info G device-debug dopt prec-div prec-sqrt restrict minimal \
    extra-device-vectorization device-int128 ptxas-options Xptxas diag-suppress no-source-include builtin-move-forward";

#[unsafe(no_mangle)]
extern "C" fn nvrtcGetErrorString(result: nvrtcResult) -> *const c_char {
    status::name_in(nvrtcResult::NAMES, result).unwrap_or(c"NVRTC_ERROR unknown").as_ptr()
}

pub fn nvrtcVersion(major: Out<c_int>, minor: Out<c_int>) -> Outcome {
    Ok(major.set(VERSION[0] as c_int).and(minor.set(VERSION[1] as c_int))?)
}

/// Whichever is named, the code is the same.
const ARCHITECTURES: [c_int; 10] = [50, 60, 70, 75, 80, 86, 89, 90, 100, 120];

pub fn nvrtcGetNumSupportedArchs(count: Out<c_int>) -> Outcome {
    Ok(count.set(ARCHITECTURES.len() as c_int)?)
}

pub unsafe fn nvrtcGetSupportedArchs(list: Out<c_int>) -> Outcome {
    // SAFETY: the program must have made room for the count that it was told.
    unsafe { list.write_all(ARCHITECTURES.len(), ARCHITECTURES) };
    Ok(())
}

/// Spells options as hiprtc's. One that is not known passes as it is, for the compiler to refuse.
fn translate(options: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut options, mut words) = (options.into_iter(), Vec::new());
    while let Some(option) = options.next() {
        let (name, joined) = option.split_once(['=', ' ']).map_or((&*option, None), |(name, it)| (name, Some(it)));
        let mut value = || joined.map(String::from).or_else(|| options.next()).unwrap_or_default();
        if let Some((_, _, start)) = WITH_A_VALUE.iter().find(|(long, short, _)| name == *long || name == *short) {
            words.push(format!("{start}{}", value()));
            continue;
        }
        match name.trim_start_matches('-') {
            "pre-include" | "include" => words.extend(["-include".into(), value()]),
            "fmad" => words.extend((value() == "false").then(|| "-ffp-contract=off".into())),
            "use_fast_math" => words.extend(["-fapprox-func", "-freciprocal-math", FLUSH_SUBNORMALS].map(String::from)),
            "ftz" => words.push(if value() == "true" { FLUSH_SUBNORMALS } else { KEEP_SUBNORMALS }.into()),
            "relocatable-device-code" | "rdc" => words.extend((value() == "true").then(|| "-fgpu-rdc".into())),
            "device-c" | "dc" => words.push("-fgpu-rdc".into()),
            "split-compile" => _ = value(),
            "disable-warnings" => words.push("-w".into()),
            name if UNUSED.split_whitespace().any(|unused| unused == name) => {}
            _ => words.push(option.clone()),
        }
    }
    words
}

pub fn nvrtcCompileProgram(program: nvrtcProgram, count: c_int, options: In<*const c_char>) -> Outcome {
    let options = translate(strings(options, count)?.iter().map(|it| wire::escape(it.to_bytes())));
    let header =
        |(name, text): &(&str, &str)| Header { name: format!("{OWN_HEADERS}/{name}"), text: text.as_bytes().into() };
    lock(&*Program::find(program as usize)?).build(Language::Cuda, HEADERS.iter().map(header).collect(), &options)
}

fn log(program: nvrtcProgram) -> Outcome<String> {
    Ok(lock(&*Program::find(program as usize)?).log.clone())
}

fn code_as_text(program: nvrtcProgram) -> Outcome<String> {
    Ok(container_text::encode(lock(&*Program::find(program as usize)?).code()?))
}

pub fn nvrtcGetProgramLogSize(program: nvrtcProgram, bytes: Out<usize>) -> Outcome {
    Ok(bytes.set(log(program)?.len() + 1)?)
}

pub unsafe fn nvrtcGetProgramLog(program: nvrtcProgram, out: Out<c_char>) -> Outcome {
    // SAFETY: the program must have made room for the size that it was told.
    log(program).map(|text| unsafe { out.write_text(text.len() + 1, text.as_bytes()) })
}

pub fn nvrtcGetPTXSize(program: nvrtcProgram, bytes: Out<usize>) -> Outcome {
    Ok(bytes.set(code_as_text(program)?.len() + 1)?)
}

pub unsafe fn nvrtcGetPTX(program: nvrtcProgram, out: Out<c_char>) -> Outcome {
    // SAFETY: the program must have made room for the size that it was told.
    code_as_text(program).map(|text| unsafe { out.write_text(text.len() + 1, text.as_bytes()) })
}
