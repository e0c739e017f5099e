//! The function that one `asm` statement becomes: its registers, its labels and its branches.
//!
//! A register is a stack slot that holds an integer. Each instruction says what type it takes the bits for.

use artifact::SUB_GROUP_SIZE;
use llvm::{Block, Builder, Function, Module, Opcode, Place, Type, Value};
use rustc_hash::FxHashMap;

use super::syntax::{Instruction, Operand, Result};
use crate::builtins::SPIR_FUNCTION_CONVENTION;

pub const INTEGERS: &[&str] = &["u16", "u32", "u64", "s16", "s32", "s64"];
pub const NUMBERS: &[&str] = &["u16", "u32", "u64", "s16", "s32", "s64", "f32", "f64"];
pub const EVERY_TYPE: &[&str] =
    &["b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16", "f32", "f64", "pred"];

/// One of PTX's types.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub bits: u32,
    pub is_signed: bool,
    pub is_float: bool,
}

impl Scalar {
    pub const PREDICATE: Self = Self::bits(1);
    pub const WORD: Self = Self::bits(32);

    pub const fn bits(bits: u32) -> Self {
        Self { bits, is_signed: false, is_float: false }
    }

    /// `name` is one of [`EVERY_TYPE`].
    pub fn named(name: &str) -> Self {
        Self { bits: name[1..].parse().unwrap_or(1), is_signed: name.starts_with('s'), is_float: name.starts_with('f') }
    }

    pub fn of(instruction: &mut Instruction, choices: &[&'static str]) -> Result<Self> {
        instruction.require(choices).map(Self::named)
    }

    pub fn doubled(self) -> Self {
        Self { bits: self.bits * 2, ..self }
    }

    pub fn ty(self) -> Type {
        match (self.is_float, self.bits) {
            (true, 16) => Type::half(),
            (true, 32) => Type::float(),
            (true, _) => Type::double(),
            (false, bits) => Type::int(bits),
        }
    }
}

pub fn word(value: i64) -> Value {
    Type::int(32).const_int(value as i32 as i64)
}

struct Label {
    block: Block,
    is_placed: bool,
}

pub struct Body<'a> {
    pub module: &'a Module,
    builder: Builder,
    function: Function,
    /// The slot of the flag, which belongs to the caller.
    pub carry: Value,
    /// The outermost holds the statement's operands.
    scopes: Vec<FxHashMap<String, Value>>,
    labels: FxHashMap<String, Label>,
}

impl std::ops::Deref for Body<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

fn bits_of(ty: Type) -> Result<u32> {
    let bits = if ty.is_pointer() { Some(64) } else { ty.scalar_bits().filter(|_| ty.lanes().is_none()) };
    bits.filter(|&bits| bits <= 64).ok_or_else(|| "an operand must be a scalar of at most 64 bits".into())
}

impl<'a> Body<'a> {
    /// `function` takes the statement's inputs and then the carry flag, and returns its outputs.
    pub fn new(module: &'a Module, function: Function, constraints: &str) -> Result<Self> {
        let mut inputs = function.params();
        let carry = inputs.pop().expect("the flag is a parameter");
        let builder = Builder::at_end(function.append_block());
        let mut body = Self { module, builder, function, carry, scopes: vec![<_>::default()], labels: <_>::default() };
        if constraints.contains('*') {
            return Err("an operand in memory is not supported: pass its address".into());
        }
        let outputs = body.outputs();
        for (index, ty) in outputs.iter().copied().chain(inputs.iter().map(|input| input.ty())).enumerate() {
            body.add_register(format!("${index}"), bits_of(ty)?);
        }
        for (index, (input, constraint)) in inputs.iter().zip(constraints.split(',').skip(outputs.len())).enumerate() {
            // A number ties the input to that output.
            let tied = constraint.parse().ok().filter(|&output: &usize| output < outputs.len());
            let bits = body.reinterpret(*input, Type::int(bits_of(input.ty())?));
            for register in tied.into_iter().chain([outputs.len() + index]) {
                body.write(&Operand::Name(format!("${register}")), bits)?;
            }
        }
        body.open_scope();
        Ok(body)
    }

    fn outputs(&self) -> Vec<Type> {
        let result = self.function.value_type().result();
        match result.member_count() {
            _ if result.is_void() => Vec::new(),
            Some(count) if result.lanes().is_none() => (0..count as u32).map(|index| result.member(index)).collect(),
            _ => vec![result],
        }
    }

