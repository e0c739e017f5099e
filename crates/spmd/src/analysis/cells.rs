//! Accesses that stay in a part of memory which each item has to itself, as `s[id]`, `s[id].x` and `s[2][id]` do.

use std::collections::BTreeMap;

use llvm::Opcode::*;
use rustc_hash::FxHashMap;

use crate::ir::{Func, Id, Op, Table};

/// How many operations of an address are looked through.
const DEPTH: u32 = 8;

/// The bytes that accesses cover around an affine function of the item's coordinates. No two items' cells overlap.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    /// Tells such functions apart, leaving out their constants.
    function: u32,
    start: u32,
    end: u32,
    /// The least distance between two items' addresses.
    room: u32,
}

impl Cell {
    /// The cell that holds both, if items still have it to themselves.
    pub fn join(self, other: Self) -> Option<Self> {
        let both = Self { start: self.start.min(other.start), end: self.end.max(other.end), ..self };
        (self.function == other.function && both.end - both.start <= self.room).then_some(both)
    }
}

/// An address modulo 2³², where casts to 32 bits or more change nothing. That tells all of a group's memory apart.
#[derive(Default, PartialEq, Eq, Hash)]
struct Affine {
    steps: [i32; 3],
    invariants: BTreeMap<Id, i32>,
    constant: i32,
}

impl Affine {
    fn add(&mut self, func: &Func, id: Id, factor: i32, depth: u32) -> Option<()> {
        let inst = &func[id];
        inst.ty.scalar_bits().filter(|&bits| bits >= 32)?;
        let (sum, amount) = match (&inst.op, func.as_int(id)) {
            (_, Some(value)) => (&mut self.constant, factor.wrapping_mul(value as i32)),
            (&Op::LocalId(axis), _) => (&mut self.steps[axis], factor),
            (Op::Index { .. }, _) => return self.add_operands(func, id, factor, depth),
            _ if inst.block.is_none() => (self.invariants.entry(id).or_default(), factor),
            _ => return self.add_operands(func, id, factor, depth),
        };
        *sum = sum.wrapping_add(amount);
        Some(())
    }

    fn add_operands(&mut self, func: &Func, id: Id, factor: i32, depth: u32) -> Option<()> {
        let (args, depth) = (&func[id].args, depth.checked_sub(1)?);
        let weights: &[i64] = match func[id].op {
            Op::Binary(LLVMAdd, _) => &[1, 1],
            Op::Binary(LLVMSub, _) => &[1, -1],
            Op::Binary(LLVMMul, _) => &[func.as_int(args[1])?],
            Op::Binary(LLVMShl, _) => &[1 << func.as_int(args[1]).filter(|bits| (0..32).contains(bits))?],
            Op::Index { scale, .. } => &[1, scale],
            Op::Cast(LLVMZExt | LLVMSExt | LLVMTrunc) => &[1],
            _ => return None,
        };
        let mut terms = args.iter().zip(weights);
        terms.try_for_each(|(&arg, &weight)| self.add(func, arg, factor.wrapping_mul(weight as i32), depth))
    }

    /// The least distance between two items' addresses, and the period at which the whole group's could repeat.
    fn spacing(&self, size: [u32; 3]) -> Option<(u32, i32)> {
        let mut axes: Vec<(u32, u32)> = self.steps.map(i32::unsigned_abs).into_iter().zip(size).collect();
        axes.retain(|&(_, items)| items > 1);
        axes.sort_unstable();
        let room = axes.first()?.0;
        let period =
            axes.iter().try_fold(room, |taken, &(step, items)| step.checked_mul(items).filter(|_| step >= taken))?;
        Some((room, i32::try_from(period).ok().filter(|_| room > 0)?))
    }
}

/// The cell of each load and store of local memory that has one, in groups of this size.
pub fn cells(func: &Func, size: [u32; 3]) -> Table<Option<Cell>> {
    let mut functions = FxHashMap::default();
    let mut cell = |id: Id| {
        let (_, ty) = func.accessed(id).filter(|(access, _)| access.locals != 0)?;
        let bytes = (ty.lanes().unwrap_or(1) * ty.scalar().scalar_bits()?).div_ceil(8);
        let mut address = Affine::default();
        address.add(func, func[id].args[0], 1, DEPTH)?;
        let (room, period) = address.spacing(size).filter(|&(room, _)| bytes <= room)?;
        let (start, next) = (address.constant.rem_euclid(period) as u32, functions.len() as u32);
        let function = *functions.entry(Affine { constant: 0, ..address }).or_insert(next);
        Some(Cell { function, start, end: start + bytes, room })
    };
    let mut cells = Table::of_values(func, None);
    func.placed().for_each(|id| cells[id] = cell(id));
    cells
}
