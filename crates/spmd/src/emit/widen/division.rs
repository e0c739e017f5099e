//! Integer division, which never traps.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntSGE, LLVMIntULT};
use llvm::Opcode::{self, *};
use llvm::{Builder, Type, Value};
use smallvec::smallvec;

use super::Widener;
use crate::ir::{Id, Op};

pub fn is_division(opcode: Opcode) -> bool {
    matches!(opcode, LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMFDiv | LLVMFRem)
}

/// The divisor, or 1 where dividing would trap. A kernel's division by zero has no defined result, but does no harm.
pub fn safe_divisor(b: &Builder, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
    let ty = divisor.ty();
    let constant = if divisor.is_constant() && ty.lanes().is_some() { splat_value(divisor) } else { divisor.as_int() };
    if constant.is_some_and(|constant| constant != 0 && constant != -1) {
        return divisor;
    }
    let divisor = b.freeze(divisor);
    let mut traps = b.icmp(LLVMIntEQ, divisor, ty.zero());
    if matches!(opcode, LLVMSDiv | LLVMSRem) {
        let least = b.shl(ty.const_int(1), ty.const_int(i64::from(ty.scalar().int_bits().unwrap_or(1)) - 1));
        let overflows = b.and(b.icmp(LLVMIntEQ, dividend, least), b.icmp(LLVMIntEQ, divisor, ty.const_int(-1)));
        traps = b.or(traps, overflows);
    }
    b.select(traps, ty.const_int(1), divisor)
}

/// A scalar remainder goes by the quotient, so that the two share one division wherever they stand.
fn divide_by_lane(b: &Builder, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
    let divisor = safe_divisor(b, opcode, dividend, divisor);
    match opcode {
        LLVMURem | LLVMSRem if dividend.ty().lanes().is_none() && !divisor.is_constant() => {
            let quotient = b.binary(if opcode == LLVMURem { LLVMUDiv } else { LLVMSDiv }, dividend, divisor);
            b.sub(dividend, b.mul(quotient, divisor))
        }
        _ => b.binary(opcode, dividend, divisor),
    }
}

/// Whether `least` and what lies up to `distance` above it are not negative, and have one quotient.
pub fn share_quotient(b: &Builder, signed: bool, least: Value, distance: i64, divisor: Value) -> Value {
    let opcode = if signed { LLVMSRem } else { LLVMURem };
    let remainder = divide_by_lane(b, opcode, least, divisor);
    let has_room = b.icmp(LLVMIntULT, least.ty().const_int(distance), b.sub(divisor, remainder));
    if signed { b.and(has_room, b.icmp(LLVMIntSGE, b.or(least, divisor), least.ty().zero())) } else { has_room }
}

pub fn splat_value(vector: Value) -> Option<i64> {
    let (lanes, first) = (vector.ty().lanes()?, vector.const_member(0)?);
    (1..lanes).all(|lane| vector.const_member(lane) == Some(first)).then(|| first.as_int())?
}

fn is_power_of_two(divisor: Value) -> bool {
    divisor.is_constant() && splat_value(divisor).is_some_and(|it| it.count_ones() == 1)
}

