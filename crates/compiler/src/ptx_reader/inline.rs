//! Inline PTX. Each `asm` statement becomes a function of its own, which is always inlined, so its labels, registers and
//! branches disturb nothing around it.

use artifact::request::Failure;
use llvm::{Builder, Function, Module, Opcode, Place, Type, Value};

use super::body::{Body, bits_of, new_carry};
use super::syntax::{Operand, Result};
use super::{addresses, parser, statements};
use crate::builtins::SPIR_FUNCTION_CONVENTION;
use crate::diagnostic::{Faults, compiler_error};
use crate::signature;

const CARRIES: &str = "lanewise-carries";

pub fn lower(module: &Module, faults: &mut Faults) -> std::result::Result<(), Failure> {
    inline_users_of_carry(module)?;
    for function in module.functions() {
        let mut carry = None;
        for (call, text) in statements_of(function) {
            let carry = *carry.get_or_insert_with(|| new_carry(&Builder::at_start(function.entry())));
            if let Err(why) = replace(module, call, &text, carry) {
                faults.add(call, format!("in inline PTX: {why}"));
            }
        }
    }
    addresses::resolve_shared(module);
    Ok(())
}

/// An empty statement with no result is a fence for the compiler, which every front end leaves as it is.
fn statements_of(function: Function) -> Vec<(Value, String)> {
    let calls = function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMCall));
    let statements = calls.filter_map(|call| Some((call, call.called_value().as_assembly()?)));
    statements.filter(|(call, text)| !text.trim().is_empty() || !call.ty().is_void()).collect()
}

/// Programs wrap each instruction in a function, and expect the carry flag to pass from one to the next.
fn inline_users_of_carry(module: &Module) -> std::result::Result<(), Failure> {
    let uses_carry = |text: &str| [".cc", "addc", "subc", "madc"].iter().any(|sign| text.contains(sign));
    loop {
        let mut users = module.functions();
        users.retain(|&it| !signature::is_kernel(it) && it.setting(CARRIES).is_none());
        users.retain(|&it| statements_of(it).iter().any(|(_, text)| uses_carry(text)));
        if users.is_empty() {
            return Ok(());
        }
        for function in users {
            function.set(CARRIES, "");
            ["noinline", "optnone"].iter().for_each(|name| function.remove_attribute(Place::Function, name));
            function.add_attribute(Place::Function, "alwaysinline", 0);
        }
        module.run_passes("always-inline", None).map_err(compiler_error)?;
    }
}

fn replace(module: &Module, call: Value, text: &str, carry: Value) -> Result {
    let statements = parser::statements(text)?;
    let arguments = [call.args(), vec![carry]].concat();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = module.add_function("ptx.inline", Type::function(call.ty(), &types));
    function.set_convention(SPIR_FUNCTION_CONVENTION);
    ["alwaysinline", "convergent", "nounwind"].iter().for_each(|name| function.add_attribute(Place::Function, name, 0));

    let (mut inputs, outputs) = (function.params(), outputs_of(call.ty()));
    let body = Body::new(module, function, inputs.pop());
    take_operands(&body, &outputs, &inputs, &call.called_value().assembly_constraints().unwrap_or_default())?;
    statements::lower(&body, statements).map_err(|fault| fault.item)?;
    let mut result = None;
    for (&output, index) in outputs.iter().zip(0..) {
        let value = body.reinterpret(body.register(&format!("${index}"))?, output);
        result = Some(match call.ty() == output {
            true => value,
            false => body.insert_value(result.unwrap_or(call.ty().poison()), value, index),
        });
    }
    body.ret(result);
    function.internalise();

    let result = Builder::before(call).call(function, &arguments);
    if call.ty().is_void() {
        call.erase()
    } else {
        call.replace(result)
    }
    Ok(())
}

fn outputs_of(result: Type) -> Vec<Type> {
    match result.member_count() {
        _ if result.is_void() => Vec::new(),
        Some(count) if result.lanes().is_none() => (0..count as u32).map(|index| result.member(index)).collect(),
        _ => vec![result],
    }
}

/// Makes a register of each operand.
fn take_operands(body: &Body, outputs: &[Type], inputs: &[Value], constraints: &str) -> Result {
    if constraints.contains('*') {
        return Err("an operand in memory is not supported: pass its address".into());
    }
    for (index, ty) in outputs.iter().copied().chain(inputs.iter().map(|input| input.ty())).enumerate() {
        body.scopes.borrow_mut().add_register(&format!("${index}"), bits_of(ty)?)?;
    }
    for (index, (&input, constraint)) in inputs.iter().zip(constraints.split(',').skip(outputs.len())).enumerate() {
        // A number ties the input to that output.
        let tied = constraint.parse().ok().filter(|&output: &usize| output < outputs.len());
        for register in tied.into_iter().chain([outputs.len() + index]) {
            body.write(&Operand::Name(format!("${register}")), input)?;
        }
    }
    Ok(())
}
