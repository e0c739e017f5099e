//! The OpenCL C front end: clang, told exactly what the device has.

pub mod options;

use artifact::container;
use artifact::request::{Compile, Compiled, Failure, FailureKind};
use options::{Options, Version};

use crate::files::{CLANG_FLAGS, Files, OWN_HEADERS, SOURCE_NAME};

/// Clang declares a built-in when a program first names it, which takes a fraction of the time that reading the full
/// header would.
const CLANG: &[&str] = &[
    "-triple=spir64",
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-ferror-limit",
    "50",
    // Clang finds each column by reading back to the start of its line, which is quadratic in a generated source.
    "-gno-column-info",
    // Items may pass an unset variable to a broadcast or a shuffle that reads another item's.
    "-no-enable-noundef-analysis",
    // These describe the triple and not the device.
    "-U__SPIR__",
    "-U__SPIR64__",
];

/// Faults that C compilers long only warned of, so that existing kernels have them, and that clang now refuses.
const LENIENT: &[&str] = &[
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
];

const HEADERS: [(&str, &[u8]); 2] = [
    ("opencl-c-base.h", include_bytes!(concat!(env!("CLANG_HEADERS"), "/opencl-c-base.h"))),
    ("prelude.h", include_bytes!("prelude.h")),
];

pub fn compile(request: &Compile) -> Result<Compiled, Failure> {
    let options = Options::parse(&request.options)?;
    let mut files = Files::new(request)?;
    for (name, text) in HEADERS {
        files.add(format!("{OWN_HEADERS}/{name}"), text)?;
    }
    let (module, log) = llvm::clang::compile(&arguments(request, &options), &mut |path| files.open(path));
    let inputs = files.into_inputs()?;
    let Some(module) = module else {
        return Err(Failure { kind: FailureKind::Program, log });
    };
    options.mark_kernels(&module);
    Ok(Compiled { module: container::Module { bitcode: module.to_bitcode() }, log, inputs, named: Vec::new() })
}

fn arguments(request: &Compile, options: &Options) -> Vec<String> {
    let features = request.features.iter().filter(|feature| is_visible(feature, options.version));
    let mut args: Vec<String> = CLANG.iter().chain(CLANG_FLAGS).map(|&arg| arg.into()).collect();
    args.extend(options.version.clang_arguments().iter().map(|&arg| arg.into()));
    args.push(features.clone().fold("-cl-ext=-all".into(), |list: String, feature| list + ",+" + feature));
    // Clang defines only the macros that it knows, and some of those only in later versions of the language.
    args.extend(features.chain(&request.defines).map(|definition| format!("-D{definition}")));
    args.extend(["-include".into(), format!("{OWN_HEADERS}/prelude.h")]);
    if !options.makes_warnings_errors() {
        args.extend(LENIENT.iter().map(|&arg| arg.into()));
    }
    args.extend(options.for_clang.iter().cloned());
    args.push(SOURCE_NAME.into());
    args
}

/// OpenCL C 1.x has extensions, and no feature macros but those that an extension defines.
fn is_visible(feature: &str, version: Version) -> bool {
    version >= Version::V2_0 || !feature.starts_with("__opencl_c_") || feature.contains("integer_dot_product")
}
