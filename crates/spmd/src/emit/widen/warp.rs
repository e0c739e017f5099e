//! Operations across a warp, which is the whole tile wherever they occur.

use llvm::{Type, Value};
use smallvec::smallvec;

use super::memory::concatenate;
use super::{Mask, Values, Widener};
use crate::ir::Id;
use crate::limits::WARP;

impl Widener<'_> {
    pub(super) fn ballot(&mut self, id: Id, mask: &Mask) {
        self.reps[id].bases = smallvec![self.tile_bits(&self.narrowed(mask, self.func[id].args[0], true))];
    }

    /// See [`call_for_warp`](crate::call_for_warp). Returns the vectors of each result.
    pub(super) fn call_for_warp(&self, id: Id, results: usize) -> Vec<Values> {
        let (b, ty, table) = (self.b, self.vector_type(Type::int(32)), self.frame.warp_table(self.b));
        let (function, words) = (self.func[id].args[1], &self.func[id].args[2..]);
        let place = |row: usize, part: usize| b.offset(table, 4 * (row * WARP + part * self.tile.lanes % WARP) as i64);
        for (row, &word) in words.iter().enumerate() {
            (0..self.tile.parts()).for_each(|part| _ = b.store_aligned(self.vector(word, part), place(row, part), 4));
        }
        b.call_pointer(Type::function(Type::void(), &[table.ty()]), self.scalar(function), &[table]);
        let read = |row| (0..self.tile.parts()).map(|part| b.load_aligned(ty, place(row, part), 4)).collect();
        (words.len()..words.len() + results).map(read).collect()
    }

    pub(super) fn shuffle(&mut self, id: Id) {
        let (b, word) = (self.b, Type::int(32));
        let [value, lane] = [0, 1].map(|position| self.func[id].args[position]);
        let values = self.input(value);
        if self.shapes[value].is_uniform() {
            self.reps[id].bases = values;
            return;
        }
        let in_warp = |lanes: Value| b.and(lanes, lanes.ty().const_int(WARP as i64 - 1));
        if self.shapes[lane].is_uniform() {
            self.reps[id].bases = smallvec![self.element(self.spill(0, &values), word, in_warp(self.scalar(lane)))];
            return;
        }
        let lanes: Vec<Value> = (0..self.tile.parts()).map(|part| in_warp(self.vector(lane, part))).collect();
        let places = 0..self.tile.lanes as u32;
        self.reps[id].vectors = if lanes.iter().all(|lanes| lanes.is_constant()) {
            let all = concatenate(b, values.to_vec());
            let picks =
                |lanes: Value| places.clone().map(move |place| Some(lanes.const_member(place)?.as_int()? as u32));
            lanes.into_iter().map(|lanes| b.shuffle(all, all.ty().poison(), picks(lanes))).collect()
        } else if self.machine.permutes {
            // Permute every source vector, and keep the one that each lane's high bits name.
            let permute = |source: Value, lanes: Value| {
                let lanes = b.and(lanes, lanes.ty().const_int(self.tile.lanes as i64 - 1));
                let one = |vector, place| {
                    b.insert_lane(vector, b.extract_element(source, b.extract_lane(lanes, place)), place)
                };
                places.clone().fold(source.ty().poison(), one)
            };
            let pick = |lanes: Value| {
                let permuted = values.iter().map(|&source| permute(source, lanes));
                let later = |(index, _): &(usize, Value)| lanes.ty().const_int((index * self.tile.lanes) as i64);
                let keep = |so_far: (usize, Value), next: (usize, Value)| {
                    (next.0, b.select(b.icmp(llvm::IntPredicate::LLVMIntSLT, lanes, later(&next)), so_far.1, next.1))
                };
                permuted.enumerate().reduce(keep).expect("a tile has a part").1
            };
            lanes.into_iter().map(pick).collect()
        } else {
            let buffer = self.spill(0, &values);
            let pick = |lanes: Value| {
                let one = |vector, place| {
                    b.insert_lane(vector, self.element(buffer, word, b.extract_lane(lanes, place)), place)
                };
                places.clone().fold(lanes.ty().poison(), one)
            };
            lanes.into_iter().map(pick).collect()
        };
    }
}
