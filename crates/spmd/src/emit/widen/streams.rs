//! Stores of whole vectors, which may pass the caches.
//!
//! Part of a line that passes them costs far more than a whole one. Only a race can tell whether the rest follows soon enough, so
//! untuned code streams only where a row of its tile is whole lines.

use llvm::{IntPredicate, Type, Value};

use super::{Values, Widener};
use crate::ir::Access;
use crate::tuning::CACHE_LINE_BYTES;

/// Where a vector lies in what one part of the tile stores, in bytes.
#[derive(Clone, Copy)]
pub struct Piece {
    pub part: usize,
    pub start: i64,
    /// Of all that the part stores.
    pub length: i64,
}

impl Widener<'_> {
    pub(super) fn store_whole(&self, access: Access, vector: Value, address: Value, piece: Piece) {
        let (b, long, ty) = (self.b, Type::int(64), vector.ty());
        let bytes = i64::from(ty.lanes().unwrap_or(1) * ty.scalar().scalar_bits().unwrap_or(64).div_ceil(8));
        let Some((unit, offset)) = self.streaming_place(piece, bytes).filter(|_| access.may_stream) else {
            return self.marked(b.store_aligned(vector, address, 1), access).set_volatile(access.polled);
        };
        // No address is as low as an offset.
        let telling_bits = b.select(self.frame.streams, long.const_int(unit - 1), long.const_int(-1));
        let found = b.and(b.reinterpret(address, long), telling_bits);
        let past = || {
            b.store_aligned(vector, address, bytes as u32).set_metadata("nontemporal", &[Type::int(32).const_int(1)]);
            Values::new()
        };
        self.either(b.icmp(IntPredicate::LLVMIntEQ, found, long.const_int(offset)), past, || {
            b.store_aligned(vector, address, 1);
            Values::new()
        });
    }

    /// A power of two, and what a vector's address must leave when it is divided by that.
    fn streaming_place(&self, Piece { part, start, length }: Piece, bytes: i64) -> Option<(i64, i64)> {
        if self.options.streams {
            return Some((bytes, 0));
        }
        let (columns, unit) = (self.tile.columns as i64, CACHE_LINE_BYTES.max(bytes));
        let place = part as i64 % columns * length + start;
        (columns * length % unit == 0 && unit % bytes == 0 && place % bytes == 0).then_some((unit, place % unit))
    }
}
