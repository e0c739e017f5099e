//! Accesses that are scattered along a row of the tile, but consecutive down its columns, as one side of a transposition
//! is. Four rows then go together, as if they were the fields of a `float4`.

use llvm::{IntPredicate, Value};

use super::memory::Request;
use super::{Values, Widener};

const QUAD: usize = 4;

impl Widener<'_> {
    /// For the parts of an access that seems to be such: the parts of each quad, and whether they do follow each other.
    fn quads(&self, requests: &[Request]) -> Option<(Vec<[usize; QUAD]>, Value)> {
        let (first, columns) = (&requests[0], self.tile.columns);
        let seems_so = self.row_strides.as_ref()?[first.pointer] == Some(first.bytes())
            && self.shapes[first.pointer].pattern.is_some()
            && (first.fields, first.mask, first.access.polled) == (1, None, false)
            && first.bytes() == 4
            && self.moves_slices(&Request { fields: QUAD, ..*first })
            && requests.len().is_multiple_of(QUAD * columns)
            && self.window(first).is_none();
        let tops = (0..requests.len()).filter(|part| (part / columns).is_multiple_of(QUAD));
        let quads: Vec<_> = seems_so.then(|| tops.map(|top| [0, 1, 2, 3].map(|row| top + row * columns)).collect())?;
        let follows = |pair: &[usize]| {
            let [above, below] = [pair[0], pair[1]].map(|part| self.first(first.pointer, part));
            self.b.icmp(IntPredicate::LLVMIntEQ, self.b.offset(above, first.bytes()), below)
        };
        let pairs = quads.iter().flat_map(|quad| quad.windows(2));
        let holds = self.all_of(pairs.map(follows).chain(self.reps[first.pointer].guard));
        Some((quads, holds))
    }

    pub(super) fn load_columns(&self, requests: &[Request]) -> Option<Values> {
        let (quads, holds) = self.quads(requests)?;
        let by_quads = || {
            let mut loaded: Vec<(usize, Value)> = Vec::new();
            for quad in quads {
                let request = Request { fields: QUAD, ..requests[quad[0]] };
                loaded.extend(quad.into_iter().zip(self.gather_from(&request, &self.pattern_addresses(&request))));
            }
            loaded.sort_by_key(|&(part, _)| part);
            loaded.into_iter().map(|(_, vector)| vector).collect()
        };
        Some(self.either(holds, by_quads, || requests.iter().flat_map(|request| self.gather(request, true)).collect()))
    }

    /// Returns whether the access was such.
    pub(super) fn store_columns(&self, requests: &[Request], values: &[Values]) -> bool {
        let Some((quads, holds)) = self.quads(requests) else { return false };
        let by_quads = || {
            for quad in quads {
                let request = Request { fields: QUAD, ..requests[quad[0]] };
                self.scatter_to(&request, &self.pattern_addresses(&request), &quad.map(|part| values[part][0]));
            }
            Values::new()
        };
        self.either(holds, by_quads, || self.scatter_rarely(requests, values));
        true
    }
}
