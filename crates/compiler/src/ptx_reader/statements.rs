//! Runs through a function's statements, and hands each instruction to its family.

use super::body::Body;
use super::scalar::Scalar;
use super::scope::Meaning;
use super::syntax::{Instruction, Located, Operand, Result, Statement};
use super::{atomics, bits, compare, control, convert, floats, integers, matrices, memory, warp};

/// Each returns whether the instruction was one of its own.
const FAMILIES: [fn(&Body, &mut Instruction) -> Result<bool>; 10] = [
    control::lower,
    floats::lower,
    integers::lower,
    compare::lower,
    bits::lower,
    convert::lower,
    memory::lower,
    atomics::lower,
    warp::lower,
    matrices::lower,
];

pub type Outcome<T = ()> = std::result::Result<T, Located<String>>;

pub fn at<T>(line: usize, result: Result<T>) -> Outcome<T> {
    result.map_err(|item| Located { line, item })
}

/// Writes the whole body, and goes on at its end.
pub fn lower(body: &Body, statements: Vec<Located<Statement>>) -> Outcome {
    block(body, statements)?;
    body.jump(body.end);
    body.move_to(body.end);
    Ok(())
}

fn block(body: &Body, statements: Vec<Located<Statement>>) -> Outcome {
    body.scopes.borrow_mut().open();
    // A label may be used before its place.
    for Located { line, item } in &statements {
        let (name, meaning) = match item {
            Statement::Label(name) => (name, Meaning::Label(body.new_block())),
            Statement::Targets(name, labels) => (name, Meaning::Targets(labels.clone())),
            _ => continue,
        };
        at(*line, body.scopes.borrow_mut().define(name, meaning))?;
    }
    for Located { line, item } in statements {
        match item {
            Statement::Block(inner) => block(body, inner)?,
            Statement::Label(name) => {
                let place = at(line, control::label(body, &name))?;
                body.jump(place);
                body.move_to(place);
            }
            Statement::Targets(..) => {}
            Statement::Variables(variables) => at(line, variables.iter().try_for_each(|it| body.declare(it)))?,
            Statement::Instruction(mut instruction) => {
                let outcome = guarded(body, &mut instruction);
                at(line, outcome.map_err(|why| format!("`{}`: {why}", instruction.spelling)))?
            }
        }
    }
    body.scopes.borrow_mut().close();
    Ok(())
}

fn guarded(body: &Body, instruction: &mut Instruction) -> Result {
    for operand in &mut instruction.operands {
        if let Operand::Name(name) = operand
            && let Some(Meaning::Vector(members)) = body.meaning(name)
        {
            *operand = Operand::Vector(members.into_iter().map(Operand::Name).collect());
        }
    }
    match instruction.guard.take() {
        Some(guard) => body.only_if(body.read(&guard, Scalar::PREDICATE)?, || unguarded(body, instruction)),
        None => unguarded(body, instruction),
    }
}

fn unguarded(body: &Body, instruction: &mut Instruction) -> Result {
    for family in FAMILIES {
        if family(body, instruction)? {
            let left = instruction.modifiers.first();
            return left.map_or(Ok(()), |left| Err(format!("`.{left}` is not supported here")));
        }
    }
    Err("this instruction is not supported".into())
}
