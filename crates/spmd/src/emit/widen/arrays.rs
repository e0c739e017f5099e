//! Short private arrays, at indices that differ from item to item.
//!
//! Such an array is [interleaved](crate::passes::private), so each element is a vector. A load chooses among them all by
//! the bits of its index, and a store blends its value into each. If the index can have only a few values, as for a row of a small
//! matrix, those elements alone take part, and the array may be longer.

use llvm::IntPredicate::LLVMIntEQ;
use llvm::Opcode::LLVMMul;
use llvm::Value;

use super::Widener;
use super::memory::Request;
use crate::analysis::values::possible_values;
use crate::ir::Op;
use crate::tuning::CHOSEN_ELEMENTS;

struct Array {
    /// Each element that may be meant: its offset, and where it lies for a part's items.
    elements: Vec<(i64, Value)>,
    is_whole: bool,
    /// Each item's index, times the size of an element.
    offsets: Value,
}

impl Widener<'_> {
    fn short_array(&self, request: &Request, stores: bool) -> Option<Array> {
        let (func, length, bytes) = (self.func, i64::from(request.access.private_length), request.bytes());
        let (Op::Index { scale: 1, .. }, &[own, spread]) = (&func[request.pointer].op, &func[request.pointer].args[..])
        else {
            return None;
        };
        let (Op::Binary(LLVMMul, _), &[offset, items]) = (&func[spread].op, &func[spread].args[..]) else {
            return None;
        };
        let is_interleaved = self.shapes[own].certain().is_some_and(|it| self.steps_by(it, bytes));
        let is_plain = self.options.hot && (request.fields, request.displacement) == (1, 0) && !request.ty.is_pointer();
        let items = func.as_int(items).filter(|_| length > 0 && self.tile.lanes >= 8 && is_interleaved && is_plain)?;

        let registers = (bytes * self.tile.lanes as i64 / i64::from(self.machine.vector_bytes)).max(1);
        let longest = i64::from(CHOSEN_ELEMENTS[usize::from(!self.machine.mask_registers)]) / registers;
        let is_element = |offset: &i64| offset % bytes == 0 && (0..length).contains(&(offset / bytes));
        let few = possible_values(func, offset, longest as usize / 2).map(|all| all.into_iter().filter(is_element));
        // A load takes a test for each of those, but for a whole array only one for each bit.
        let most = if stores { length } else { (length + 1) / 2 };
        let few = few.map(Vec::from_iter).filter(|few| (1..=most).contains(&(few.len() as i64)));
        let (is_whole, first) = (few.is_none(), self.first(own, request.part));
        let all = || (length <= longest >> u8::from(stores)).then(|| (0..length).map(|index| index * bytes).collect());
        let elements = few.or_else(all)?.into_iter().map(|at| (at, self.b.offset(first, at * items))).collect();
        Some(Array { elements, is_whole, offsets: self.b.freeze(self.vector(offset, request.part)) })
    }

    /// A part's values, if it is such a load.
    pub(super) fn choose_element(&self, request: &Request) -> Option<Value> {
        let (b, Array { elements, is_whole, offsets }) = (self.b, self.short_array(request, false)?);
        let load = |&(_, address): &(i64, Value)| b.load_aligned(self.vector_type(request.ty), address, 1);
        if !is_whole {
            let is_meant = |offset: i64| b.icmp(LLVMIntEQ, offsets, offsets.ty().const_int(offset));
            return Some(
                elements[1..].iter().fold(load(&elements[0]), |rest, it| b.select(is_meant(it.0), load(it), rest)),
            );
        }
        let (mut choices, mut bit): (Vec<Value>, _) = (elements.iter().map(load).collect(), request.bytes());
        while choices.len() > 1 {
            let is_even = b.icmp(LLVMIntEQ, b.and(offsets, offsets.ty().const_int(bit)), offsets.ty().zero());
            choices = choices.chunks(2).map(|pair| b.select(is_even, pair[0], pair[pair.len() - 1])).collect();
            bit *= 2;
        }
        choices.pop()
    }

    /// Returns whether it was such a store.
    pub(super) fn blend_into_elements(&self, request: &Request, value: Value) -> bool {
        let Some(Array { elements, offsets, .. }) = self.short_array(request, true) else { return false };
        let (b, ty) = (self.b, offsets.ty());
        let offsets = self.blend(request.mask, offsets, ty.const_int(-1));
        for (offset, address) in elements {
            let written = self.mask_from(b.icmp(LLVMIntEQ, offsets, ty.const_int(offset)));
            b.store_aligned(self.merge(written, value, b.load_aligned(value.ty(), address, 1)), address, 1);
        }
        true
    }
}
