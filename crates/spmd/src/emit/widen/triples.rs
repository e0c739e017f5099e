//! Items of three bytes, as the pixels of most colour images are. Each travels as a word, which takes one shuffle for a
//! vector where its three fields would take a dozen.

use llvm::{Type, Value};

use super::memory::concatenate;
use super::{Values, Widener};

/// The bytes within which one instruction shuffles freely.
const PIECE: u32 = 16;

impl Widener<'_> {
    /// The three low bytes of each word.
    pub(super) fn triples_of(&self, words: Value) -> Values {
        self.low_fields(words, 8, 3).collect()
    }

    /// Reads a vector of consecutive items, of which there are at least eight.
    pub(super) fn load_triples(&self, address: Value) -> Values {
        let (b, lanes) = (self.b, self.tile.lanes as u32);
        // Each four items are a piece, and the last piece ends with the last item.
        let start = |quad: u32| (12 * quad).min(3 * lanes - PIECE);
        let piece = |quad: u32| b.load_aligned(Type::int(8).vector(PIECE), b.offset(address, start(quad).into()), 1);
        let all = concatenate(b, (0..lanes / 4).map(piece).collect());
        let pick = |lane: u32, byte: u32| lane / 4 * PIECE + 3 * lane + byte - start(lane / 4);
        let picks =
            (0..4 * lanes).map(|place| Some(if place % 4 < 3 { pick(place / 4, place % 4) } else { 4 * lanes }));
        self.triples_of(b.reinterpret(b.shuffle(all, all.ty().zero(), picks), self.vector_type(Type::int(32))))
    }

    pub(super) fn store_triples(&self, address: Value, fields: &[Value]) {
        let (b, lanes, word) = (self.b, self.tile.lanes as u32, self.vector_type(Type::int(32)));
        let placed = |(field, index): (&Value, i64)| b.shl(b.resize(*field, word, false), word.const_int(8 * index));
        let words = fields.iter().zip(0..).map(placed).fold(word.zero(), |all, field| b.or(field, all));
        let bytes = b.reinterpret(words, Type::int(8).vector(4 * lanes));
        let picks = (0..3 * lanes).map(|place| Some(place / 3 * 4 + place % 3));
        b.store_aligned(b.shuffle(bytes, bytes.ty().poison(), picks), address, 1);
    }
}
