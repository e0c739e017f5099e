//! The function that is being written, and the reading and writing of operands in it.
//!
//! A register holds an integer. Each instruction says what type it takes the bits for.

use std::cell::RefCell;

use artifact::SUB_GROUP_SIZE;
use llvm::{Builder, Function, Module, Opcode, Type, Value};

use super::scalar::{Scalar, word};
use super::scope::{Meaning, Scopes};
use super::syntax::{Instruction, Operand, Result};
use crate::builtins::{SPIR_FUNCTION_CONVENTION, mangling};
use crate::primitive::Primitive;
use crate::signature::{GENERIC, LOCAL};

pub struct Body<'a> {
    pub module: &'a Module,
    builder: Builder,
    /// The slot of the flag.
    pub carry: Value,
    pub scopes: RefCell<Scopes>,
    /// Where `ret` goes.
    pub end: llvm::Block,
}

impl std::ops::Deref for Body<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

pub fn bits_of(ty: Type) -> Result<u32> {
    let bits = ty.scalar_bits().filter(|&bits| bits <= 64);
    bits.ok_or_else(|| "an operand must be a scalar of at most 64 bits".into())
}

impl<'a> Body<'a> {
    /// Starts an empty function, with a carry flag of its own unless one is given.
    pub fn new(module: &'a Module, function: Function, carry: Option<Value>) -> Self {
        let [entry, start, end] = [(); 3].map(|()| function.append_block());
        let builder = Builder::at_end(entry);
        let carry = carry.unwrap_or_else(|| new_carry(&builder));
        builder.jump(start);
        builder.move_to(start);
        Self { module, builder, carry, scopes: Scopes::new(function).into(), end }
    }

    pub fn only_if(&self, condition: Value, emit: impl FnOnce() -> Result) -> Result {
        let (then, after) = (self.new_block(), self.new_block());
        self.branch(condition, then, after);
        self.move_to(then);
        emit()?;
        self.jump(after);
        self.move_to(after);
        Ok(())
    }

