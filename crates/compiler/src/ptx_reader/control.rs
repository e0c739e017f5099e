//! Branches and calls.

use llvm::{Block, Type, Value};

use super::body::Body;
use super::scalar::{Scalar, word};
use super::scope::Meaning;
use super::syntax::{Instruction, Operand, Result};
use crate::builtins::SPIR_FUNCTION_CONVENTION;
use crate::primitive::Primitive;

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "bra" => {
            let [Operand::Name(name)] = instruction.operands()? else { return Err("it needs a label".into()) };
            body.jump(label(body, &name)?);
        }
        "brx" => jump_by_index(body, instruction)?,
        "ret" => _ = body.jump(body.end),
        "exit" => {
            body.primitive(Primitive::Exit, Type::void(), &[]);
            body.unreachable();
        }
        "trap" | "brkpt" => {
            body.intrinsic("llvm.trap", &[], &[]);
            body.unreachable();
        }
        "call" => return call(body, instruction).map(|()| true),
        // A sleep may be as short as nothing.
        "nanosleep" => return instruction.require(&["u32"]).map(|_| true),
        _ => return Ok(false),
    }
    instruction.take("uni");
    body.move_to(body.new_block());
    Ok(true)
}

pub fn label(body: &Body, name: &str) -> Result<Block> {
    match body.meaning(name) {
        Some(Meaning::Label(block)) => Ok(block),
        _ => Err(format!("the label `{name}` is not defined here")),
    }
}

fn jump_by_index(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["idx"])?;
    let [index, Operand::Name(list)] = instruction.operands()? else { return Err("it needs a list of labels".into()) };
    let Some(Meaning::Targets(labels)) = body.meaning(&list) else { return Err(format!("`{list}` lists no labels")) };
    let cases = labels.iter().zip(0..).map(|(name, index)| Ok((word(index), label(body, name)?)));
    let cases = cases.collect::<Result<Vec<_>>>()?;
    let ((_, last), others) = cases.split_last().ok_or("it needs a label")?;
    body.switch(body.read(&index, Scalar::WORD)?, *last, others);
    Ok(())
}

/// The stack slot of a register or of a parameter.
pub fn slot(body: &Body, operand: &Operand) -> Option<Value> {
    let Operand::Name(name) = operand else { return None };
    let (Meaning::Register(slot) | Meaning::Symbol(slot)) = body.meaning(name)? else { return None };
    slot.is(llvm::Opcode::LLVMAlloca).then_some(slot)
}

/// How a variable of this type is passed: an array goes in the widest integers that divide it.
pub fn passed_as(module: &llvm::Module, storage: Type) -> Type {
    let bytes = module.layout().size(storage);
    let piece = 1 << bytes.trailing_zeros().min(3);
    match storage.member_count() {
        None => storage,
        Some(_) if bytes == piece => Type::int(8 * piece as u32),
        Some(_) => Type::int(8 * piece as u32).array(bytes / piece),
    }
}

/// What a function returns, given the types of its results.
pub fn result_type(results: &[Type]) -> Type {
    match results {
        [] => Type::void(),
        [one] => *one,
        many => Type::structure(many),
    }
}

pub fn load_whole(body: &Body, slot: Value) -> Value {
    body.load_aligned(passed_as(body.module, slot.allocated_type()), slot, slot.alignment())
}

fn call(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.take("uni");
    let (results, rest) = match instruction.operands.as_slice() {
        [Operand::List(results), rest @ ..] => (results.as_slice(), rest),
        rest => (&[][..], rest),
    };
    let (callee, arguments) = match rest {
        [callee, Operand::List(arguments), ..] => (callee, arguments.as_slice()),
        [callee, ..] => (callee, &[][..]),
        [] => return Err("it needs a function".into()),
    };
    let function = body.symbol(callee).and_then(Value::as_function);
    let declared = function.map(|function| function.value_type().params()).unwrap_or_default();
    let argument = |(index, operand)| match slot(body, operand) {
        Some(slot) => Ok(load_whole(body, slot)),
        None => body.read(operand, Scalar::bits(declared.get(index).and_then(|ty: &Type| ty.int_bits()).unwrap_or(32))),
    };
    let arguments = arguments.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
    let results: Vec<Value> = results.iter().map(|it| slot(body, it)).collect::<Option<_>>().ok_or(NO_RESULT)?;
    let result_types: Vec<_> = results.iter().map(|slot| passed_as(body.module, slot.allocated_type())).collect();
    let ty = Type::function(result_type(&result_types), &arguments.iter().map(|it| it.ty()).collect::<Vec<_>>());
    let target = match function {
        Some(function) if function.value_type() == ty && function.convention() == SPIR_FUNCTION_CONVENTION => *function,
        Some(function) => return Err(format!("it does not match the declaration of `{}`", function.name())),
        None => body.reinterpret(body.read(callee, Scalar::LONG)?, Type::pointer(0)),
    };
    let returned = body.call_pointer(ty, target, &arguments);
    returned.set_call_convention(SPIR_FUNCTION_CONVENTION);
    for (&slot, index) in results.iter().zip(0..) {
        let value = if results.len() == 1 { returned } else { body.extract_value(returned, index) };
        body.store_aligned(value, slot, slot.alignment());
    }
    Ok(())
}

const NO_RESULT: &str = "a result needs a register or a parameter";
