//! Pure operations, on bases and on vectors, and the tests that guard patterns.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Type, Value};

use super::division::{is_division, share_quotient};
use super::expansions::{call_by_lane, dot, long_to_double, multiply_high, opaque, rotates_bytes, takes_option};
use super::{Mask, Rep, Values, Widener};
use crate::analysis::shape::{Guard, Shapes};
use crate::ir::tree::Tree;
use crate::ir::{Func, Id, Op, Table};
use crate::tuning::{DIVISION_CYCLES, LAZY_OPERATIONS, ROOT_BY_PRODUCTS_CYCLES, ROOT_CYCLES};

/// The guarded values that are cheap enough to compute again for each use.
pub fn lazy_values(func: &Func, tree: &Tree, shapes: &Shapes) -> Table<bool> {
    let (mut is_lazy, mut costs) = (Table::of_values(func, false), Table::of_values(func, 0));
    for &id in tree.order.iter().flat_map(|&block| &func[block].insts) {
        let cost = 1 + func[id].args.iter().map(|&arg| costs[arg]).sum::<u32>();
        let is_cheap = func[id].op.is_pure() && !matches!(func[id].op, Op::Binary(opcode, _) if is_division(opcode));
        if shapes[id].guarded && is_cheap && cost <= LAZY_OPERATIONS {
            (is_lazy[id], costs[id]) = (true, cost);
        }
    }
    is_lazy
}

