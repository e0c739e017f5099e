//! Stores of a constant to scattered places, or to one place for the whole grid, as in `seen[key] = 1` and `*changed = true`.
//!
//! It is mostly there already. So hot code looks first, and cores that only read a line do not take it from each other.

use llvm::IntPredicate::LLVMIntNE;
use llvm::Value;

use super::division::splat_value;
use super::memory::{Request, is_owned};
use super::{Values, Widener};
use crate::ir::{Access, Id};

impl Widener<'_> {
    fn is_flag(&self, access: Access, value: Value) -> bool {
        // Padding is stored as a constant too, but an undefined one, on which no branch may hang.
        let is_number = value.is_constant() && value.as_int().or_else(|| splat_value(value)).is_some();
        self.options.hot && !is_owned(access) && !access.polled && is_number
    }

    /// Where to store a scalar that is meant for `address`, the value of `pointer`: to the dummy if it is a flag that is set.
    pub(super) fn unless_set(&self, pointer: Id, access: Access, value: Value, address: Value) -> Value {
        let is_fixed =
            self.shapes[pointer].is_uniform() && self.func.without_offset(pointer).0 == self.func.root(pointer);
        if !is_fixed || !self.is_flag(access, value) {
            return address;
        }
        let differs = self.b.icmp(LLVMIntNE, self.b.load_aligned(value.ty(), address, 1), value);
        self.b.select(differs, address, self.frame.dummy)
    }

    /// Returns false, having done nothing, unless the values are flags. Where only some lanes store, the kernel has mostly
    /// looked already, and to wait for a second read costs a search of a graph a fifth of its speed.
    pub(super) fn scatter_flags(&self, request: &Request, values: &[Value]) -> bool {
        let &[flags] = values else { return false };
        if !self.is_flag(request.access, flags)
            || request.mask.is_some()
            || self.shapes[request.pointer].pattern.is_some()
        {
            return false;
        }
        let unset = self.mask_from(self.b.icmp(LLVMIntNE, self.gather_lanes(request, false)[0], flags));
        self.either(self.b.not(self.any([unset])), Values::new, || {
            self.scatter_lanes(&Request { mask: Some(unset), ..*request }, values);
            Values::new()
        });
        true
    }
}
