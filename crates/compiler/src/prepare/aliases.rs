//! Points other names for the built-in library's functions at those functions.
//!
//! C++ lets a program define `mul_hi` or `native_sin` itself, often in terms of the very intrinsic that stands for the
//! built-in, so HIP's headers reach built-ins under a prefix. And clang turns `__builtin_sinf`, which the standard
//! library uses, into an intrinsic that a back end would hand to a C library that the device does not have.

use llvm::{Function, Module};

use crate::builtins::SPIR_FUNCTION_CONVENTION;

const PREFIX: &str = "__lw_builtin";
const MATHS: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fdim",
    "fmod",
    "hypot",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "nextafter",
    "pow",
    "remainder",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
];

/// The mangled name of the built-in that `function` stands for.
fn built_in(function: Function) -> Option<String> {
    let name = function.name();
    if let Some(mangled) = name.strip_prefix(PREFIX) {
        return Some(mangled.into());
    }
    let stem = name.strip_prefix("llvm.");
    let (stem, code) = match stem.map(|stem| stem.split_once('.')) {
        Some(Some((stem, "f32"))) => (stem, "f"),
        Some(Some((stem, "f64"))) => (stem, "d"),
        Some(Some(("ldexp", "f32.i32"))) => return Some("_Z5ldexpfi".into()),
        Some(Some(("ldexp", "f64.i32"))) => return Some("_Z5ldexpdi".into()),
        Some(_) => return None,
        None if MATHS.contains(&name.as_str()) => (name.as_str(), "d"),
        None => (name.strip_suffix('f')?, "f"),
    };
    MATHS.contains(&stem).then(|| format!("_Z{}{stem}{}", stem.len(), code.repeat(function.params().len())))
}

/// Call it once the program's own functions are hidden, so that they may be renamed.
pub fn resolve(module: &Module) {
    for alias in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let Some(name) = built_in(alias) else { continue };
        if let Some(own) = module.function(&name).filter(|function| !function.is_declaration()) {
            own.set_name(&format!("{name}.own"));
        }
        let target = module.declare(&name, alias.value_type());
        target.set_convention(SPIR_FUNCTION_CONVENTION);
        alias.calls().into_iter().for_each(|call| call.set_call_convention(SPIR_FUNCTION_CONVENTION));
        alias.replace_uses(*target);
    }
}
