//! Values that are one scalar plus a constant in each lane, and the arithmetic that keeps them so.
//!
//! Uniform values, linear ones and such permutations as `id ^ 1` or `id / 2` are all patterns. The scalar, or *base*,
//! is the value in the first lane, so an operation on patterns is the same operation on their bases.

use std::rc::Rc;

use crate::ir::wrap;

/// Past this distance, lanes gain nothing from a pattern.
pub const NEAR: i64 = 1 << 20;

/// Lane `l` holds `H + lanes[l]`, modulo the type's width, for some multiple `H` of `2^bits`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// One entry for each lane of a tile's row, or a single one for all.
    lanes: Rc<[i64]>,
    /// At 64, `H` is zero and the lanes are known.
    bits: u32,
    /// How many lanes share a base, if not the whole row: then each vector has its own.
    pub run: Option<usize>,
    /// Whether no active lane is below the first, even as unsigned numbers, so that widening keeps the pattern.
    pub rising: bool,
    /// Whether the active lanes, as signed numbers, are exactly their offsets apart, so that sign extension keeps the
    /// pattern. The first lane may be inactive and have overflowed: see [`Self::needs_wide_base`].
    pub exact: bool,
}

impl Pattern {
    /// The same unknown value in every lane.
    pub fn uniform() -> Self {
        Self { lanes: Rc::new([0]), bits: 0, run: None, rising: true, exact: true }
    }

    pub fn constant(value: i64) -> Self {
        Self { lanes: Rc::new([value]), bits: 64, run: None, rising: true, exact: true }
    }

    /// `0, 1, 2…` above a multiple of `count`, or above zero if `known`.
    pub fn counting(count: usize, known: bool) -> Self {
        let bits = if known { 64 } else { count.trailing_zeros() };
        Self { lanes: (0..count as i64).collect(), bits, run: None, rising: true, exact: true }
    }