impl Widener<'_> {
    /// Processors have no vector division of integers, but floating point is exact for those that fit its mantissa. `shared`
    /// is the divisor of all lanes, if they have the same.
    pub(super) fn divide(&self, opcode: Opcode, dividend: Value, divisor: Value, shared: Option<Value>) -> Value {
        let (b, ty) = (self.b, dividend.ty());
        let bits = ty.scalar().int_bits().unwrap_or(64);
        if bits == 64 && ty.lanes() >= Some(4) && self.machine.converts_longs && !is_power_of_two(divisor) {
            return self.divide_in_two_steps(opcode, [dividend, divisor]);
        } else if ty.lanes().is_none() || bits > 32 || divisor.is_constant() {
            return divide_by_lane(b, opcode, dividend, divisor);
        }
        let real = ty.with_scalar(if bits <= 16 { Type::float() } else { Type::double() });
        let (to_real, back) =
            if matches!(opcode, LLVMSDiv | LLVMSRem) { (LLVMSIToFP, LLVMFPToSI) } else { (LLVMUIToFP, LLVMFPToUI) };
        let exact = match shared.zip(ty.lanes()) {
            // The excess outweighs all rounding, so an exact quotient is reached, and is too little to reach the next.
            Some((divisor, lanes)) => {
                let excess = 2f64.powi(if bits <= 16 { -20 } else { -40 });
                let inverse = b.fdiv(real.scalar().const_float(1.0 + excess), b.cast(to_real, divisor, real.scalar()));
                b.binary(LLVMFMul, b.cast(to_real, dividend, real), b.splat(inverse, lanes))
            }
            None => b.fdiv(b.cast(to_real, dividend, real), b.cast(to_real, divisor, real)),
        };
        let quotient = if back == LLVMFPToUI && bits == 32 && !self.machine.converts_longs {
            // Only signed words convert in one instruction, and only a division by one leaves a quotient that is none.
            let is_whole = b.icmp(LLVMIntEQ, divisor, ty.const_int(1));
            b.freeze(b.select(is_whole, dividend, b.cast(LLVMFPToSI, exact, ty)))
        } else {
            b.freeze(b.cast(back, exact, ty))
        };
        if matches!(opcode, LLVMUDiv | LLVMSDiv) { quotient } else { b.sub(dividend, b.mul(quotient, divisor)) }
    }

    pub(super) fn divides_slowly(&self, id: Id) -> bool {
        let inst = &self.func[id];
        matches!(inst.op, Op::Binary(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, _))
            && (self.func.as_int(inst.args[1]).is_none() || inst.ty.int_bits() > Some(32))
    }

    /// Whether it multiplies two values that vary, as modular arithmetic does and indexing does not. Where longs are divided
    /// in vectors, a value that a loop carries is not worth a test either.
    pub(super) fn is_likely_long(&self, id: Id) -> bool {
        let varies = |&id: &Id| self.shapes[id].pattern.is_none();
        match self.func[id].op {
            Op::Binary(LLVMMul, _) => self.func[id].args.iter().all(varies),
            Op::Phi => self.machine.converts_longs && varies(&id),
            _ => false,
        }
    }

    /// Longs are mostly indices that would fit in words, and are divided as words if all do.
    pub(super) fn divide_longs(&self, opcode: Opcode, dividend: Value, divisor: Value, shared: Option<Value>) -> Value {
        let (b, ty, word) = (self.b, dividend.ty(), Type::int(32));
        let whole = || self.divide(opcode, dividend, divisor, shared);
        if is_power_of_two(divisor) {
            return whole();
        }
        let operands = [dividend, divisor].map(|it| if it.is_constant() { it } else { b.freeze(it) });
        let fit = b.icmp(LLVMIntULT, b.or(operands[0], operands[1]), ty.const_int(1 << 31));
        let as_words = || {
            let [dividend, divisor] = operands.map(|it| b.resize(it, ty.with_scalar(word), false));
            let opcode = if matches!(opcode, LLVMUDiv | LLVMSDiv) { LLVMSDiv } else { LLVMSRem };
            let result = self.divide(opcode, dividend, divisor, shared.map(|it| b.resize(it, word, false)));
            smallvec![b.resize(result, ty, false)]
        };
        self.either(self.all([self.mask_from(fit)]), as_words, || smallvec![whole()])[0]
    }

    /// Floating point gives the first 48 bits of a quotient of longs, and then the rest from the remainder. The inverse is too
    /// small by more than all rounding, so no step overshoots, and the second falls short by one at most.
    fn divide_in_two_steps(&self, opcode: Opcode, operands: [Value; 2]) -> Value {
        let (b, ty) = (self.b, operands[0].ty());
        let (real, is_signed) = (ty.with_scalar(Type::double()), matches!(opcode, LLVMSDiv | LLVMSRem));
        let with_sign = |value: Value, of: Value| match is_signed {
            true => b.select(b.icmp(LLVMIntSGE, of, ty.zero()), value, b.sub(ty.zero(), value)),
            false => value,
        };
        let [dividend, divisor] = operands.map(|it| with_sign(it, it));
        let inverse = b.fdiv(real.const_float(1.0 - 2f64.powi(-49)), b.cast(LLVMUIToFP, divisor, real));
        let step = |(quotient, rest): (Value, Value)| {
            let part = b.freeze(b.cast(LLVMFPToUI, b.binary(LLVMFMul, b.cast(LLVMUIToFP, rest, real), inverse), ty));
            (b.add(quotient, part), b.sub(rest, b.mul(part, divisor)))
        };
        let (quotient, rest) = step(step((ty.zero(), dividend)));
        let is_done = b.icmp(LLVMIntULT, rest, divisor);
        match opcode {
            LLVMUDiv | LLVMSDiv => with_sign(
                b.select(is_done, quotient, b.add(quotient, ty.const_int(1))),
                b.xor(operands[0], operands[1]),
            ),
            _ => with_sign(b.select(is_done, rest, b.sub(rest, divisor)), operands[0]),
        }
    }
}
