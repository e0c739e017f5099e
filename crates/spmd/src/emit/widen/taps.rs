//! The taps of a filter or a stencil: loads at constant distances from each other.
//!
//! What one row of a tile reads below itself, the next reads as its own. To show that, an address is spelt as a sum of
//! multiples and a constant. A tile of four rows then loads eight rows for a filter of five, not twenty.

use llvm::Opcode::{LLVMAdd, LLVMMul, LLVMSExt, LLVMShl, LLVMSub};
use llvm::{Block, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::Request;
use super::{Values, Widener};
use crate::ir::{Id, Op};

/// How many operations of an index are looked through.
const DEPTH: u32 = 8;

/// The address in a part's first lane, but for a constant.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Origin {
    pointer: Value,
    /// Signed integers, and how many bytes each counts for.
    terms: Vec<(Value, i64)>,
    /// The distance from each lane to the next.
    stride: i64,
}

#[derive(Default)]
struct Sum {
    terms: Vec<(Id, i64)>,
    constant: i64,
}

/// What has been loaded in one block, since memory last changed.
#[derive(Default)]
pub struct Taps {
    block: Option<Block>,
    loaded: FxHashMap<(Origin, i64, Type, usize), Values>,
}

impl Widener<'_> {
    /// Adds a multiple of an index. Only sums that cannot overflow are taken apart, as far as their terms are then ids, or
    /// the same throughout a vector.
    fn add_terms(&self, sum: &mut Sum, id: Id, factor: i64, depth: u32) -> Option<()> {
        let (func, inst) = (self.func, &self.func[id]);
        let constant = || func.as_int(inst.args[1]);
        let mut add =
            |position: usize, by: i64| self.add_terms(sum, inst.args[position], factor.wrapping_mul(by), depth - 1);
        let is_exact = |no_signed_wrap: bool| depth > 0 && (no_signed_wrap || inst.ty == Type::int(64));
        match inst.op {
            Op::Binary(LLVMAdd, flags) if is_exact(flags.no_signed_wrap) => return add(0, 1).and(add(1, 1)),
            Op::Binary(LLVMSub, flags) if is_exact(flags.no_signed_wrap) => return add(0, 1).and(add(1, -1)),
            Op::Binary(LLVMMul, flags) if let Some(by) = constant().filter(|_| is_exact(flags.no_signed_wrap)) => {
                return add(0, by);
            }
            Op::Binary(LLVMShl, flags)
                if let Some(by @ 0..31) = constant().filter(|_| is_exact(flags.no_signed_wrap)) =>
            {
                return add(0, 1 << by);
            }
            Op::Cast(LLVMSExt) if depth > 0 => return add(0, 1),
            Op::Int(value) => sum.constant = sum.constant.wrapping_add(value.wrapping_mul(factor)),
            _ if matches!(inst.op, Op::Axis(_)) || self.shapes[id].is_flat() => {
                match sum.terms.iter_mut().find(|(term, _)| *term == id) {
                    Some((_, known)) => *known = known.wrapping_add(factor),
                    None => sum.terms.push((id, factor)),
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Where a part whose lanes are all active starts.
    fn place_of(&self, &Request { mut pointer, part, displacement, .. }: &Request) -> Option<(Origin, i64)> {
        let mut sum = Sum { constant: displacement, ..Sum::default() };
        while let Op::Index { scale, extension } = self.func[pointer].op
            && extension.is_signed()
        {
            self.add_terms(&mut sum, self.func[pointer].args[1], scale, DEPTH)?;
            pointer = self.func[pointer].args[0];
        }
        let root = Some(pointer).filter(|&root| self.shapes[root].is_flat())?;
        let mut origin = Origin { pointer: self.first(root, part), terms: Vec::new(), stride: 0 };
        let in_tile = [self.lanes_of(part).start, part / self.tile.columns, 0];
        sum.terms.sort_unstable_by_key(|&(id, _)| (self.func[id].block.is_some(), id));
        for (id, factor) in sum.terms {
            let Op::Axis(axis) = self.func[id].op else {
                origin.terms.push((self.base_as(id, part, self.base_type(id)), factor));
                continue;
            };
            origin.terms.push((self.corner[axis], factor));
            sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(in_tile[axis] as i64));
            origin.stride = origin.stride.wrapping_add(if axis == 0 { factor } else { 0 });
        }
        Some((origin, sum.constant))
    }

    /// What `load` gives, unless the same has just been loaded.
    pub(super) fn load_once(&self, request: &Request, load: impl FnOnce() -> Values) -> Values {
        let is_plain = self.options.hot && self.tile.rows > 1 && request.mask.is_none() && !request.access.polled;
        let Some((origin, offset)) = is_plain.then(|| self.place_of(request)).flatten() else { return load() };
        let mut taps = self.taps.borrow_mut();
        if taps.block != Some(self.b.block()) {
            *taps = Taps { block: Some(self.b.block()), ..Taps::default() };
        }
        taps.loaded.entry((origin, offset, request.ty, request.fields)).or_insert_with(load).clone()
    }
}
