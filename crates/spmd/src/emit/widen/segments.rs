//! Accesses whose lanes lie in a few runs that are far apart, as in a stage of a transform or a tile with short rows.
//!
//! Each run, a *segment*, is one access. Together they are the vector's items in the order of memory.

use llvm::Value;

use super::memory::{Request, concatenate};
use super::{Values, Widener};

impl Widener<'_> {
    /// The lanes in each of a part's segments, if none is inactive and each has several.
    pub(super) fn segment_lanes(&self, request: &Request) -> Option<usize> {
        let pattern = self.shapes[request.pointer].pattern.as_ref()?;
        let (lanes, stride) = (self.lanes_of(request.part), request.bytes() * request.fields as i64);
        let follows = |&lane: &usize| pattern.offset(lane).wrapping_sub(pattern.offset(lane - 1)) == stride;
        let starts = lanes.clone().skip(1).filter(|lane| !follows(lane)).map(|lane| lane - lanes.start);
        let length = 1 << starts.fold(lanes.len(), |all, start| all | start).trailing_zeros();
        let is_plain = request.mask.is_none() && !request.access.polled && request.is_regular() && request.bytes() <= 8;
        (is_plain && length > 1 && request.fields <= 2).then_some(length)
    }

    pub(super) fn load_segments(&self, request: &Request, length: usize) -> Values {
        let (b, fields) = (self.b, request.fields as u32);
        let ty = request.ty.vector(length as u32 * fields);
        let starts = self.pattern_addresses(request).into_iter().step_by(length);
        let all =
            concatenate(b, starts.map(|start| self.marked(b.load_aligned(ty, start, 1), request.access)).collect());
        let lanes = 0..self.tile.lanes as u32;
        let field =
            |field: u32| b.shuffle(all, all.ty().poison(), lanes.clone().map(|lane| Some(lane * fields + field)));
        (0..fields).map(field).collect()
    }

    pub(super) fn store_segments(&self, request: &Request, length: usize, values: &[Value]) {
        let (b, all) = (self.b, concatenate(self.b, values.into()));
        let pick = |place: usize| Some((place % request.fields * self.tile.lanes + place / request.fields) as u32);
        for (lane, start) in self.pattern_addresses(request).into_iter().enumerate().step_by(length) {
            let places = lane * request.fields..(lane + length) * request.fields;
            self.marked(b.store_aligned(b.shuffle(all, all.ty().poison(), places.map(pick)), start, 1), request.access);
        }
    }
}
