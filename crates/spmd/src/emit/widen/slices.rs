//! Items of several words or longs. Each lane's fields move in slices of 16 bytes, and a transposition within each 16 bytes
//! of a register turns slices into fields, or back. LLVM's own answer to the whole permutation is several times as long.

use llvm::{Builder, Type, Value};

use super::memory::{Request, concatenate};
use super::{Values, Widener};

/// The fields in a slice, and the first of each slice. The last slice overlaps the one before, so as to end with the item.
fn slices(request: &Request) -> (usize, impl Iterator<Item = usize>) {
    let (length, fields) = (16 / request.bytes() as usize, request.fields);
    (length, (0..fields).step_by(length).map(move |first| first.min(fields.saturating_sub(length))))
}

impl Widener<'_> {
    pub(super) fn moves_slices(&self, request: &Request) -> bool {
        matches!((request.bytes(), request.fields), (4, 4..) | (8, 3..)) && self.tile.lanes >= 4
    }

    /// Whether a vector's items follow each other, and a permute of two registers can halve or merge their fields.
    pub(super) fn deals_registers(&self, request: &Request) -> bool {
        let stride = request.bytes() * request.fields as i64;
        let is_packed = self.shapes[request.pointer].pattern.as_ref().is_some_and(|it| self.steps_by(it, stride));
        let fills_register = request.bytes() * self.tile.lanes as i64 >= self.machine.vector_bytes.into();
        self.machine.permutes_pairs && fills_register && request.fields.is_power_of_two() && is_packed
    }

    /// This also takes items of three words.
    pub(super) fn load_slices(&self, request: &Request, addresses: &[Value]) -> Values {
        let (b, (length, firsts), mut fields) = (self.b, slices(request), Values::new());
        for first in firsts {
            let count = length.min(request.fields) as u32;
            let slice =
                |&address: &Value| self.load_fields(request, b.offset(address, first as i64 * request.bytes()), count);
            let row = |row: usize| concatenate(b, addresses[row..].iter().step_by(length).map(slice).collect());
            fields.truncate(first);
            fields.extend(transposed(b, &(0..length).map(row).collect::<Values>()));
        }
        fields.truncate(request.fields);
        fields
    }

    /// Items of two words, of which a slice holds two.
    pub(super) fn load_pairs(&self, request: &Request, addresses: &[Value]) -> Values {
        let (b, lanes) = (self.b, addresses.len() as u32);
        let half = |first: usize| {
            let places = addresses.chunks(4).flat_map(|four| &four[first..first + 2]).zip(0..);
            let insert =
                |pairs, (&address, lane)| b.insert_lane(pairs, b.load_aligned(Type::double(), address, 1), lane);
            b.reinterpret(places.fold(Type::double().vector(lanes / 2).poison(), insert), self.vector_type(request.ty))
        };
        let [early, late] = [0, 2].map(half);
        let pick = |field: u32, lane: u32| Some(lane / 4 * 4 + lane % 2 * 2 + field + lane / 2 % 2 * lanes);
        (0..2).map(|field| b.shuffle(early, late, (0..lanes).map(|lane| pick(field, lane)))).collect()
    }

    pub(super) fn store_slices(&self, request: &Request, addresses: &[Value], fields: &[Value]) {
        let (b, (length, firsts)) = (self.b, slices(request));
        let slices: Vec<_> = firsts.map(|first| (first, transposed(b, &fields[first..first + length]))).collect();
        for (lane, &address) in addresses.iter().enumerate() {
            for (first, rows) in &slices {
                let (row, start) = (rows[lane % length], lane / length * length);
                let slice = b.shuffle(row, row.ty().poison(), (start..start + length).map(|place| Some(place as u32)));
                b.store_aligned(slice, b.offset(address, *first as i64 * request.bytes()), 1);
            }
        }
    }
}

/// Vectors in the order of memory as fields, by dealing out the even and the odd lanes of each pair, again and again.
pub fn dealt(b: &Builder, vectors: Values) -> Values {
    let lanes = vectors[0].ty().lanes().unwrap_or(1);
    (0..vectors.len().ilog2()).fold(vectors, |vectors, _| {
        let half =
            |odd| vectors.chunks(2).map(move |it| b.shuffle(it[0], it[1], (0..lanes).map(|lane| Some(2 * lane + odd))));
        half(0).chain(half(1)).collect()
    })
}

/// The reverse of [`dealt`].
pub fn riffled(b: &Builder, fields: Values) -> Values {
    let lanes = fields[0].ty().lanes().unwrap_or(1);
    (0..fields.len().ilog2()).fold(fields, |vectors, _| {
        let (even, odd) = vectors.split_at(vectors.len() / 2);
        let merge = |x, y, first| b.shuffle(x, y, (0..lanes).map(|lane| Some(first + lane / 2 + lane % 2 * lanes)));
        even.iter().zip(odd).flat_map(|(&x, &y)| [0, lanes / 2].map(|first| merge(x, y, first))).collect()
    })
}

/// Transposes each square block of two or four vectors, with shuffles that are an instruction each.
fn transposed(b: &Builder, rows: &[Value]) -> Values {
    let (lanes, side) = (rows[0].ty().lanes().unwrap_or(1), rows.len() as u32);
    let mix = |first: Value, second: Value, picks: &[u32]| {
        let pick = |lane: u32| picks[(lane % side) as usize];
        b.shuffle(
            first,
            second,
            (0..lanes).map(|lane| Some(lane / side * side + pick(lane) % side + pick(lane) / side * lanes)),
        )
    };
    let &[r0, r1, r2, r3] = rows else { return [[0, 2], [1, 3]].iter().map(|it| mix(rows[0], rows[1], it)).collect() };
    let (low, high) = (&[0, 4, 1, 5], &[2, 6, 3, 7]);
    let [t0, t1, t2, t3] = [mix(r0, r1, low), mix(r2, r3, low), mix(r0, r1, high), mix(r2, r3, high)];
    let (low, high) = (&[0, 1, 4, 5], &[2, 3, 6, 7]);
    [mix(t0, t1, low), mix(t0, t1, high), mix(t2, t3, low), mix(t2, t3, high)].into()
}
