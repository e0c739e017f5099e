//! What has no vector form and runs lane by lane, lowest first: calls and atomics.

use llvm::AtomicOp::{self, *};
use llvm::{Builder, IntPredicate, Opcode, Ordering, Type, Value};
use smallvec::smallvec;

use super::memory::Request;
use super::{Mask, Values, Widener};
use crate::import::leaves;
use crate::ir::{Access, Id, Op, Space};
use crate::primitive::FOR_WARP;
use crate::report::Cost;

const IN_ORDER: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;

impl Widener<'_> {
    /// Writes the parts of a value to the `index`th buffer, an element for each item.
    pub(super) fn spill(&self, index: usize, parts: &[Value]) -> Value {
        let buffer = self.frame.buffer(self.b, index);
        let ty = parts[0].ty().with_scalar(in_memory(parts[0].ty().scalar()));
        for (part, &vector) in parts.iter().enumerate() {
            let vector = if vector.ty() == ty { vector } else { self.b.resize(vector, ty, true) };
            self.b.store_aligned(vector, self.b.index(ty, buffer, Type::int(32).const_int(part as i64)), 1);
        }
        buffer
    }

    /// A scalar if it is uniform, or else its vectors.
    pub(super) fn input(&self, id: Id) -> Values {
        match self.shapes[id].is_uniform() {
            true => smallvec![self.scalar(id)],
            false => (0..self.tile.parts()).map(|part| self.vector(id, part)).collect(),
        }
    }

    /// Runs `body` on the inputs of each active lane, of which there must be one, and returns each output's vectors.
    pub(super) fn by_lanes(
        &self,
        mask: &Mask,
        inputs: &[Values],
        outputs: &[Type],
        body: impl FnOnce(&[Value]) -> Values,
    ) -> Vec<Values> {
        let b = self.b;
        if self.tile.items() == 1 {
            return body(&inputs.iter().map(|input| input[0]).collect::<Values>())
                .into_iter()
                .map(|result| smallvec![result])
                .collect();
        }
        if let Some(known) = mask.known()
            && let [item] = (0..known.len()).filter(|&item| known[item]).collect::<Vec<_>>()[..]
        {
            return self.by_one_lane(item, inputs, outputs, body);
        }
        let spilt = |(index, input): (usize, &Values)| input[0].ty().lanes().map(|_| self.spill(index, input));
        let buffers: Vec<Option<Value>> = inputs.iter().enumerate().map(spilt).collect();
        let results: Vec<Value> = (0..outputs.len()).map(|index| self.frame.buffer(b, inputs.len() + index)).collect();
        let (active, before) = (self.tile_bits(mask), b.block());
        let (top, done) = (b.new_block(), b.new_block());
        b.jump(top);
        b.move_to(top);
        let left = b.phi(active.ty(), &[(active, before)]);
        let lane = b.resize(self.lowest(left), Type::int(64), false);
        let read = |(input, buffer): (&Values, &Option<Value>)| {
            buffer.map_or(input[0], |buffer| self.element(buffer, input[0].ty().scalar(), lane))
        };
        let values = body(&inputs.iter().zip(&buffers).map(read).collect::<Values>());
        for ((value, &buffer), &ty) in values.into_iter().zip(&results).zip(outputs) {
            let ty = in_memory(self.vector_type(ty).scalar());
            b.store(if value.ty() == ty { value } else { b.resize(value, ty, true) }, b.index(ty, buffer, lane));
        }
        let rest = b.and(left, b.sub(left, left.ty().const_int(1)));
        left.add_incoming(rest, b.block());
        b.branch(b.icmp(IntPredicate::LLVMIntNE, rest, rest.ty().zero()), top, done);
        b.move_to(done);
        let vectors = |(&buffer, &ty): (&Value, &Type)| {
            (0..self.tile.parts())
                .map(|part| self.element(buffer, self.vector_type(ty), Type::int(32).const_int(part as i64)))
                .collect()
        };
        results.iter().zip(outputs).map(vectors).collect()
    }

    /// The same for the one item that is active, as under `if (lane == 0)`. What only the others would use is then dead.
    fn by_one_lane(
        &self,
        item: usize,
        inputs: &[Values],
        outputs: &[Type],
        body: impl FnOnce(&[Value]) -> Values,
    ) -> Vec<Values> {
        let (b, lanes) = (self.b, self.tile.lanes);
        let read = |input: &Values| match input[0].ty().lanes() {
            Some(_) => b.extract_lane(input[item / lanes], (item % lanes) as u32),
            None => input[0],
        };
        let vectors = |(value, &ty): (Value, &Type)| {
            let ty = self.vector_type(ty).scalar();
            smallvec![b.splat(if value.ty() == ty { value } else { b.resize(value, ty, true) }, lanes as u32); self.tile.parts()]
        };
        body(&inputs.iter().map(read).collect::<Values>()).into_iter().zip(outputs).map(vectors).collect()
    }

    pub(super) fn lowest(&self, bits: Value) -> Value {
        self.b.intrinsic("llvm.cttz", &[bits.ty()], &[bits, Type::int(1).const_int(1)])
    }

    /// A scalar or a vector from a buffer that `spill` wrote.
    pub(super) fn element(&self, buffer: Value, ty: Type, index: Value) -> Value {
        let stored = ty.with_scalar(in_memory(ty.scalar()));
        let value = self.b.load_aligned(stored, self.b.index(stored, buffer, index), 1);
        if stored == ty { value } else { self.b.resize(value, ty, true) }
    }

    /// The value in some active lane.
    pub(super) fn any_active(&self, id: Id, mask: &Mask) -> Value {
        let input = self.input(id);
        if self.shapes[id].is_uniform() {
            return input[0];
        }
        let value = self.element(self.spill(0, &input), input[0].ty().scalar(), self.lowest(self.tile_bits(mask)));
        self.as_type(value, self.func[id].ty)
    }

    /// Turns a lane of a mask back into a boolean.
    pub(super) fn as_type(&self, value: Value, ty: Type) -> Value {
        if ty.int_bits() == Some(1) { self.b.resize(value, ty, true) } else { self.b.reinterpret(value, ty) }
    }

    fn set_result(&mut self, id: Id, values: Values) {
        if self.tile.items() == 1 { self.reps[id].bases = values } else { self.reps[id].vectors = values }
    }

    pub(super) fn call(&mut self, id: Id, original: Value, mask: &Mask) {
        let (b, name) = (self.b, original.callee().map(|callee| callee.name()));
        let outputs = leaves(original.ty());
        let results = if name.as_ref().is_some_and(|name| name.starts_with(FOR_WARP)) {
            self.call_for_warp(id, outputs.len())
        } else {
            self.note(id, Cost::Call(name));
            let inputs: Vec<Values> = self.func[id].args.iter().map(|&arg| self.input(arg)).collect();
            self.by_lanes(mask, &inputs, &outputs, |scalars| {
                let mut rest = scalars[1..].iter().copied();
                let args = original.args().into_iter().map(|arg| self.assemble(arg.ty(), &mut rest));
                let callee = original.callee().map_or(scalars[0], |function| *function);
                let call = b.call_pointer(original.called_type(), callee, &args.collect::<Vec<_>>());
                call.copy_call_attributes(original);
                scatter_members(b, call).into_iter().zip(&outputs).map(|(value, &ty)| self.as_type(value, ty)).collect()
            })
        };
        let block = &self.func[self.func.block_of(id)].insts;
        let following = block.iter().skip_while(|&&other| other != id).skip(1);
        for &returned in following {
            let Op::Returned(index) = self.func[returned].op else { break };
            self.set_result(returned, results[index].clone());
        }
    }

    fn assemble(&self, ty: Type, scalars: &mut dyn Iterator<Item = Value>) -> Value {
        let Some(count) = ty.member_count() else {
            return self.as_type(scalars.next().expect("one for each leaf"), ty);
        };
        (0..count as u32).fold(ty.poison(), |whole, index| {
            let member = self.assemble(ty.member(index), scalars);
            if ty.lanes().is_some() {
                self.b.insert_lane(whole, member, index)
            } else {
                self.b.insert_value(whole, member, index)
            }
        })
    }

    /// An atomic for one item. One thread runs a whole group, so its own memory needs no lock.
    pub(super) fn one_atomic(&self, id: Id, args: &[Value], space: Space) -> Value {
        let (b, inst) = (self.b, &self.func[id]);
        match (&inst.op, space) {
            (op, Space::Owned) => {
                let old = b.load(inst.ty, args[0]);
                let new = match *op {
                    Op::Atomic(op, _) => combine(b, op, old, args[1]),
                    _ => b.select(b.icmp(IntPredicate::LLVMIntEQ, old, args[1]), args[2], old),
                };
                b.store(new, args[0]);
                old
            }
            (&Op::Atomic(op, _), _) => b.atomic(op, args[0], args[1], IN_ORDER),
            _ => b.extract_value(b.compare_exchange(args[0], args[1], args[2]), 0),
        }
    }

    pub(super) fn atomic(&mut self, id: Id, mask: &Mask) {
        let (b, inst) = (self.b, &self.func[id]);
        let (op, space) = match inst.op {
            Op::Atomic(op, access) => (Some(op), access.space),
            Op::CompareExchange(access) => (None, access.space),
            _ => unreachable!("not an atomic"),
        };
        let unlocked = |args: &[Value]| self.one_atomic(id, args, Space::Owned);
        let locked = |args: &[Value]| self.one_atomic(id, args, Space::Global);
        let mut inputs: Vec<Values> = inst.args.iter().map(|&arg| self.input(arg)).collect();
        let is_wide = self.tile.items() > 1;
        let is_shared = is_wide && self.shapes[inst.args[0]].is_uniform();
        let each = |inputs: &[Values], one: &dyn Fn(&[Value]) -> Value| {
            self.by_lanes(mask, inputs, &[inst.ty], |args| smallvec![one(args)]).remove(0)
        };
        let results = match op {
            Some(op)
                if is_shared
                    && self.uses[id] == 0
                    && let Some(total) = self.reduced(op, inst.args[1], mask) =>
            {
                if space == Space::Owned {
                    unlocked(&[inputs[0][0], total])
                } else {
                    locked(&[inputs[0][0], total])
                };
                return;
            }
            _ if let Some(bytes) = self.adds_to_a_run(id) => {
                return self.add_to_run(id, bytes, mask, || _ = each(&inputs, &locked));
            }
            _ if space == Space::Owned && is_wide && mask.0.is_none() => self.unrolled(id, &unlocked),
            _ if space == Space::Owned => each(&inputs, &unlocked),
            // The whole tile's turns are taken on a copy, which one exchange then publishes.
            Some(_) if is_shared => {
                let (shared, copy) = (inputs[0][0], self.frame.dummy);
                let word = Type::int(inst.ty.scalar_bits().unwrap_or(64));
                let (top, done) = (b.new_block(), b.new_block());
                b.jump(top);
                b.move_to(top);
                let seen = b.load(word, shared);
                seen.set_ordering(IN_ORDER);
                b.store(seen, copy);
                inputs[0] = smallvec![copy];
                let results = each(&inputs, &unlocked);
                b.branch_likely(b.extract_value(b.compare_exchange(shared, seen, b.load(word, copy)), 1), done, top);
                b.move_to(done);
                results
            }
            _ => {
                self.claim_lines(inst.args[0], mask);
                each(&inputs, &locked)
            }
        };
        self.set_result(id, results);
        self.note(id, Cost::Atomic);
    }

    /// A locked instruction waits alone for its cache line, so scattered lanes first ask for all of theirs at once.
    fn claim_lines(&self, pointer: Id, mask: &Mask) {
        let access = Access::plain(Space::Global, 1);
        for part in (0..self.tile.parts())
            .filter(|_| self.options.hot && self.tile.items() > 1 && self.shapes[pointer].pattern.is_none())
        {
            let mask = mask.0.as_ref().map(|parts| parts[part]);
            let request = Request { pointer, displacement: 0, ty: Type::int(8), fields: 1, access, part, mask };
            self.addresses(&request).into_iter().for_each(|address| self.prefetch(address, true));
        }
    }

    /// Runs `one` for every lane of a full tile, with no loop.
    fn unrolled(&self, id: Id, one: &dyn Fn(&[Value]) -> Value) -> Values {
        let inst = &self.func[id];
        let access = Access::plain(Space::Owned, 1);
        let part = |part: usize| {
            let request =
                Request { pointer: inst.args[0], displacement: 0, ty: inst.ty, fields: 1, access, part, mask: None };
            let operands: Values = inst.args[1..].iter().map(|&arg| self.vector(arg, part)).collect();
            (0..).zip(self.addresses(&request)).fold(self.vector_type(inst.ty).poison(), |results, (lane, address)| {
                let args: Values = [address]
                    .into_iter()
                    .chain(operands.iter().map(|&vector| self.b.extract_lane(vector, lane)))
                    .collect();
                self.b.insert_lane(results, one(&args), lane)
            })
        };
        (0..self.tile.parts()).map(part).collect()
    }

    /// One operand with the effect of all the active lanes', if the operation allows.
    fn reduced(&self, op: AtomicOp, operand: Id, mask: &Mask) -> Option<Value> {
        let ty = self.vector_type(self.func[operand].ty);
        let sign = 1i64 << (ty.scalar().int_bits().filter(|&bits| bits <= 64)? - 1);
        let (name, op, neutral) = match op {
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => ("add", LLVMAtomicRMWBinOpAdd, 0),
            LLVMAtomicRMWBinOpAnd => ("and", op, -1),
            LLVMAtomicRMWBinOpOr => ("or", op, 0),
            LLVMAtomicRMWBinOpXor => ("xor", op, 0),
            LLVMAtomicRMWBinOpMax => ("smax", op, sign),
            LLVMAtomicRMWBinOpMin => ("smin", op, !sign),
            LLVMAtomicRMWBinOpUMax => ("umax", op, 0),
            LLVMAtomicRMWBinOpUMin => ("umin", op, -1),
            _ => return None,
        };
        let part = |part| {
            self.blend(
                self.shared_mask(mask, part, self.tile.parts()),
                self.vector(operand, part),
                ty.const_int(neutral),
            )
        };
        let folded = (0..self.tile.parts()).map(part).reduce(|a, b| combine(self.b, op, a, b))?;
        Some(self.b.intrinsic(&format!("llvm.vector.reduce.{name}"), &[ty], &[folded]))
    }
}

