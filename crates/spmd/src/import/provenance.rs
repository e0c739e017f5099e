//! Which objects a pointer may point into, as far as following it back through the item function shows.

use llvm::{Opcode, Place, Value, ValueKind};

use crate::ir::Space;
use crate::primitive::{INVARIANT, LOCAL_OBJECT};

const GLOBAL_SPACE: u32 = 1;
const CONSTANT_SPACE: u32 = 2;
const LOCAL_SPACE: u32 = 3;
/// The most instructions that are followed.
const MOST_STEPS: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Provenance {
    global: bool,
    private: bool,
    /// A bit for each local variable. They share bits if there are many.
    locals: u32,
    /// The launch's arguments themselves, or a constant address.
    argument: bool,
    /// Anything at all.
    unknown: bool,
}

impl Provenance {
    pub fn of(pointer: Value) -> Self {
        let (mut seen, mut work, mut found) = (Vec::new(), vec![(pointer, false)], Self::default());
        while let Some((pointer, was_local)) = work.pop() {
            if seen.contains(&pointer) {
                continue;
            }
            seen.push(pointer);
            let (space, opcode) = (pointer.ty().address_space(), pointer.opcode().or(pointer.const_opcode()));
            let is_local = was_local || space == Some(LOCAL_SPACE);
            match opcode {
                _ if matches!(space, Some(GLOBAL_SPACE | CONSTANT_SPACE)) => found.global = true,
                _ if seen.len() <= MOST_STEPS
                    && let Some(sources) = pointer.derived_from() =>
                {
                    work.extend(sources.into_iter().map(|source| (source, is_local)))
                }
                _ if is_local => found.locals |= local_object(pointer).map_or(u32::MAX, |number| 1 << (number % 32)),
                Some(Opcode::LLVMAlloca) => found.private = true,
                // The host has no address in a group's memory to pass, not even inside a structure.
                Some(Opcode::LLVMLoad) if reads_launch(pointer) => found.global = true,
                None if pointer.kind() == ValueKind::LLVMArgumentValueKind || pointer.is_constant() => {
                    found.argument = true
                }
                _ => found.unknown = true,
            }
        }
        found
    }

    pub fn space(self) -> Space {
        match (self.global, self.locals != 0) {
            _ if self.private || self.argument || self.unknown => Space::Unknown,
            (true, false) => Space::Global,
            (false, true) => Space::Owned,
            _ => Space::Unknown,
        }
    }

    /// Whether it is surely local or private memory, neither of which is large.
    pub fn is_in_group(self) -> bool {
        !(self.global || self.argument || self.unknown)
    }

    pub fn known_locals(self) -> u32 {
        self.locals
    }

    pub fn locals(self) -> u32 {
        if self.unknown { u32::MAX } else { self.locals }
    }
}

/// A number that variables which may overlap share.
fn local_object(address: Value) -> Option<i64> {
    if address.is_variable() {
        return Some(address.name().bytes().fold(0, |hash, byte| (hash * 37 + i64::from(byte)) % 1021));
    }
    address.opcode()?;
    address.metadata(LOCAL_OBJECT)?.operand(0).as_int()
}

/// As [`is_invariant`], from any place in the parameter.
fn reads_launch(load: Value) -> bool {
    let is_step = |it: &Value| it.is(Opcode::LLVMAddrSpaceCast) || it.is(Opcode::LLVMGetElementPtr);
    let steps = std::iter::successors(Some(load.operand(0)), |it| is_step(it).then(|| it.operand(0)));
    steps.last().is_some_and(|root| is_invariant(load, root))
}

/// Whether a load is marked invariant, or reads a fixed place in a parameter that nothing writes.
pub fn is_invariant(load: Value, mut pointer: Value) -> bool {
    while pointer.is(Opcode::LLVMAddrSpaceCast)
        || pointer.is(Opcode::LLVMGetElementPtr) && pointer.operands().skip(1).all(Value::is_constant)
    {
        pointer = pointer.operand(0);
    }
    let function = load.block().function();
    let is_read_only = || {
        let index = function.params().iter().position(|&param| param == pointer)?;
        Some(function.has_attribute(Place::Param(index as u32), "readonly"))
    };
    load.metadata(INVARIANT).is_some()
        || pointer.kind() == ValueKind::LLVMArgumentValueKind && is_read_only() == Some(true)
}
