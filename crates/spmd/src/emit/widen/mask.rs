//! Masks: which lanes of a tile are active.
//!
//! Without mask registers, a boolean vector is kept as words of all ones or all zeros, or as smaller lanes if words would
//! not fit a register, and turned into LLVM's `<N x i1>` only where it is used. Left to itself, LLVM packs such a vector
//! into narrower lanes between blocks.

use llvm::{IntPredicate, Type, Value};

use super::{Values, Widener};
use crate::ir::Id;

/// A vector for each part, or none if all lanes are known to be active.
#[derive(Clone)]
pub struct Mask(pub Option<Values>);

impl Mask {
    pub const ALL: Self = Self(None);

    /// Whether each item is active, if the parts are constants, as they are under a test of a lane's number.
    pub fn known(&self) -> Option<Vec<bool>> {
        self.0.as_ref()?.iter().map(|&part| known_lanes(part)).collect::<Option<Vec<_>>>().map(|parts| parts.concat())
    }
}

fn known_lanes(part: Value) -> Option<Vec<bool>> {
    let lanes = part.ty().lanes().filter(|_| part.is_constant())?;
    (0..lanes).map(|lane| Some(part.const_member(lane)?.as_int()? != 0)).collect()
}

impl Widener<'_> {
    pub(super) fn mask_type(&self) -> Type {
        let lanes = self.tile.lanes as u32;
        let fitting = (8 * self.machine.vector_bytes / lanes).clamp(8, 32);
        Type::int(if self.machine.mask_registers { 1 } else { fitting }).vector(lanes)
    }

    pub(super) fn predicate(&self, mask: Value) -> Value {
        if self.machine.mask_registers { mask } else { self.b.icmp(IntPredicate::LLVMIntSLT, mask, mask.ty().zero()) }
    }

    pub(super) fn mask_from(&self, predicate: Value) -> Value {
        self.b.resize(predicate, self.mask_type(), true)
    }

    pub(super) fn part_mask(&self, mask: &Mask, part: usize) -> Value {
        mask.0.as_ref().map_or_else(|| self.mask_type().const_int(-1), |parts| parts[part])
    }

    /// The lanes that are active in any part that shares this one's vector, when there are only `count` vectors.
    pub(super) fn shared_mask(&self, mask: &Mask, part: usize, count: usize) -> Option<Value> {
        mask.0.as_ref()?[part..].iter().step_by(count).copied().reduce(|a, b| self.b.or(a, b))
    }

    /// The lanes of each row before `count`.
    pub(super) fn mask_below(&self, count: Value) -> Mask {
        let part = |part: usize| {
            let lanes = self.constants(count.ty(), self.lanes_of(part).map(|lane| lane as i64));
            self.mask_from(self.b.icmp(IntPredicate::LLVMIntSLT, lanes, self.b.splat(count, self.tile.lanes as u32)))
        };
        Mask(Some((0..self.tile.parts()).map(part).collect()))
    }

    /// The lanes of a row whose bits are set in a word.
    pub(super) fn mask_of_bits(&self, bits: Value) -> Mask {
        let all = self.b.splat(bits, self.tile.lanes as u32);
        let part = |part: usize| {
            let own = self.b.and(all, self.constants(bits.ty(), self.lanes_of(part).map(|lane| 1 << lane)));
            self.mask_from(self.b.icmp(IntPredicate::LLVMIntNE, own, own.ty().zero()))
        };
        Mask(Some((0..self.tile.parts()).map(part).collect()))
    }

    /// The active lanes in which `condition` is `holds`.
    pub(super) fn narrowed(&self, mask: &Mask, condition: Id, holds: bool) -> Mask {
        let part = |part: usize| {
            let condition = self.vector(condition, part);
            let condition = if holds { condition } else { self.b.not(condition) };
            mask.0.as_ref().map_or(condition, |parts| self.b.and(parts[part], condition))
        };
        Mask(Some((0..self.tile.parts()).map(part).collect()))
    }

    /// A bit for each lane of one part.
    pub(super) fn bits(&self, mask: Value) -> Value {
        let ty = Type::int(self.tile.lanes as u32);
        match known_lanes(mask) {
            Some(lanes) => ty.const_int(lanes.into_iter().rev().fold(0, |bits, lane| bits << 1 | i64::from(lane))),
            None => self.b.reinterpret(self.predicate(mask), ty),
        }
    }

    /// A bit for each item of the tile, in a word of at least 32 bits.
    pub(super) fn tile_bits(&self, mask: &Mask) -> Value {
        let ty = Type::int(self.tile.items().max(32) as u32);
        let part = |part: usize| {
            let bits = self.b.resize(self.bits(self.part_mask(mask, part)), ty, false);
            self.b.shl(bits, ty.const_int((part * self.tile.lanes) as i64))
        };
        (0..self.tile.parts()).map(part).reduce(|a, b| self.b.or(a, b)).expect("a tile has a part")
    }

    pub(super) fn any(&self, masks: impl IntoIterator<Item = Value>) -> Value {
        let bits = self.bits(masks.into_iter().reduce(|a, b| self.b.or(a, b)).expect("a tile has a part"));
        self.b.icmp(IntPredicate::LLVMIntNE, bits, bits.ty().zero())
    }

    pub(super) fn all(&self, masks: impl IntoIterator<Item = Value>) -> Value {
        let Some(common) = masks.into_iter().reduce(|a, b| self.b.and(a, b)) else { return Type::int(1).const_int(1) };
        let bits = self.bits(common);
        self.b.icmp(IntPredicate::LLVMIntEQ, bits, bits.ty().const_int(-1))
    }

    pub(super) fn blend(&self, mask: Option<Value>, active: Value, inactive: Value) -> Value {
        mask.map_or(active, |mask| self.b.select(self.predicate(mask), active, inactive))
    }
}