    /// A loop. `turn` takes the state, and gives the next one and whether to go round again. Returns the last state.
    pub fn repeat<const N: usize>(
        &self,
        first: [Value; N],
        turn: impl FnOnce([Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let (before, top, after) = (self.block(), self.new_block(), self.new_block());
        self.jump(top);
        self.move_to(top);
        let state = first.map(|value| self.phi(value.ty(), &[(value, before)]));
        let (next, again) = turn(state);
        state.iter().zip(next).for_each(|(phi, value)| phi.add_incoming(value, self.block()));
        self.branch(again, top, after);
        self.move_to(after);
        next
    }

    /// Calls a function that is defined elsewhere.
    pub fn call_named(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = Type::function(result, &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let function = self.module.declare(name, ty);
        function.set_convention(SPIR_FUNCTION_CONVENTION);
        let call = self.call_pointer(ty, *function, arguments);
        call.set_call_convention(SPIR_FUNCTION_CONVENTION);
        call
    }

    pub fn primitive(&self, primitive: Primitive, result: Type, arguments: &[Value]) -> Value {
        primitive.call(self.module, self, result, arguments)
    }

    /// Calls the overload of a built-in that has these mangled parameters.
    pub fn built_in(&self, name: &str, parameters: &str, result: Type, arguments: &[Value]) -> Value {
        self.call_named(&format!("__lw_builtin{}", mangling::join(name, parameters)), result, arguments)
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn apply(&self, intrinsic: &str, arguments: &[Value]) -> Value {
        self.intrinsic(intrinsic, &[arguments[0].ty()], arguments)
    }

    pub fn lane(&self) -> Value {
        self.primitive(Primitive::Lane, Type::int(32), &[])
    }

    fn special_register(&self, name: &str) -> Option<Value> {
        let from_lane = |bits| self.shl(word(bits), self.lane());
        let coordinate = |primitive, axis| self.primitive(primitive, Type::int(64), &[word(axis)]);
        Some(match name {
            "WARP_SZ" => word(SUB_GROUP_SIZE as i64),
            "%nwarpid" => word((artifact::MAX_GROUP_SIZE / SUB_GROUP_SIZE).into()),
            // Blocks may share a multiprocessor, so a program cannot tell that all seem to.
            "%smid" => word(0),
            "%nsmid" => word(1),
            "%laneid" => self.lane(),
            "%lanemask_eq" => from_lane(1),
            "%lanemask_ge" => from_lane(-1),
            "%lanemask_gt" => from_lane(-2),
            "%lanemask_lt" => self.not(from_lane(-1)),
            "%lanemask_le" => self.not(from_lane(-2)),
            "%clock" | "%clock64" => self.primitive(Primitive::Clock, Type::int(64), &[]),
            "%globaltimer" => self.primitive(Primitive::Nanoseconds, Type::int(64), &[]),
            "%warpid" => {
                let rank = [1, 0].into_iter().fold(coordinate(Primitive::LocalId, 2), |rank, axis| {
                    let before = self.mul(rank, coordinate(Primitive::LocalSize, axis));
                    self.add(before, coordinate(Primitive::LocalId, axis))
                });
                self.udiv(rank, rank.ty().const_int(SUB_GROUP_SIZE as i64))
            }
            _ => {
                let (vector, axis) = name.split_once('.')?;
                let primitive = match vector {
                    "%tid" => Primitive::LocalId,
                    "%ntid" => Primitive::LocalSize,
                    "%ctaid" => Primitive::GroupId,
                    "%nctaid" => Primitive::NumGroups,
                    _ => return None,
                };
                coordinate(primitive, ["x", "y", "z"].iter().position(|&it| it == axis)? as i64)
            }
        })
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        let in_module = || self.module.variable(name).or_else(|| self.module.function(name).map(|it| *it));
        self.scopes.borrow_mut().find(name).or_else(|| in_module().map(Meaning::Symbol))
    }

    /// The address of the variable or function that an operand names.
    pub fn symbol(&self, operand: &Operand) -> Option<Value> {
        let (Operand::Name(name) | Operand::Displaced(name, _) | Operand::Element(name, _)) = operand else {
            return None;
        };
        let Meaning::Symbol(start) = self.meaning(name)? else { return None };
        Some(match *operand {
            Operand::Displaced(_, bytes) => self.offset(start, bytes),
            Operand::Element(_, index) if start.as_function().is_none() => {
                let whole = match start.is(Opcode::LLVMAlloca) {
                    true => start.allocated_type(),
                    false if start.is_variable() => start.value_type(),
                    false => Type::int(8),
                };
                let element = if whole.member_count().is_some() { whole.member(0) } else { whole };
                self.index(element, start, Type::int(64).const_int(index))
            }
            _ => start,
        })
    }

    /// A pointer as PTX holds it: see [`super::addresses`].
    pub fn address_of(&self, pointer: Value) -> Value {
        let long = Type::int(64);
        match pointer.ty().address_space() {
            Some(LOCAL) => self.resize(self.resize(self.reinterpret(pointer, long), Type::int(32), false), long, false),
            _ => self.reinterpret(self.reinterpret(pointer, Type::pointer(GENERIC)), long),
        }
    }

    /// A register's bits, at its own width.
    pub fn register(&self, name: &str) -> Result<Value> {
        match self.meaning(name) {
            Some(Meaning::Register(slot)) => Ok(self.load(slot.allocated_type(), slot)),
            _ => self.special_register(name).ok_or_else(|| not_a_register(name)),
        }
    }

    pub fn read(&self, operand: &Operand, scalar: Scalar) -> Result<Value> {
        let (ty, integer) = (scalar.ty(), Type::int(scalar.bits));
        let float = |value| Scalar { is_float: true, ..scalar }.ty().const_float(value);
        let bits = match *operand {
            _ if let Some(symbol) = self.symbol(operand) => self.resize(self.address_of(symbol), integer, false),
            Operand::Name(ref name) => self.resize(self.register(name)?, integer, scalar.is_signed),
            Operand::Not(ref name) if scalar == Scalar::PREDICATE => {
                self.not(self.resize(self.register(name)?, integer, false))
            }
            Operand::Integer(value) if scalar.is_float => float(value as f64),
            Operand::Integer(value) if scalar == Scalar::PREDICATE => integer.const_int((value != 0).into()),
            Operand::Integer(value) => self.resize(Type::int(64).const_int(value), integer, true),
            Operand::FloatBits(bits) if scalar.bits == 32 => word(bits.into()),
            Operand::FloatBits(bits) if matches!(scalar.bits, 16 | 64) => float(f32::from_bits(bits).into()),
            Operand::Float(value) if matches!(scalar.bits, 16 | 32 | 64) => float(value),
            _ => return Err("an operand is not of the kind that it takes".into()),
        };
        Ok(self.cast(Opcode::LLVMBitCast, bits, ty))
    }

    /// The members of a vector, of which there must be `count`.
    pub fn read_all(&self, vector: &Operand, count: usize, scalar: Scalar) -> Result<Vec<Value>> {
        members(vector, count)?.iter().map(|member| self.read(member, scalar)).collect()
    }

    /// The destination, and the `N` sources after it, each of one type.
    pub fn sources<const N: usize>(&self, instruction: &Instruction, of: [Scalar; N]) -> Result<(Operand, [Value; N])> {
        let Some((destination, sources)) = instruction.operands.split_first().filter(|(_, rest)| rest.len() == N)
        else {
            return Err(format!("it takes {} operands", N + 1));
        };
        let mut values = [word(0); N];
        for ((value, source), scalar) in values.iter_mut().zip(sources).zip(of) {
            *value = self.read(source, scalar)?;
        }
        Ok((destination.clone(), values))
    }

    /// Sets the destination to a function of the sources.
    pub fn compute<const N: usize>(
        &self,
        instruction: &Instruction,
        of: [Scalar; N],
        function: impl FnOnce([Value; N]) -> Value,
    ) -> Result {
        let (destination, sources) = self.sources(instruction, of)?;
        self.write(&destination, function(sources))
    }

    pub fn write(&self, destination: &Operand, value: Value) -> Result {
        self.write_extended(destination, value, false)
    }

    /// A register may be wider than the value.
    pub fn write_extended(&self, destination: &Operand, value: Value, is_signed: bool) -> Result {
        let Operand::Name(name) = destination else { return Err("its destination must be a register".into()) };
        if name != "_" {
            let Some(Meaning::Register(slot)) = self.meaning(name) else { return Err(not_a_register(name)) };
            let bits = self.reinterpret(value, Type::int(bits_of(value.ty())?));
            self.store(self.resize(bits, slot.allocated_type(), is_signed), slot);
        }
        Ok(())
    }

    /// Writes `value`, and `predicate` too if the destination is a pair.
    pub fn write_pair(&self, destination: &Operand, value: Value, predicate: Value) -> Result {
        let Operand::Pair(first, second) = destination else { return self.write(destination, value) };
        self.write(&Operand::Name(first.clone()), value)?;
        self.write(&Operand::Name(second.clone()), predicate)
    }
}

/// A flag that starts clear.
pub fn new_carry(b: &Builder) -> Value {
    let slot = b.alloca(Type::int(1));
    b.store(Type::int(1).zero(), slot);
    slot
}

pub fn members(vector: &Operand, count: usize) -> Result<&[Operand]> {
    Some(vector.members()).filter(|it| it.len() == count).ok_or_else(|| format!("a vector must have {count} members"))
}

fn not_a_register(name: &str) -> String {
    format!("`{name}` is not a register that is declared here, or one that is supported")
}
