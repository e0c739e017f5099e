//! Atomic operations, which run lane by lane, lowest first, unless a whole tile's can be made one.

use llvm::AtomicOp::{self, *};
use llvm::{Builder, IntPredicate, Opcode, Ordering, Type, Value};
use smallvec::smallvec;

use super::journal::Entries;
use super::memory::Request;
use super::{Mask, Values, Widener};
use crate::ir::{Access, Id, Op, Space};
use crate::report::Cost;

const IN_ORDER: Ordering = Ordering::LLVMAtomicOrderingSequentiallyConsistent;

impl Widener<'_> {
    /// Most updates of a least value, or of a set of bits, leave it as it is. Those need only read it, and its line then
    /// stays in every cache. A load releases nothing, so neither may the update, nor a fence before it.
    fn reads_first(&self, id: Id) -> bool {
        let Op::Atomic(op, access) = self.func[id].op else { return false };
        let is_idempotent = matches!(
            op,
            LLVMAtomicRMWBinOpMin
                | LLVMAtomicRMWBinOpMax
                | LLVMAtomicRMWBinOpUMin
                | LLVMAtomicRMWBinOpUMax
                | LLVMAtomicRMWBinOpOr
                | LLVMAtomicRMWBinOpAnd
        );
        is_idempotent && access.is_relaxed && !self.may_fence
    }

    /// An atomic for one item. One thread runs a whole group, so its own memory needs no lock.
    pub(super) fn one_atomic(&self, id: Id, args: &[Value], space: Space) -> Value {
        let (b, inst) = (self.b, &self.func[id]);
        match (&inst.op, space) {
            (Op::Atomic(_, access), _) if access.is_journalled => {
                self.append(args[0], [Entries { terms: args[1], indices: args[2], count: Type::int(64).const_int(1) }]);
                inst.ty.poison()
            }
            (op, Space::Owned) => {
                let old = b.load(inst.ty, args[0]);
                let new = match *op {
                    Op::Atomic(op, _) => combine(b, op, old, args[1]),
                    _ => b.select(b.icmp(IntPredicate::LLVMIntEQ, old, args[1]), args[2], old),
                };
                b.store(new, args[0]);
                old
            }
            (&Op::Atomic(op, _), _) if self.reads_first(id) => {
                let is_same = |seen| b.icmp(IntPredicate::LLVMIntEQ, combine(b, op, seen, args[1]), seen);
                self.read_first(inst.ty, args[0], is_same, || b.atomic(op, args[0], args[1], IN_ORDER))
            }
            (&Op::Atomic(op, _), _) => b.atomic(op, args[0], args[1], IN_ORDER),
            // A swap that fails is a load, whatever its order.
            _ => self.read_first(
                inst.ty,
                args[0],
                |seen| b.icmp(IntPredicate::LLVMIntNE, seen, args[1]),
                || b.extract_value(b.compare_exchange(args[0], args[1], args[2]), 0),
            ),
        }
    }

    /// What is at the address, if that `stays`; otherwise the result of `update`.
    fn read_first(
        &self,
        ty: Type,
        address: Value,
        stays: impl FnOnce(Value) -> Value,
        update: impl FnOnce() -> Value,
    ) -> Value {
        let (b, seen) = (self.b, self.b.load(ty, address));
        seen.set_ordering(IN_ORDER);
        let (before, [change, done]) = (b.block(), [(); 2].map(|()| b.new_block()));
        b.branch(stays(seen), done, change);
        b.move_to(change);
        let old = update();
        b.jump(done);
        b.move_to(done);
        b.phi(ty, &[(seen, before), (old, change)])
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
                self.one_atomic(id, &[inputs[0][0], total], space);
                return;
            }
            Some(op @ (LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub)) if is_shared && mask.known().is_none() => {
                let (offsets, total) = self.scanned(inst.args[1], mask);
                let old = b.splat(self.one_atomic(id, &[inputs[0][0], total], space), self.tile.lanes as u32);
                return self.set_result(id, offsets.into_iter().map(|offset| combine(b, op, old, offset)).collect());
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
                self.claim_lines(inst.args[0], mask, !self.reads_first(id));
                each(&inputs, &locked)
            }
        };
        self.set_result(id, results);
        self.note(id, Cost::Atomic);
    }

    /// A locked instruction waits alone for its cache line, so scattered lanes first ask for all of theirs at once.
    fn claim_lines(&self, pointer: Id, mask: &Mask, will_write: bool) {
        let access = Access::plain(Space::Global, 1);
        for part in (0..self.tile.parts())
            .filter(|_| self.options.hot && self.tile.items() > 1 && self.shapes[pointer].pattern.is_none())
        {
            let mask = mask.0.as_ref().map(|parts| parts[part]);
            let request = Request { pointer, displacement: 0, ty: Type::int(8), fields: 1, access, part, mask };
            self.addresses(&request).into_iter().for_each(|address| self.prefetch(address, will_write));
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

    /// For each item, the sum of the operands of the active items before it; and the sum of them all.
    fn scanned(&self, operand: Id, mask: &Mask) -> (Values, Value) {
        let (b, ty, lanes) = (self.b, self.vector_type(self.func[operand].ty), self.tile.lanes as u32);
        let (mut offsets, mut total) = (Values::new(), ty.zero());
        for part in 0..self.tile.parts() {
            let own =
                self.blend(self.shared_mask(mask, part, self.tile.parts()), self.vector(operand, part), ty.zero());
            let step = |sums: Value, power: u32| {
                b.add(sums, b.shuffle(ty.zero(), sums, (0..lanes).map(|lane| Some(lanes + lane - (1 << power)))))
            };
            let sums = b.add((0..lanes.ilog2()).fold(own, step), total);
            offsets.push(b.sub(sums, own));
            total = b.shuffle(sums, ty.poison(), (0..lanes).map(|_| Some(lanes - 1)));
        }
        (offsets, b.extract_lane(total, 0))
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