    pub fn finish(self) -> Result {
        if self.scopes.len() != 2 {
            return Err("a `{` must be closed in the same `asm` statement".into());
        }
        if let Some(name) = self.labels.iter().filter(|(_, label)| !label.is_placed).map(|(name, _)| name).min() {
            return Err(format!("the label `{name}` is not in this `asm` statement"));
        }
        let (ty, outputs) = (self.function.value_type().result(), self.outputs());
        let mut result = None;
        for (index, &output) in outputs.iter().enumerate() {
            let value = self.reinterpret(self.register(&format!("${index}"))?, output);
            result = Some(match ty == output {
                true => value,
                false => self.insert_value(result.unwrap_or(ty.poison()), value, index as u32),
            });
        }
        self.ret(result);
        Ok(())
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(<_>::default());
    }

    pub fn close_scope(&mut self) -> Result {
        self.scopes.pop();
        if self.scopes.len() < 2 { Err("a `}` must be opened in the same `asm` statement".into()) } else { Ok(()) }
    }

    fn add_register(&mut self, name: String, bits: u32) {
        let slot = self.alloca(Type::int(bits));
        self.store(Type::int(bits).zero(), slot);
        self.scopes.last_mut().expect("the operands' scope stays").insert(name, slot);
    }

    pub fn declare(&mut self, ty: &str, names: Vec<String>) -> Result {
        let known = EVERY_TYPE.iter().find(|&&known| known == ty).copied().or((ty == "f16x2").then_some("b32"));
        let scalar = Scalar::named(known.ok_or_else(|| format!("registers of type `.{ty}` are not supported"))?);
        names.into_iter().for_each(|name| self.add_register(name, scalar.bits));
        Ok(())
    }

    fn label(&mut self, name: String) -> &mut Label {
        self.labels.entry(name).or_insert_with(|| Label { block: self.builder.new_block(), is_placed: false })
    }

    pub fn place_label(&mut self, name: String) -> Result {
        let label = self.label(name.clone());
        if std::mem::replace(&mut label.is_placed, true) {
            return Err(format!("the label `{name}` is defined twice"));
        }
        let block = label.block;
        self.jump(block);
        self.move_to(block);
        Ok(())
    }

    pub fn only_if(&mut self, condition: Value, emit: impl FnOnce(&mut Self) -> Result) -> Result {
        let (then, after) = (self.new_block(), self.new_block());
        self.branch(condition, then, after);
        self.move_to(then);
        emit(self)?;
        self.jump(after);
        self.move_to(after);
        Ok(())
    }

    /// Lowers an instruction under its guard, and names it in any error.
    pub fn guarded(
        &mut self,
        mut instruction: Instruction,
        lower: fn(&mut Self, &mut Instruction) -> Result,
    ) -> Result {
        let outcome = match instruction.guard.take() {
            Some(guard) => self
                .read(&guard, Scalar::PREDICATE)
                .and_then(|holds| self.only_if(holds, |body| lower(body, &mut instruction))),
            None => lower(self, &mut instruction),
        };
        outcome.map_err(|why| format!("`{}`: {why}", instruction.spelling))
    }

