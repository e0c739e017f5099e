//! A whole module of PTX.

use artifact::container;
use artifact::request::{Compile, Compiled, Failure, FailureKind};
use llvm::{Function, Module, Place, Type, Value};

use super::body::Body;
use super::control::{load_whole, passed_as, result_type, slot};
use super::scope::Meaning;
use super::statements::{self, Outcome, at};
use super::syntax::{Item, Linkage, Located, Operand, Result, Routine, Space, Variable};
use super::variables::{add_global, set_linkage};
use super::{DATA_LAYOUT, TRIPLE, addresses, parser, system_calls};
use crate::builtins::SPIR_FUNCTION_CONVENTION;
use crate::diagnostic::{compiler_error, program_error};
use crate::signature::{GLOBAL, MAX_GROUP_SIZE_SETTING};

pub fn compile(request: &Compile) -> std::result::Result<Compiled, Failure> {
    let module = Module::empty();
    module.set_target(TRIPLE, DATA_LAYOUT);
    let text = String::from_utf8_lossy(&request.source);
    read(&module, text.trim_start_matches('\u{feff}')).map_err(|Located { line, item }| Failure {
        kind: FailureKind::Program,
        log: format!("line {line}: error: {item}\n"),
    })?;
    module.verify().map_err(|why| program_error(format!("the program is not well formed: {why}")))?;
    // Registers become values, so that addresses and formats can be followed to their sources.
    module.run_passes("function(simplifycfg,sroa)", None).map_err(compiler_error)?;
    addresses::recover_pointers(&module);
    system_calls::lower(&module).map_err(program_error)?;
    module.run_passes("function(adce,sroa)", None).map_err(compiler_error)?;
    let module = container::Module { bitcode: module.to_bitcode() };
    Ok(Compiled { module, log: String::new(), inputs: Vec::new(), named: Vec::new() })
}

fn read(module: &Module, text: &str) -> Outcome {
    let items = parser::module(text)?;
    for Located { line, item } in &items {
        match item {
            Item::Variables(variables) => at(*line, variables.iter().try_for_each(|it| add_variable(module, it)))?,
            Item::Routine(routine) => at(*line, declare(module, routine))?,
        }
    }
    // Constants fold as they are written, so this stays empty.
    let scratch = module.add_function("", Type::function(Type::void(), &[]));
    let constants = Body::new(module, scratch, None);
    for Located { line, item } in items {
        match item {
            Item::Variables(variables) => {
                let global = |it: &Variable| module.variable(&it.name).expect("it has been declared");
                at(line, variables.iter().try_for_each(|it| constants.initialise(global(it), it)))?
            }
            Item::Routine(routine) => define(module, routine, line)?,
        }
    }
    scratch.erase();
    Ok(())
}

fn check_name(name: &str, is_taken: bool) -> Result {
    match name {
        _ if is_taken => Err(format!("`{name}` is defined twice")),
        _ if name.starts_with("__lw_") => Err(format!("`{name}` is a name of Lanewise's own")),
        _ => Ok(()),
    }
}

fn add_variable(module: &Module, variable: &Variable) -> Result {
    let (name, earlier) = (&variable.name, module.variable(&variable.name));
    if earlier.is_some() && variable.linkage == Linkage::External {
        return Ok(());
    }
    check_name(name, module.function(name).is_some() || earlier.is_some_and(|it| !it.is_declaration()))?;
    earlier.into_iter().for_each(Value::erase_variable);
    add_global(module, name, variable).map(drop)
}

/// Nothing says which of a kernel's parameters are pointers, so each integer of that size is taken for one.
fn kernel_parameter(parameter: &Variable) -> Result<Type> {
    let storage = parameter.storage()?;
    Ok(match parameter.ty.as_str() {
        _ if !parameter.is_scalar() => Type::pointer(0),
        "u64" | "b64" | "s64" => Type::pointer(GLOBAL),
        "f32" => Type::float(),
        "f64" => Type::double(),
        _ => storage,
    })
}

fn declare(module: &Module, routine: &Routine) -> Result {
    let Routine { name, is_kernel, parameters, .. } = routine;
    let passed = |it: &Variable| if *is_kernel { kernel_parameter(it) } else { Ok(passed_as(module, it.storage()?)) };
    let types = |list: &[Variable]| list.iter().map(passed).collect::<Result<Vec<_>>>();
    let ty = Type::function(result_type(&types(&routine.results)?), &types(parameters)?);
    let convention = if *is_kernel { Function::SPIR_KERNEL_CONVENTION } else { SPIR_FUNCTION_CONVENTION };
    check_name(name, module.variable(name).is_some())?;
    if module.function(name).is_some_and(|it| it.value_type() != ty || it.convention() != convention) {
        return Err(format!("`{name}` does not match its earlier declaration"));
    }
    let function = module.declare(name, ty);
    function.set_convention(convention);
    ["convergent", "nounwind"].iter().for_each(|name| function.add_attribute(Place::Function, name, 0));
    Ok(())
}

fn define(module: &Module, mut routine: Routine, line: usize) -> Outcome {
    let Some(statements) = routine.body.take() else { return Ok(()) };
    let function = module.function(&routine.name).expect("it has been declared");
    at(line, check_name(&routine.name, !function.is_declaration()))?;
    let body = Body::new(module, function, None);
    for (parameter, index) in routine.parameters.iter().zip(0..) {
        at(line, take_parameter(&body, function, parameter, index, routine.is_kernel))?;
    }
    let results = at(line, routine.results.iter().map(|it| declare_slot(&body, it)).collect::<Result<Vec<_>>>())?;
    statements::lower(&body, statements)?;

    let results: Vec<Value> = results.into_iter().map(|slot| load_whole(&body, slot)).collect();
    let insert = |whole, (&value, index)| body.insert_value(whole, value, index);
    body.ret(match results.as_slice() {
        [] | [_] => results.first().copied(),
        many => Some(many.iter().zip(0..).fold(function.value_type().result().poison(), insert)),
    });
    if routine.is_kernel {
        function.set("uniform-work-group-size", "true");
        let bound = routine.most_threads.map(|threads| threads.clamp(1, artifact::MAX_GROUP_SIZE.into()));
        bound.into_iter().for_each(|threads| function.set(MAX_GROUP_SIZE_SETTING, &threads.to_string()));
    } else {
        set_linkage(*function, routine.linkage);
    }
    Ok(())
}

fn declare_slot(body: &Body, variable: &Variable) -> Result<Value> {
    body.declare(variable)?;
    let name = &variable.name;
    slot(body, &Operand::Name(name.clone())).ok_or_else(|| format!("`{name}` cannot be a parameter"))
}

fn take_parameter(body: &Body, function: Function, parameter: &Variable, index: u32, is_kernel: bool) -> Result {
    let (value, place) = (function.param(index), Place::Param(index));
    if is_kernel && parameter.space != Space::Parameter {
        return Err("a kernel's parameters must be in `.param`".into());
    }
    if is_kernel && !parameter.is_scalar() {
        function.add_type_attribute(place, "byval", parameter.storage()?);
        function.add_attribute(place, "align", parameter.alignment()?.into());
        return body.scopes.borrow_mut().define(&parameter.name, Meaning::Symbol(value));
    }
    let slot = declare_slot(body, parameter)?;
    let value = if is_kernel { body.reinterpret(value, slot.allocated_type()) } else { value };
    body.store_aligned(value, slot, slot.alignment());
    Ok(())
}
