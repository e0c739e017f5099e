//! Errors in the form that clang gives them, so that a build log reads alike whichever step wrote it.

use std::fmt::Display;

use artifact::request::{Failure, FailureKind};
use llvm::Value;
use rustc_hash::FxHashSet;

fn failure(kind: FailureKind, message: impl Display) -> Failure {
    Failure { kind, log: format!("error: {message}\n") }
}

pub fn program_error(message: impl Display) -> Failure {
    failure(FailureKind::Program, message)
}

pub fn options_error(message: impl Display) -> Failure {
    failure(FailureKind::Options, message)
}

pub fn compiler_error(message: impl Display) -> Failure {
    failure(FailureKind::Compiler, message)
}

/// The faults found in a program so far.
#[derive(Default)]
pub struct Faults(String);

impl Faults {
    /// Adds a fault at `value`, or at the nearest use of it that has a source line.
    pub fn add(&mut self, value: Value, message: impl Display) {
        let place = nearest_line(value).map(|at| format!("{}:{}: ", at.file(), at.line())).unwrap_or_default();
        self.0 += &format!("{place}error: {message}\n");
    }

    pub fn into_result(self) -> Result<(), Failure> {
        if self.0.is_empty() { Ok(()) } else { Err(Failure { kind: FailureKind::Program, log: self.0 }) }
    }
}

fn nearest_line(value: Value) -> Option<Value> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        let is_instruction = value.opcode().is_some();
        if (is_instruction || value.as_function().is_some()) && value.line() != 0 {
            return Some(value);
        }
        if seen.insert(value) {
            pending.extend(is_instruction.then(|| *value.block().function()));
            pending.extend(value.users());
        }
    }
    None
}
