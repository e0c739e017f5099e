//! Short private arrays, at indices that differ from item to item.
//!
//! Such an array is [interleaved](crate::passes::private), so each element is a vector. A load chooses among them all by
//! the bits of its index, and a store blends its value into each.

use llvm::IntPredicate::LLVMIntEQ;
use llvm::Opcode::LLVMMul;
use llvm::Value;

use super::Widener;
use super::memory::Request;
use crate::ir::Op;
use crate::tuning::CHOSEN_ELEMENTS;

struct Array {
    /// Where each element of a part's items lies.
    elements: Vec<Value>,
    /// Each item's index, times the size of an element.
    offsets: Value,
}

impl Widener<'_> {
    fn short_array(&self, request: &Request, stores: bool) -> Option<Array> {
        let (func, length) = (self.func, request.access.private_length);
        let longest = CHOSEN_ELEMENTS[usize::from(!self.machine.mask_registers)] >> u8::from(stores);
        let registers = (request.bytes() * self.tile.lanes as i64 / i64::from(self.machine.vector_bytes)).max(1);
        let is_short = length > 0 && i64::from(length) * registers <= longest.into() && self.tile.lanes >= 8;
        let (Op::Index { scale: 1, .. }, &[own, spread]) = (&func[request.pointer].op, &func[request.pointer].args[..])
        else {
            return None;
        };
        let (Op::Binary(LLVMMul, _), &[offset, items]) = (&func[spread].op, &func[spread].args[..]) else {
            return None;
        };
        let is_interleaved = self.shapes[own].certain().is_some_and(|it| self.steps_by(it, request.bytes()));
        let is_plain = self.options.hot && (request.fields, request.displacement) == (1, 0) && !request.ty.is_pointer();
        let pitch = func.as_int(items).filter(|_| is_short && is_interleaved && is_plain)? * request.bytes();
        let first = self.first(own, request.part);
        let elements = (0..length.into()).map(|index: i64| self.b.offset(first, index * pitch)).collect();
        Some(Array { elements, offsets: self.b.freeze(self.vector(offset, request.part)) })
    }

    /// A part's values, if it is such a load.
    pub(super) fn choose_element(&self, request: &Request) -> Option<Value> {
        let (b, Array { elements, offsets }) = (self.b, self.short_array(request, false)?);
        let load = |address| b.load_aligned(self.vector_type(request.ty), address, 1);
        let (mut choices, mut bit): (Vec<Value>, _) = (elements.into_iter().map(load).collect(), request.bytes());
        while choices.len() > 1 {
            let is_even = b.icmp(LLVMIntEQ, b.and(offsets, offsets.ty().const_int(bit)), offsets.ty().zero());
            choices = choices.chunks(2).map(|pair| b.select(is_even, pair[0], pair[pair.len() - 1])).collect();
            bit *= 2;
        }
        choices.pop()
    }

    /// Returns whether it was such a store.
    pub(super) fn blend_into_elements(&self, request: &Request, value: Value) -> bool {
        let Some(Array { elements, offsets }) = self.short_array(request, true) else { return false };
        let (b, ty) = (self.b, offsets.ty());
        let offsets = self.blend(request.mask, offsets, ty.const_int(-1));
        for (address, index) in elements.into_iter().zip(0..) {
            let written = self.mask_from(b.icmp(LLVMIntEQ, offsets, ty.const_int(index * request.bytes())));
            b.store_aligned(self.merge(written, value, b.load_aligned(value.ty(), address, 1)), address, 1);
        }
        true
    }
}