/// Integers take a whole number of bytes, and a power of two, in a buffer.
fn in_memory(ty: Type) -> Type {
    ty.int_bits().map_or(ty, |bits| Type::int(bits.next_power_of_two().max(8)))
}

fn scatter_members(b: &Builder, whole: Value) -> Values {
    let ty = whole.ty();
    let member =
        |index: u32| if ty.lanes().is_some() { b.extract_lane(whole, index) } else { b.extract_value(whole, index) };
    match ty.member_count() {
        Some(count) => (0..count as u32).flat_map(|index| scatter_members(b, member(index))).collect(),
        None if ty.is_void() => Values::new(),
        None => smallvec![whole],
    }
}

/// What a read-modify-write leaves in memory.
fn combine(b: &Builder, op: AtomicOp, old: Value, operand: Value) -> Value {
    use IntPredicate::*;
    let ty = old.ty();
    let call = |name: &str| b.intrinsic(name, &[ty], &[old, operand]);
    let binary = |opcode: Opcode| b.binary(opcode, old, operand);
    match op {
        LLVMAtomicRMWBinOpXchg => operand,
        LLVMAtomicRMWBinOpAdd => binary(Opcode::LLVMAdd),
        LLVMAtomicRMWBinOpSub => binary(Opcode::LLVMSub),
        LLVMAtomicRMWBinOpAnd => binary(Opcode::LLVMAnd),
        LLVMAtomicRMWBinOpNand => b.not(binary(Opcode::LLVMAnd)),
        LLVMAtomicRMWBinOpOr => binary(Opcode::LLVMOr),
        LLVMAtomicRMWBinOpXor => binary(Opcode::LLVMXor),
        LLVMAtomicRMWBinOpFAdd => binary(Opcode::LLVMFAdd),
        LLVMAtomicRMWBinOpFSub => binary(Opcode::LLVMFSub),
        LLVMAtomicRMWBinOpMax => call("llvm.smax"),
        LLVMAtomicRMWBinOpMin => call("llvm.smin"),
        LLVMAtomicRMWBinOpUMax => call("llvm.umax"),
        LLVMAtomicRMWBinOpUMin => call("llvm.umin"),
        LLVMAtomicRMWBinOpFMax => call("llvm.maxnum"),
        LLVMAtomicRMWBinOpFMin => call("llvm.minnum"),
        LLVMAtomicRMWBinOpFMaximum => call("llvm.maximum"),
        LLVMAtomicRMWBinOpFMinimum => call("llvm.minimum"),
        LLVMAtomicRMWBinOpUSubSat => call("llvm.usub.sat"),
        LLVMAtomicRMWBinOpUSubCond => b.select(b.icmp(LLVMIntUGE, old, operand), binary(Opcode::LLVMSub), old),
        LLVMAtomicRMWBinOpUIncWrap => {
            b.select(b.icmp(LLVMIntUGE, old, operand), ty.zero(), b.add(old, ty.const_int(1)))
        }
        LLVMAtomicRMWBinOpUDecWrap => {
            let wraps = b.or(b.icmp(LLVMIntEQ, old, ty.zero()), b.icmp(LLVMIntUGT, old, operand));
            b.select(wraps, operand, b.sub(old, ty.const_int(1)))
        }
    }
}