    /// Builds the normal form, in which the first lane of each run lies in `0..2^bits`.
    pub fn new(mut lanes: Vec<i64>, bits: u32, run: Option<usize>, width: u32) -> Self {
        let (bits, run) = if bits >= width && width <= 64 { (64, None) } else { (bits.min(62), run) };
        let length = run.unwrap_or(lanes.len());
        for lanes in lanes.chunks_mut(length) {
            let first = lanes[0];
            for lane in lanes {
                *lane = match bits {
                    64 => wrap(*lane, width),
                    _ => (first & ((1 << bits) - 1)).wrapping_add(wrap(lane.wrapping_sub(first), width)),
                };
            }
        }
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            lanes.truncate(1);
        }
        let mut pattern = Self { lanes: lanes.into(), bits, run, rising: false, exact: false };
        pattern.rising = pattern.is_flat();
        pattern.exact = pattern.rising || pattern.is_confined();
        pattern
    }

    pub fn lane(&self, lane: usize) -> i64 {
        self.lanes[lane % self.lanes.len()]
    }

    /// How far a lane is from its base.
    pub fn offset(&self, lane: usize) -> i64 {
        self.lane(lane).wrapping_sub(self.lane(self.run.map_or(0, |run| lane / run * run)))
    }

    /// The least and the greatest offset.
    pub fn span(&self) -> (i64, i64) {
        let offsets = (0..self.lanes.len()).map(|lane| self.offset(lane));
        offsets.fold((0, 0), |(low, high), offset| (low.min(offset), high.max(offset)))
    }

    /// Whether all offsets are within `limit` of the base.
    pub fn is_within(&self, limit: i64) -> bool {
        let (low, high) = self.span();
        low > -limit && high < limit
    }

    /// Whether every lane equals its base.
    pub fn is_flat(&self) -> bool {
        self.lanes.len() == 1 || self.span() == (0, 0)
    }

    /// Whether the whole row holds one value.
    pub fn is_uniform(&self) -> bool {
        self.lanes.len() == 1 && self.run.is_none()
    }

    pub fn is_known(&self) -> bool {
        self.bits == 64
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.is_known() && self.lanes.len() == 1).then(|| self.lanes[0])
    }

    /// Whether the lanes differ only in bits that are known, so that nothing carries into the rest.
    pub fn is_confined(&self) -> bool {
        self.is_known() || self.lanes.iter().all(|&lane| lane >> self.bits == 0)
    }

    /// Whether it is exact only for its active lanes, so that its base must be computed with bits to spare.
    pub fn needs_wide_base(&self) -> bool {
        self.exact && !self.is_flat() && !self.is_confined()
    }

    /// The low bits in which the lanes may differ, if confined.
    pub fn varying_bits(&self) -> u32 {
        let first = |lane| self.lane(self.run.map_or(0, |run| lane / run * run));
        let differences = (0..self.lanes.len()).fold(0, |all, lane| all | (self.lane(lane) ^ first(lane)));
        64 - differences.leading_zeros()
    }

    /// How many low bits are the same in all the lanes of a base.
    pub fn shared_low_bits(&self) -> u32 {
        (0..self.lanes.len()).fold(0, |all, lane| all | self.offset(lane)).trailing_zeros()
    }

    /// The same distances, from a base that is only known to be a multiple of `2^bits`.
    pub fn offsets(&self, bits: u32, width: u32) -> Self {
        Self::new((0..self.lanes.len()).map(|lane| self.offset(lane)).collect(), bits, self.run, width)
    }

    /// The same values, knowing no more than `bits` low bits and with a base for each `run`.
    pub fn weakened(&self, bits: u32, run: Option<usize>, width: u32) -> Self {
        let weaker = Self::new(self.lanes.to_vec(), self.bits.min(bits), self.run.or(run), width);
        let keeps_rising = self.rising && weaker.span().0 == 0;
        Self { rising: weaker.rising || keeps_rising, ..weaker }
    }

    /// As [`Self::weakened`], for a value that keeps its type.
    pub fn weakened_exactly(&self, bits: u32, run: Option<usize>, width: u32) -> Self {
        let weaker = self.weakened(bits, run, width);
        Self { exact: weaker.exact || self.is_exact_word(width), ..weaker }
    }

    /// Whether it is exact, of 32 bits, and has offsets that stay far inside those.
    pub fn is_exact_word(&self, width: u32) -> bool {
        self.exact && width == 32 && self.is_within(NEAR)
    }

    pub fn map(&self, bits: u32, width: u32, apply: impl Fn(i64) -> i64) -> Self {
        Self::new(self.lanes.iter().map(|&lane| apply(lane)).collect(), bits, self.run, width)
    }

    pub fn zip(&self, other: &Self, bits: u32, width: u32, apply: impl Fn(i64, i64) -> i64) -> Self {
        let lanes = (0..self.lanes.len().max(other.lanes.len())).map(|lane| apply(self.lane(lane), other.lane(lane)));
        Self::new(lanes.collect(), bits, self.run.or(other.run), width)
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    pub fn add(&self, other: &Self, width: u32) -> Self {
        self.zip(other, self.bits.min(other.bits), width, i64::wrapping_add)
    }

    pub fn scale(&self, factor: i64, width: u32) -> Self {
        self.map(self.bits + factor.trailing_zeros(), width, |lane| lane.wrapping_mul(factor))
    }

    /// How many low bits are zero in every lane.
    pub fn zero_bits(&self) -> u32 {
        self.lanes.iter().map(|lane| lane.trailing_zeros()).fold(self.bits, u32::min)
    }

    /// A pattern that describes either, if their offsets agree.
    pub fn meet(&self, other: &Self, width: u32) -> Option<Self> {
        if self == other {
            return Some(self.clone());
        }
        let run = self.run.or(other.run);
        let count = self.lanes.len().max(other.lanes.len());
        let difference = |lane: usize| self.lane(lane).wrapping_sub(other.lane(lane));
        let first = |lane: usize| run.map_or(0, |run| lane / run * run);
        if (0..count).any(|lane| wrap(difference(lane).wrapping_sub(difference(first(lane))), width) != 0) {
            return None;
        }
        let bits = (0..count).map(|lane| difference(lane).trailing_zeros()).fold(self.bits.min(other.bits), u32::min);
        let met = self.zip(other, bits, width, |lane, _| lane);
        let exact = met.exact || self.is_exact_word(width) && other.is_exact_word(width);
        Some(Self { rising: met.rising || self.rising && other.rising, exact, ..met })
    }
}
