//! Atomic additions to consecutive elements, as gradients and split sums have. One exchange of 16 bytes does several.
//!
//! An exchange must be aligned, so it may cover elements that are no lane's. It leaves those as they are.

use std::ops::Range;

use llvm::AtomicOp::{LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpFAdd};
use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm::{Opcode, Type, Value};

use super::{Mask, Values, Widener};
use crate::emit::tiles::count;
use crate::ir::{Id, Op, Space};

const SLICE_BYTES: i64 = 16;

impl Widener<'_> {
    /// The size of an atomic's elements, if it is such an addition.
    pub(super) fn adds_to_a_run(&self, id: Id) -> Option<i64> {
        let inst = &self.func[id];
        let Op::Atomic(LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpFAdd, access) = inst.op else { return None };
        let bytes = i64::from(inst.ty.scalar_bits().filter(|bits| matches!(bits, 32 | 64))? / 8);
        let pattern = self.shapes[inst.args[0]].pattern.as_ref()?;
        let is_possible = self.machine.exchanges_slices && self.tile.lanes >= 4 && self.uses[id] == 0;
        (is_possible && access.space != Space::Owned && self.steps_by(pattern, bytes)).then_some(bytes)
    }

    /// `by_lane` does the same slowly, where a guard fails or the elements are not aligned.
    pub(super) fn add_to_run(&self, id: Id, bytes: i64, mask: &Mask, by_lane: impl FnOnce()) {
        let (b, long, pointer) = (self.b, Type::int(64), self.func[id].args[0]);
        let low_bits =
            |part: usize, below: i64| b.and(b.reinterpret(self.first(pointer, part), long), long.const_int(below - 1));
        let are_aligned = (0..self.tile.parts()).map(|part| b.icmp(LLVMIntEQ, low_bits(part, bytes), long.zero()));
        let pattern = self.pattern(pointer);
        let is_one_run =
            pattern.run.is_none() && (0..self.tile.row_length()).all(|it| pattern.offset(it) == it as i64 * bytes);
        let together = if is_one_run { self.tile.columns } else { 1 };
        let by_slice = || {
            for part in (0..self.tile.parts()).step_by(together) {
                self.add_parts(id, bytes, mask, part..part + together, low_bits(part, SLICE_BYTES));
            }
            Values::new()
        };
        self.either(self.all_of(are_aligned.chain(self.reps[pointer].guard)), by_slice, || {
            by_lane();
            Values::new()
        });
    }

    /// `skew` is how far into a slice the first of the parts begins.
    fn add_parts(&self, id: Id, bytes: i64, mask: &Mask, parts: Range<usize>, skew: Value) {
        let (b, inst, long) = (self.b, &self.func[id], Type::int(64));
        let (flag, length) = (Type::int(8 * bytes as u32), bytes * (self.tile.lanes * parts.len()) as i64);
        let [terms, flags] = [inst.ty, flag].map(|ty| ty.vector((SLICE_BYTES / bytes) as u32));
        let at = |base: Value, offset: Value| b.index(Type::int(8), base, offset);
        // Both are laid out as the memory is, with flags of zero before and after.
        let [term_buffer, flag_buffer] = [0, 1].map(|index| self.frame.buffer(b, index));
        [0, length].into_iter().for_each(|offset| _ = b.store_aligned(flags.zero(), b.offset(flag_buffer, offset), 1));
        for (part, offset) in parts.clone().zip((0..).step_by(bytes as usize * self.tile.lanes)) {
            let active = b.resize(self.part_mask(mask, part), self.vector_type(flag), true);
            b.store_aligned(active, b.offset(at(flag_buffer, skew), offset), 1);
            b.store_aligned(self.vector(inst.args[1], part), b.offset(at(term_buffer, skew), offset), 1);
        }

        let (start, whole) = (at(self.first(inst.args[0], parts.start), b.sub(long.zero(), skew)), Type::int(128));
        count(b, long.zero(), b.add(skew, long.const_int(length)), SLICE_BYTES as usize, |offset| {
            let [top, done] = [(); 2].map(|()| b.new_block());
            let active = b.load_aligned(flags, at(flag_buffer, offset), 1);
            let (address, is_active) = (at(start, offset), b.icmp(LLVMIntNE, active, flags.zero()));
            let bits = b.reinterpret(is_active, Type::int((SLICE_BYTES / bytes) as u32));
            b.branch(b.icmp(LLVMIntNE, bits, bits.ty().zero()), top, done);
            b.move_to(top);
            // Or the line would come from another core twice: to be read, and to be written.
            self.prefetch(address, true);
            let old = b.load_aligned(terms, address, SLICE_BYTES as u32);
            old.set_volatile(true);
            let add = if inst.ty.is_float() { Opcode::LLVMFAdd } else { Opcode::LLVMAdd };
            let new = b.select(is_active, b.binary(add, old, b.load_aligned(terms, at(term_buffer, offset), 1)), old);
            let [old, new] = [old, new].map(|it| b.reinterpret(it, whole));
            b.branch_likely(b.extract_value(b.compare_exchange(address, old, new), 1), done, top);
            b.move_to(done);
        });
    }
}
