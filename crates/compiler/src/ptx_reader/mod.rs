//! Reads inline PTX into ordinary IR over the primitives, so that it runs on every device.
//!
//! Each `asm` statement becomes a function of its own, which is always inlined, so its labels, registers and branches
//! disturb nothing around it. An instruction takes the modifiers that it knows, and any that is left is an error.

mod arithmetic;
mod bits;
mod body;
mod convert;
mod memory;
mod syntax;
mod warp;

use artifact::request::Failure;
use llvm::{Builder, Function, Module, Opcode, Place, Type, Value};

use self::body::Body;
use self::syntax::{Instruction, Result, Statement};
use crate::builtins::SPIR_FUNCTION_CONVENTION;
use crate::diagnostic::{Faults, compiler_error};
use crate::signature;

/// Each returns whether the instruction was one of its own.
const FAMILIES: [fn(&mut Body, &mut Instruction) -> Result<bool>; 6] =
    [Body::control, arithmetic::lower, bits::lower, convert::lower, memory::lower, warp::lower];

pub fn lower(module: &Module, faults: &mut Faults) -> std::result::Result<(), Failure> {
    inline_users_of_carry(module)?;
    for function in module.functions() {
        let mut carry = None;
        for (call, text) in statements_of(function) {
            let carry = *carry.get_or_insert_with(|| {
                let start = Builder::at_start(function.entry());
                let slot = start.alloca(Type::int(1));
                start.store(Type::int(1).zero(), slot);
                slot
            });
            if let Err(why) = replace(module, call, &text, carry) {
                faults.add(call, format!("in inline PTX: {why}"));
            }
        }
    }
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

const CARRIES: &str = "lanewise-carries";

fn replace(module: &Module, call: Value, text: &str, carry: Value) -> Result {
    let statements = syntax::parse(text)?;
    let arguments = [call.args(), vec![carry]].concat();
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let function = module.add_function("ptx", Type::function(call.ty(), &types));
    function.set_convention(SPIR_FUNCTION_CONVENTION);
    ["alwaysinline", "convergent", "nounwind"].iter().for_each(|name| function.add_attribute(Place::Function, name, 0));

    let mut body = Body::new(module, function, &call.called_value().assembly_constraints().unwrap_or_default())?;
    for statement in statements {
        match statement {
            Statement::Open => body.open_scope(),
            Statement::Close => body.close_scope()?,
            Statement::Label(name) => body.place_label(name)?,
            Statement::Registers(ty, names) => body.declare(&ty, names)?,
            Statement::Instruction(instruction) => body.guarded(instruction, lower_instruction)?,
        }
    }
    body.finish()?;
    function.internalise();
    let result = Builder::before(call).call(function, &arguments);
    if call.ty().is_void() {
        call.erase()
    } else {
        call.replace(result)
    }
    Ok(())
}

fn lower_instruction(body: &mut Body, instruction: &mut Instruction) -> Result {
    for family in FAMILIES {
        if family(body, instruction)? {
            return instruction
                .modifiers
                .first()
                .map_or(Ok(()), |left| Err(format!("`.{left}` is not supported here")));
        }
    }
    Err("this instruction is not supported".into())
}
