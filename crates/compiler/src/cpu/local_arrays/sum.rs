//! The index of an access's element, as a constant plus multiples of the values that it is made from.

use llvm::Opcode::*;
use llvm::Value;

use super::access::Access;

/// The most operations that are looked through for one index.
const MOST_STEPS: u32 = 64;
/// No array has a longer stride, and products of these stay far from overflow.
const LARGEST_FACTOR: i64 = 1 << 24;

#[derive(Default)]
pub struct Sum {
    pub constant: i64,
    /// Integers, which are taken as signed, with their factors.
    pub terms: Vec<(Value, i64)>,
    /// Whether it may differ from the index by a multiple of 2 to the 32nd.
    pub may_wrap: bool,
    steps: u32,
}

impl Sum {
    /// In elements of this size, if the access is always to a whole one.
    pub fn of(access: &Access, bytes: i64) -> Option<Self> {
        let mut sum = Self { constant: access.constant, ..Self::default() };
        for &(index, stride) in &access.terms {
            let wrapped_before = std::mem::take(&mut sum.may_wrap);
            sum.add(index, stride)?;
            // What wraps as bytes is known, as elements, in fewer bits than a word has.
            sum.may_wrap = (!sum.may_wrap || stride % bytes == 0).then_some(sum.may_wrap | wrapped_before)?;
        }
        sum.terms.retain(|&(_, factor)| factor != 0);
        for part in sum.terms.iter_mut().map(|(_, factor)| factor).chain([&mut sum.constant]) {
            *part = (*part % bytes == 0 && part.unsigned_abs() <= LARGEST_FACTOR as u64).then_some(*part / bytes)?;
        }
        Some(sum)
    }

    fn add(&mut self, value: Value, factor: i64) -> Option<()> {
        if let Some(constant) = value.as_int() {
            self.constant = self.constant.checked_add(constant.checked_mul(factor)?)?;
            return Some(());
        }
        self.steps += 1;
        let is_word = |it: Value| matches!(it.ty().int_bits(), Some(32 | 64));
        let opcode = value.opcode().filter(|_| is_word(value) && self.steps <= MOST_STEPS);
        let by = || value.operand(1).as_int().filter(|by| by.unsigned_abs() <= LARGEST_FACTOR as u64);
        let (factors, is_exact): (&[i64], bool) = match opcode {
            Some(LLVMAdd) => (&[1, 1], value.has_no_signed_wrap()),
            Some(LLVMSub) => (&[1, -1], value.has_no_signed_wrap()),
            Some(LLVMOr) if value.is_disjoint() => (&[1, 1], true),
            Some(LLVMMul) if let Some(by) = by() => (&[by], value.has_no_signed_wrap()),
            Some(LLVMShl) if let Some(by @ 0..24) = by() => (&[1 << by], value.has_no_signed_wrap()),
            Some(LLVMSExt) if is_word(value.operand(0)) => (&[1], true),
            Some(LLVMZExt) if is_word(value.operand(0)) => (&[1], value.is_non_negative()),
            _ => {
                match self.terms.iter_mut().find(|term| term.0 == value) {
                    Some((_, known)) => *known = known.checked_add(factor)?,
                    None => self.terms.push((value, factor)),
                }
                return Some(());
            }
        };
        self.may_wrap |= !is_exact;
        value.operands().zip(factors).try_for_each(|(operand, own)| self.add(operand, factor.checked_mul(*own)?))
    }
}