impl Widener<'_> {
    pub(super) fn pure(&mut self, id: Id, mask: &Mask) {
        let (inst, shape) = (&self.func[id], &self.shapes[id]);
        let base = |part: usize| match (self.shapes.guards[id], self.pattern(id)) {
            (Guard::Side(side), _) => self.first_as(inst.args[side], part, self.base_type(id)),
            (_, pattern) if pattern.is_known() && inst.ty.int_bits().is_some() => inst.ty.const_int(pattern.lane(0)),
            _ => self.operate_on_bases(id, part),
        };
        let mut rep = Rep { bases: self.base_parts(shape).map(base).collect(), ..Rep::default() };
        if shape.guarded {
            let inherited = inst.args.iter().filter_map(|&arg| self.reps[arg].guard);
            let own: Values = match self.shapes.guards[id] {
                Guard::None => Values::new(),
                Guard::Side(side) if inst.op != Op::Select => {
                    let differs = |part: usize| {
                        let differs =
                            self.b.icmp(LLVMIntNE, self.operate_on_part(id, part), self.vector(inst.args[side], part));
                        self.b.and(self.mask_from(differs), self.part_mask(mask, part))
                    };
                    [self.b.not(self.any((0..self.tile.parts()).map(differs)))][..].into()
                }
                Guard::Side(side) => {
                    let others = self.narrowed(mask, inst.args[0], side != 1);
                    [self.b.not(self.any(others.0.into_iter().flatten()))][..].into()
                }
                guard => self.base_parts(shape).map(|part| self.test(id, guard, part)).collect(),
            };
            rep.guard = Some(self.all_of(inherited.chain(own)));
        }
        self.reps[id] = rep;
        if shape.certain().is_none() && !self.is_lazy[id] {
            let parts = || self.vector_parts(shape);
            let compute = || parts().map(|part| self.operate_on_part(id, part)).collect();
            // LLVM moves other divisions to where they are needed, but one of longs has branches.
            self.reps[id].vectors =
                match self.reps[id].guard.filter(|_| self.divides_slowly(id) && inst.ty == Type::int(64)) {
                    Some(guard) => self.either(guard, || parts().map(|it| self.by_pattern(id, it)).collect(), compute),
                    None => compute(),
                };
        }
    }

    pub fn has_slow_arithmetic(&self) -> bool {
        let is_slow = |id: Id| match self.func[id].op {
            Op::Binary(LLVMMul, _) | Op::MultiplyHigh => self.func[id].ty.int_bits() > Some(32),
            _ => self.divides_slowly(id),
        };
        let in_loops = self.func.block_ids().filter(|&block| self.tree.loop_of[block].is_some());
        in_loops.flat_map(|block| &self.func[block].insts).any(|&id| self.shapes[id].certain().is_none() && is_slow(id))
    }

    /// The operation of `id` in the first lane of a part.
    fn operate_on_bases(&self, id: Id, part: usize) -> Value {
        let (inst, long) = (&self.func[id], Type::int(64));
        let wide = |position: usize| self.first_as(inst.args[position], part, long);
        let is_exact = |position: usize| self.pattern(inst.args[position]).needs_wide_base();
        match inst.op {
            Op::Binary(opcode, _) if self.base_type(id) != inst.ty => self.b.binary(opcode, wide(0), wide(1)),
            Op::Select if self.base_type(id) != inst.ty => {
                self.b.select(self.first(inst.args[0], part), wide(1), wide(2))
            }
            Op::ICmp(order @ (LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE)) if is_exact(0) || is_exact(1) => {
                self.b.icmp(order, wide(0), wide(1))
            }
            Op::Cast(LLVMSExt) if inst.ty == long && is_exact(0) => wide(0),
            Op::Index { extension, .. } if extension.is_signed() && is_exact(1) => {
                self.operate(id, &[self.first(inst.args[0], part), wide(1)])
            }
            _ => self.operate(id, &self.base_operands(id, part)),
        }
    }

    fn base_operands(&self, id: Id, part: usize) -> Values {
        self.func[id].args.iter().map(|&arg| self.first(arg, part)).collect()
    }

    /// Whether the pattern of `id` holds in the run that starts at this part.
    fn test(&self, id: Id, guard: Guard, part: usize) -> Value {
        let (b, args) = (self.b, self.base_operands(id, part));
        let is_zero = |value: Value| b.icmp(LLVMIntEQ, value, value.ty().zero());
        let ends = |moving: usize, signed: bool| {
            let run = self.pattern(id).run;
            let (low, high) = self.pattern(self.func[id].args[moving]).weakened(0, run, 64).span();
            let [least, greatest] = [low, high].map(|by| self.shifted(args[moving], by));
            let in_order = b.icmp(if signed { LLVMIntSLE } else { LLVMIntULE }, least, greatest);
            ([least, greatest], high - low, in_order)
        };
        let ends_are_apart = |moving: usize, signed: bool, slides: bool| {
            let (ends, distance, in_order) = ends(moving, signed);
            let results = ends.map(|end| {
                let mut args = args.clone();
                args[moving] = end;
                self.operate(id, &args)
            });
            let expected = self.shifted(results[0], if slides { distance } else { 0 });
            b.and(in_order, b.icmp(LLVMIntEQ, results[1], expected))
        };
        if let Op::Binary(opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), _) = self.func[id].op {
            let signed = matches!(opcode, LLVMSDiv | LLVMSRem);
            let ([least, _], distance, in_order) = ends(0, signed);
            return b.and(in_order, share_quotient(b, signed, least, distance, args[1]));
        }
        match guard {
            Guard::Slides { moving, signed } => ends_are_apart(moving, signed, true),
            Guard::InOrder { signed } => ends(1, signed).2,
            Guard::Steps { signed } => ends_are_apart(0, signed, false),
            Guard::LowMask { moving } => {
                let mask = args[1 - moving];
                b.and(is_zero(b.and(mask, self.shifted(mask, 1))), ends_are_apart(moving, false, true))
            }
            Guard::Clear { other, bits } => is_zero(b.and(args[other], args[other].ty().const_int((1 << bits) - 1))),
            Guard::None | Guard::Side(_) => unreachable!("these are no tests of bases"),
        }
    }

    pub(super) fn operate_on_part(&self, id: Id, part: usize) -> Value {
        if let Some(result) = self.operate_in_words(id, part).or_else(|| self.scale(id, part)) {
            return result;
        }
        let inst = &self.func[id];
        let is_bool = |ty: Type| ty.int_bits() == Some(1);
        let vector = |position: usize| self.vector(inst.args[position], part);
        match inst.op {
            Op::Binary(opcode @ (LLVMAnd | LLVMOr | LLVMXor), _) => return self.b.binary(opcode, vector(0), vector(1)),
            Op::Select if is_bool(inst.ty) => {
                let (condition, b) = (vector(0), self.b);
                return b.or(b.and(condition, vector(1)), b.and(b.not(condition), vector(2)));
            }
            Op::Select => return self.blend(Some(vector(0)), vector(1), vector(2)),
            _ => {}
        }
        let operand = |(position, &arg): (usize, &Id)| match &inst.op {
            Op::Index { .. } if self.shapes[arg].is_flat() => self.first(arg, part),
            Op::Intrinsic(name, _) if position == 1 && takes_option(name) => self.scalar(arg),
            _ if is_bool(self.func[arg].ty) => self.predicate(vector(position)),
            _ => vector(position),
        };
        let result = self.operate(id, &inst.args.iter().enumerate().map(operand).collect::<Values>());
        if is_bool(inst.ty) { self.mask_from(result) } else { result }
    }

    /// `ldexp(x, (int)floor(n))` with no conversion, if `id` is that.
    fn scale(&self, id: Id, part: usize) -> Option<Value> {
        let operands = |id: Id, wanted: &str| {
            matches!(&self.func[id].op, Op::Intrinsic(name, _) if &**name == wanted).then(|| &self.func[id].args)
        };
        let (scale, args) = (self.machine.scale?, operands(id, "ldexp")?);
        let power = operands(operands(args[1], "fptosi.sat")?[0], "floor")?[0];
        let ty = self.func[id].ty;
        let is_suited =
            self.tile.lanes > 1 && self.func[power].ty == ty && [Type::float(), Type::double()].contains(&ty);
        is_suited.then(|| scale(self.b, self.vector(args[0], part), self.vector(power, part)))
    }

    /// The operation of `id` on these scalars or vectors.
    pub(super) fn operate(&self, id: Id, args: &[Value]) -> Value {
        self.frozen_if_needed(id, self.compute(id, args), args)
    }

    /// An inactive lane's operands may be out of range. Folded, it would be poison, and so would any mask made from it.
    pub(super) fn frozen_if_needed(&self, id: Id, result: Value, args: &[Value]) -> Value {
        let may_fold = self.options.unrolls_group || args.iter().all(|arg| arg.is_constant());
        if may_fold && self.tile.items() > 1 && self.may_poison(id) { self.b.freeze(result) } else { result }
    }

    /// For the root of a vector of this type: whether the divider is busier in its loop than the other units would be, if they
    /// took the roots over.
    fn waits_on_divider(&self, root: Id, ty: Type) -> bool {
        let beside = || self.in_same_loop(root).filter(|&id| self.shapes[id].pattern.is_none());
        let excess = |id: Id| match &self.func[id].op {
            Op::Intrinsic(name, _) if &**name == "sqrt" => ROOT_CYCLES - ROOT_BY_PRODUCTS_CYCLES,
            Op::Binary(LLVMFDiv, _) => DIVISION_CYCLES,
            Op::Phi | Op::Load(_) | Op::Store(_) => 0.0,
            _ => -0.5,
        };
        self.options.hot && ty == self.register_of_floats() && beside().map(excess).sum::<f32>() > 0.0
    }

    fn register_of_floats(&self) -> Type {
        Type::float().vector(self.machine.vector_bytes / 4)
    }

    fn may_poison(&self, id: Id) -> bool {
        let inst = &self.func[id];
        match inst.op {
            Op::Binary(LLVMShl | LLVMLShr | LLVMAShr, _) => self.func.as_int(inst.args[1]).is_none(),
            Op::Binary(opcode, _) if is_division(opcode) => self.func.as_int(inst.args[1]).is_none(),
            Op::Intrinsic(ref name, _) if takes_option(name) => true,
            Op::Binary(_, flags) | Op::FCmp(_, flags) | Op::Intrinsic(_, flags) => flags.fast_math != 0,
            Op::Cast(opcode) => matches!(opcode, LLVMFPToSI | LLVMFPToUI),
            _ => false,
        }
    }

    fn compute(&self, id: Id, args: &[Value]) -> Value {
        let (b, inst) = (self.b, &self.func[id]);
        let ty = if self.tile.items() == 1 { inst.ty } else { args[0].ty().with_scalar(inst.ty) };
        let (result, flags) = match &inst.op {
            &Op::Binary(opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), _) => {
                let shared = self.shapes[inst.args[1]].is_uniform().then(|| self.scalar(inst.args[1]));
                if ty.lanes() >= Some(4) && inst.ty == Type::int(64) && !self.is_likely_long(inst.args[0]) {
                    return self.divide_longs(opcode, args[0], args[1], shared);
                }
                return self.divide(opcode, args[0], args[1], shared);
            }
            &Op::Binary(opcode, flags) => (b.binary(opcode, args[0], args[1]), flags),
            &Op::FCmp(predicate, flags) => (b.fcmp(predicate, args[0], args[1]), flags),
            Op::Intrinsic(name, _) if !self.machine.rotates && rotates_bytes(name, args) => {
                let value = opaque(b, args[0]);
                return call_by_lane(b, name, ty, &[value, value, args[2]]);
            }
            Op::Intrinsic(name, _)
                if &**name == "sqrt"
                    && let Some(root) = self.machine.root_by_products
                    && self.waits_on_divider(id, ty) =>
            {
                return root(b, args[0]);
            }
            Op::Intrinsic(name, _)
                if &**name == "fptosi.sat"
                    && let Some(saturate) = self.machine.saturate_to_words
                    && (args[0].ty(), ty.scalar()) == (self.register_of_floats(), Type::int(32)) =>
            {
                return saturate(b, args[0]);
            }
            Op::Intrinsic(name, flags) => (call_by_lane(b, name, ty, args), *flags),
            Op::MultiplyHigh => return multiply_high(b, args[0], args[1]),
            &Op::Dot(fields) => return dot(b, [args[0], args[1]], fields),
            Op::Negate => return b.fneg(args[0]),
            &Op::Cast(opcode @ (LLVMSIToFP | LLVMUIToFP))
                if ty.lanes().is_some()
                    && !self.machine.converts_longs
                    && inst.ty == Type::double()
                    && args[0].ty().scalar() == Type::int(64) =>
            {
                return long_to_double(b, args[0], opcode == LLVMSIToFP);
            }
            &Op::Cast(opcode) => return b.cast(opcode, args[0], ty),
            &Op::ICmp(predicate) => return b.icmp(predicate, args[0], args[1]),
            Op::Select => return b.select(args[0], args[1], args[2]),
            Op::Extract => return b.extract_element(args[0], args[1]),
            Op::Insert => return b.insert_element(args[0], args[1], args[2]),
            Op::Permute(picks) => return b.shuffle(args[0], args[1], picks.iter().copied()),
            &Op::Index { scale, extension } => {
                let index = b.resize(args[1], args[1].ty().with_scalar(Type::int(64)), extension.is_signed());
                return match u64::try_from(scale) {
                    Ok(scale) => b.index(Type::int(8).array(scale), args[0], index),
                    Err(_) => b.index(Type::int(8), args[0], b.mul(index, index.ty().const_int(scale))),
                };
            }
            op => unreachable!("{op:?} is not arithmetic"),
        };
        result.set_fast_math(flags.fast_math);
        // These let LLVM count loops and step addresses. They do not hold for a base, whose lane may be inactive.
        if result.opcode().is_some() && ty.lanes().is_none() {
            if flags.no_signed_wrap && inst.args.iter().all(|&arg| self.shapes[arg].is_flat()) {
                result.set_no_signed_wrap();
            }
            if flags.no_unsigned_wrap && inst.args.iter().all(|&arg| self.shapes[arg].is_uniform()) {
                result.set_no_unsigned_wrap();
            }
        }
        result
    }
}
