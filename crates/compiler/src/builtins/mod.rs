//! Links the built-in library into a program.
//!
//! OpenCL C has some 15,000 overloads, and merely listing them in a module would take longer than the rest of a small
//! build. So the library is many small modules with a sorted index, and holds only the overloads that differ in
//! substance. The rest are written here when a program calls them: a vector overload calls the scalar one for each
//! element, and a pointer to a named address space is cast to a generic one.

pub mod elementwise;
pub mod mangling;

use std::collections::BTreeSet;

use artifact::target::Target;
use llvm::{Builder, Function, Module, Opcode, Type, Value};
use mangling::Param;

use crate::signature::GENERIC;

include!(concat!(env!("OUT_DIR"), "/library.rs"));

pub const SPIR_FUNCTION_CONVENTION: u32 = Function::SPIR_FUNCTION_CONVENTION;
/// LLVM's fast-math flag `afn`.
pub const MAY_APPROXIMATE: u32 = 1 << 6;
/// The error that OpenCL allows a square root, unless it must be correctly rounded.
pub const ROOT_ULPS: f32 = 3.0;

/// Defines every declaration of `module` that is a built-in, and what those need in turn.
pub fn link(module: &Module, target: Target) -> Result<(), String> {
    let may_approximate = |call: &Value| call.fast_math() & MAY_APPROXIMATE != 0;
    let is_ptx = matches!(target, Target::Ptx(_));
    if is_ptx {
        substitute(module, "__ptx_relaxed_", |call| may_approximate(call) || call.allowed_ulps() >= ROOT_ULPS);
    }
    substitute(module, "__relaxed_", may_approximate);
    if is_ptx { link_for_ptx(module) } else { link_with(module, || {}).map(|()| mark_unpromised_orders(module)) }
}

/// Those of OpenCL 1's exchanges.
fn mark_unpromised_orders(module: &Module) {
    let is_exchange = |name: String| name.contains("xchg") && defining_module(&name).is_some();
    let functions = module.functions().into_iter().filter(|function| is_exchange(function.name()));
    let exchanges = functions.flat_map(Function::instructions).filter(|instruction| instruction.is_atomic());
    exchanges.for_each(|exchange| exchange.set_metadata(spmd::UNPROMISED_ORDER, &[]));
}

/// As [`link`], with no function relaxed.
pub fn link_for_ptx(module: &Module) -> Result<(), String> {
    link_with(module, || substitute(module, "__ptx_", |_| true)).map(|()| narrow_scopes(module))
}

/// Clang drops the library's scopes for `spir64`. A built-in that takes no scope has at most the device's, whose fences
/// cost a GPU far less than the system's.
fn narrow_scopes(module: &Module) {
    let is_unscoped = |name: String| defining_module(&name).is_some() && !name.contains("memory_scope");
    let functions = module.functions().into_iter().filter(|function| is_unscoped(function.name()));
    let atomics = functions.flat_map(Function::instructions).filter(|instruction| instruction.is_atomic());
    atomics.for_each(|atomic| atomic.set_scope("device"));
}

fn link_with(module: &Module, before_each_round: impl Fn()) -> Result<(), String> {
    loop {
        before_each_round();
        for function in undefined(module).filter(|function| defining_module(&function.name()).is_none()) {
            derive(module, function);
        }
        let needed: BTreeSet<_> = undefined(module).filter_map(|function| defining_module(&function.name())).collect();
        if needed.is_empty() {
            return Ok(());
        }
        needed.into_iter().try_for_each(|index| module.link_needed(MODULES[index]))?;
    }
}

fn undefined(module: &Module) -> impl Iterator<Item = Function> {
    module.functions().into_iter().filter(|function| function.is_declaration() && !function.is_intrinsic())
}

fn defining_module(symbol: &str) -> Option<usize> {
    NAMES.binary_search_by_key(&symbol, |&(name, _)| name).ok().map(|at| NAMES[at].1)
}

/// The symbols of the library's overloads of `name`.
fn overloads(name: &str) -> impl Iterator<Item = &'static str> {
    let prefix = mangling::join(name, "");
    let first = NAMES.partition_point(|&(symbol, _)| symbol < prefix.as_str());
    NAMES[first..].iter().map(|&(symbol, _)| symbol).take_while(move |symbol| symbol.starts_with(&prefix))
}