    pub fn control(body: &mut Body, instruction: &mut Instruction) -> Result<bool> {
        match instruction.operation.as_str() {
            "bra" => {
                instruction.take("uni");
                let [Operand::Name(name)] = instruction.operands()? else { return Err("it needs a label".into()) };
                let target = body.label(name).block;
                body.jump(target);
                body.move_to(body.new_block());
            }
            "exit" => _ = body.primitive("__lw_exit", Type::void(), &[]),
            "trap" => _ = body.intrinsic("llvm.trap", &[], &[]),
            // A sleep may be as short as nothing.
            "nanosleep" => _ = instruction.take("u32"),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Calls a primitive, or a function of the built-in library.
    pub fn primitive(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = Type::function(result, &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let function = self.module.declare(name, ty);
        function.set_convention(SPIR_FUNCTION_CONVENTION);
        function.add_attribute(Place::Function, "convergent", 0);
        let call = self.call_pointer(ty, *function, arguments);
        call.set_call_convention(SPIR_FUNCTION_CONVENTION);
        call
    }

    pub fn lane(&self) -> Value {
        self.primitive("__lw_lane", Type::int(32), &[])
    }

    fn special_register(&self, name: &str) -> Option<Value> {
        let from_lane = |bits| self.shl(word(bits), self.lane());
        let coordinate = |primitive, axis| self.primitive(primitive, Type::int(64), &[word(axis)]);
        Some(match name {
            "WARP_SZ" => word(SUB_GROUP_SIZE as i64),
            "%laneid" => self.lane(),
            "%lanemask_eq" => from_lane(1),
            "%lanemask_ge" => from_lane(-1),
            "%lanemask_gt" => from_lane(-2),
            "%lanemask_lt" => self.not(from_lane(-1)),
            "%lanemask_le" => self.not(from_lane(-2)),
            "%clock" | "%clock64" => self.primitive("__lw_clock", Type::int(64), &[]),
            "%warpid" => {
                let rank = [1, 0].into_iter().fold(coordinate("__lw_local_id", 2), |rank, axis| {
                    self.add(self.mul(rank, coordinate("__lw_local_size", axis)), coordinate("__lw_local_id", axis))
                });
                self.udiv(rank, rank.ty().const_int(SUB_GROUP_SIZE as i64))
            }
            _ => {
                let (vector, axis) = name.split_once('.')?;
                let primitive = match vector {
                    "%tid" => "__lw_local_id",
                    "%ntid" => "__lw_local_size",
                    "%ctaid" => "__lw_group_id",
                    "%nctaid" => "__lw_num_groups",
                    _ => return None,
                };
                coordinate(primitive, ["x", "y", "z"].iter().position(|&it| it == axis)? as i64)
            }
        })
    }

    fn slot(&self, name: &str) -> Result<Value> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        found.ok_or_else(|| format!("`{name}` is not a register of this `asm` statement, or one that is supported"))
    }

    /// A register's bits, at its own width.
    pub fn register(&self, name: &str) -> Result<Value> {
        let slot = self.slot(name);
        slot.map(|slot| self.load(slot.allocated_type(), slot)).or_else(|why| self.special_register(name).ok_or(why))
    }

    pub fn read(&self, operand: &Operand, scalar: Scalar) -> Result<Value> {
        let (ty, integer) = (scalar.ty(), Type::int(scalar.bits));
        let bits = match *operand {
            Operand::Name(ref name) => self.resize(self.register(name)?, integer, scalar.is_signed),
            Operand::Not(ref name) if scalar == Scalar::PREDICATE => {
                self.not(self.resize(self.register(name)?, integer, false))
            }
            Operand::Integer(value) if scalar.is_float => ty.const_float(value as f64),
            Operand::Integer(value) => self.resize(Type::int(64).const_int(value), integer, true),
            Operand::Float(value) if matches!(scalar.bits, 16 | 32 | 64) => {
                Scalar { is_float: true, ..scalar }.ty().const_float(value)
            }
            _ => return Err("an operand is not of the kind that it takes".into()),
        };
        Ok(self.cast(Opcode::LLVMBitCast, bits, ty))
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
            let (slot, bits) = (self.slot(name)?, self.reinterpret(value, Type::int(bits_of(value.ty())?)));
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

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn apply(&self, intrinsic: &str, arguments: &[Value]) -> Value {
        self.intrinsic(intrinsic, &[arguments[0].ty()], arguments)
    }

    /// Flushes a subnormal `float` to zero, as `.ftz` asks.
    pub fn flush(&self, value: Value, is_asked: bool) -> Value {
        if !is_asked || value.ty() != Type::float() {
            return value;
        }
        let least = value.ty().const_float(f32::MIN_POSITIVE.into());
        let is_tiny = self.fcmp(llvm::RealPredicate::LLVMRealOLT, self.apply("llvm.fabs", &[value]), least);
        self.select(is_tiny, self.apply("llvm.copysign", &[value.ty().zero(), value]), value)
    }

    /// Clamps a float to the range from 0 to 1, as `.sat` asks.
    pub fn saturate(&self, value: Value, is_asked: bool) -> Value {
        let bound = |value, name, limit| self.apply(name, &[value, value.ty().const_float(limit)]);
        if is_asked { bound(bound(value, "llvm.maxnum", 0.0), "llvm.minnum", 1.0) } else { value }
    }
}
