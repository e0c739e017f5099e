//! Addresses that are a constant distance apart, unless an index of 32 bits wraps between them.
//!
//! A signed sum may not wrap, so its constant is taken out of the index when it is imported. An unsigned one may, as in
//! `a[row * n + 1]`, and so may one whose promise LLVM has dropped.

use std::collections::BTreeMap;

use llvm::Opcode::*;
use llvm::Type;
use rustc_hash::FxHashMap;

use crate::ir::{Extension, Func, Id, Op};

/// How many operations are looked through.
const DEPTH: u32 = 6;
/// The most elements between neighbours.
const FURTHEST: u32 = 1 << 16;

/// An address that ends in an index of 32 bits.
#[derive(Clone, Copy)]
pub struct Neighbour {
    /// The first of the addresses whose indices differ from its own by a constant.
    pub first: Id,
    /// How far its index is past that one's.
    pub elements: i64,
    pub index: Id,
    pub scale: i64,
    pub extension: Extension,
}

/// Values times their factors, plus a constant, all modulo 2³².
#[derive(Default)]
struct Sum {
    terms: BTreeMap<Id, i32>,
    constant: i32,
}

impl Sum {
    fn add(&mut self, func: &Func, id: Id, factor: i32, depth: u32) {
        let (inst, has_word) = (&func[id], |id: Id| func[id].ty.int_bits() >= Some(32));
        let constant = inst.args.get(1).and_then(|&arg| func.as_int(arg));
        let parts = match (&inst.op, constant) {
            (&Op::Int(value), _) => {
                return self.constant = self.constant.wrapping_add(factor.wrapping_mul(value as i32));
            }
            _ if depth == 0 => None,
            (Op::Binary(LLVMAdd, _), _) => Some(&[1, 1][..]),
            (Op::Binary(LLVMSub, _), _) => Some(&[1, -1][..]),
            (Op::Binary(LLVMMul, _), Some(by)) => Some(&[by as i32][..]),
            (Op::Binary(LLVMShl, _), Some(by @ 0..32)) => Some(&[1 << by][..]),
            (Op::Cast(LLVMTrunc | LLVMSExt | LLVMZExt), _) if has_word(inst.args[0]) => Some(&[1][..]),
            _ => None,
        };
        let Some(parts) = parts else {
            let total = self.terms.entry(id).or_default();
            return *total = total.wrapping_add(factor);
        };
        inst.args.iter().zip(parts).for_each(|(&arg, &by)| self.add(func, arg, factor.wrapping_mul(by), depth - 1));
    }
}

/// For the addresses of loads and stores, each [without its offset](Func::without_offset). It holds within a block.
pub fn neighbours(func: &Func) -> FxHashMap<Id, Neighbour> {
    let (mut firsts, mut found) = (FxHashMap::default(), FxHashMap::default());
    for access in func.placed().filter(|&id| func.accessed(id).is_some()) {
        let address = func.without_offset(func[access].args[0]).0;
        let (&Op::Index { scale, extension }, &[base, index]) = (&func[address].op, &func[address].args[..]) else {
            continue;
        };
        if func[index].ty == Type::int(32) && (1..FURTHEST.into()).contains(&scale) {
            let mut sum = Sum::default();
            sum.add(func, index, 1, DEPTH);
            let kind = (base, scale, extension.is_signed(), sum.terms);
            let (first, constant) = *firsts.entry(kind).or_insert((address, sum.constant));
            let elements = sum.constant.wrapping_sub(constant);
            if elements.unsigned_abs() < FURTHEST {
                found.insert(address, Neighbour { first, elements: elements.into(), index, scale, extension });
            }
        }
    }
    found
}