/// The overload that takes `wanted`, with the fewest pointers cast to generic.
fn best_overload(name: &str, wanted: &[Param]) -> Option<(&'static str, Vec<Param<'static>>)> {
    let is_generic = |param: &Param| param.points_to == Some(GENERIC);
    let accepts = |(offered, wanted): (&Param, &Param)| {
        offered == wanted || *offered == Param { points_to: wanted.points_to.and(Some(GENERIC)), ..*wanted }
    };
    overloads(name)
        .filter_map(|symbol| Some((symbol, mangling::params(mangling::split(symbol)?.1)?)))
        .filter(|(_, offered)| offered.len() == wanted.len() && offered.iter().zip(wanted).all(accepts))
        .min_by_key(|(_, offered)| offered.iter().filter(|param| is_generic(param)).count())
}

/// How a declaration is made from a function of the library.
struct Derivation {
    symbol: &'static str,
    params: Vec<Param<'static>>,
    /// How many times it is called, if once for each element.
    lanes: Option<u32>,
}

fn derivation(name: &str, wanted: &[Param], result: Type) -> Option<Derivation> {
    if let Some((symbol, params)) = best_overload(name, wanted) {
        return Some(Derivation { symbol, params, lanes: None });
    }
    let lanes = result.lanes()?;
    if wanted.iter().any(|param| param.lanes.is_some_and(|other| other != lanes)) {
        return None;
    }
    let scalars: Vec<_> = wanted.iter().map(|&param| Param { lanes: None, ..param }).collect();
    let name = if name.starts_with("convert_") { name.replacen(&lanes.to_string(), "", 1) } else { name.into() };
    best_overload(&name, &scalars).map(|(symbol, params)| Derivation { symbol, params, lanes: Some(lanes) })
}

/// Gives `function` a body, if its name is that of an overload which the library leaves out.
fn derive(module: &Module, function: Function) -> Option<()> {
    let (symbol, result) = (function.name(), function.value_type().result());
    let (name, params) = mangling::split(&symbol)?;
    let wanted = mangling::params(params).filter(|wanted| wanted.len() == function.params().len())?;
    let Derivation { symbol, params, lanes } = derivation(name, &wanted, result)?;

    let builder = Builder::at_end(function.append_block());
    let call = |lane: Option<u32>| {
        let args = function.params().into_iter().zip(&params);
        let args: Vec<_> = args.map(|(arg, param)| argument(&builder, arg, param, lane)).collect();
        let types: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let ty = Type::function(if lane.is_some() { result.scalar() } else { result }, &types);
        let callee = module.declare(symbol, ty);
        callee.set_convention(SPIR_FUNCTION_CONVENTION);
        let call = builder.call_pointer(ty, *callee, &args);
        call.set_call_convention(SPIR_FUNCTION_CONVENTION);
        call
    };
    let value = match lanes {
        Some(lanes) => (0..lanes).fold(result.poison(), |all, lane| builder.insert_lane(all, call(Some(lane)), lane)),
        None => call(None),
    };
    if lanes.is_some() {
        function.set(elementwise::SCALAR_SETTING, symbol);
    }
    builder.ret((!result.is_void()).then_some(value));
    Some(())
}

/// What to pass for `param`, given the whole of `arg` or one of its lanes.
fn argument(builder: &Builder, arg: Value, param: &Param, lane: Option<u32>) -> Value {
    match (param.points_to.filter(|_| arg.ty().is_pointer()), lane) {
        (Some(space), _) => {
            let element_bytes = match param.element {
                "Dh" => 2,
                "d" => 8,
                _ => 4,
            };
            let element = lane.map_or(arg, |lane| builder.offset(arg, i64::from(lane) * element_bytes));
            builder.cast(Opcode::LLVMAddrSpaceCast, element, Type::pointer(space))
        }
        (None, Some(lane)) if arg.ty().lanes().is_some() => builder.extract_lane(arg, lane),
        (None, _) => arg,
    }
}

/// Points the `chosen` calls of each built-in at its form with `prefix`, if the library has one.
fn substitute(module: &Module, prefix: &str, chosen: impl Fn(&Value) -> bool) {
    let substitute = |function: Function| {
        let calls: Vec<_> = function.calls().into_iter().filter(&chosen).collect();
        calls.first()?;
        let symbol = function.name();
        let (name, params) = mangling::split(&symbol)?;
        let name = format!("{prefix}{name}");
        derivation(&name, &mangling::params(params)?, function.value_type().result())?;
        let other = module.declare(&mangling::join(&name, params), function.value_type());
        other.set_convention(function.convention());
        calls.into_iter().for_each(|call| call.set_operand(call.operand_count() - 1, *other));
        Some(())
    };
    undefined(module).for_each(|function| _ = substitute(function));
}
