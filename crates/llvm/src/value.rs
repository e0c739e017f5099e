//! What all values have, and global variables.

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMGetMetadataKind, LLVMMetadataKind};
use llvm_sys::prelude::LLVMValueRef;

use crate::{Linkage, Type, ValueKind, Visibility, borrowed_text, context, list, owned_text};

unsafe extern "C" {
    fn lanewise_expand_constant_users(constant: LLVMValueRef);
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) LLVMValueRef);

impl Value {
    pub(crate) fn present(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    pub fn kind(self) -> ValueKind {
        ffi!(LLVMGetValueKind(self.0))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        borrowed_text(ffi!(LLVMGetValueName2(self.0, &mut length)), length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn is_variable(self) -> bool {
        self.kind() == ValueKind::LLVMGlobalVariableValueKind
    }

    /// Only instructions, constants and metadata nodes have any.
    pub fn operand_count(self) -> u32 {
        let has_operands = !ffi!(LLVMIsAUser(self.0)).is_null() || !ffi!(LLVMIsAMDNode(self.0)).is_null();
        if has_operands { ffi!(LLVMGetNumOperands(self.0)) as u32 } else { 0 }
    }

    /// Panics if there is no such operand, or if it is a gap in a metadata node.
    #[track_caller]
    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count(), "`{self:?}` has no operand {index}");
        let operand = Self::present(ffi!(LLVMGetOperand(self.0, index)));
        operand.unwrap_or_else(|| panic!("operand {index} of `{self:?}` is null"))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    #[track_caller]
    pub fn set_operand(self, index: u32, value: Value) {
        assert!(self.opcode().is_some() && index < self.operand_count(), "operand {index} of `{self:?}` cannot be set");
        ffi!(LLVMSetOperand(self.0, index, value.0));
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse, |used| Self(ffi!(LLVMGetUser(used))))
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_uses(self, with: Value) {
        ffi!(LLVMReplaceAllUsesWith(self.0, with.0));
    }

    /// Turns the constant expressions and aggregates through which functions use this constant into instructions.
    pub fn expand_constant_users(self) {
        ffi!(lanewise_expand_constant_users(self.0));
    }

    /// Of a global, an alloca or a memory access.
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        ffi!(LLVMSetAlignment(self.0, bytes));
    }

    /// The node of this kind on an instruction or a global. Its members are its operands.
    pub fn metadata(self, kind: &str) -> Option<Value> {
        let kind = metadata_kind(kind);
        if self.opcode().is_some() {
            return Self::present(ffi!(LLVMGetMetadata(self.0, kind)));
        }
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
        let found = (0..count as u32).find(|&index| ffi!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind).map(
            |index| Self(ffi!(LLVMMetadataAsValue(context(), LLVMValueMetadataEntriesGetMetadata(entries, index)))),
        );
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        found
    }

    /// A node of these constants, strings and nodes.
    pub fn metadata_node(members: &[Value]) -> Value {
        let mut members: Vec<_> = members.iter().map(|member| ffi!(LLVMValueAsMetadata(member.0))).collect();
        let node = ffi!(LLVMMDNodeInContext2(context(), members.as_mut_ptr(), members.len()));
        Self(ffi!(LLVMMetadataAsValue(context(), node)))
    }

    /// Puts a [node](Self::metadata_node) on an instruction.
    pub fn set_metadata(self, kind: &str, members: &[Value]) {
        ffi!(LLVMSetMetadata(self.0, metadata_kind(kind), Self::metadata_node(members).0));
    }

    pub fn remove_metadata(self, kind: &str) {
        ffi!(LLVMSetMetadata(self.0, metadata_kind(kind), std::ptr::null_mut()));
    }

    /// Gives the loop that this branch closes a property, such as `llvm.loop.unroll.full`.
    pub fn set_loop_property(self, name: &str) {
        let mut name = ffi!(LLVMValueAsMetadata(Self::metadata_string(name).0));
        // A loop's node starts with itself.
        let itself = ffi!(llvm_sys::debuginfo::LLVMTemporaryMDNode(context(), std::ptr::null_mut(), 0));
        let mut members = [itself, ffi!(LLVMMDNodeInContext2(context(), &mut name, 1))];
        let node = ffi!(LLVMMDNodeInContext2(context(), members.as_mut_ptr(), members.len()));
        ffi!(llvm_sys::debuginfo::LLVMMetadataReplaceAllUsesWith(itself, node));
        ffi!(LLVMSetMetadata(self.0, metadata_kind("llvm.loop"), LLVMMetadataAsValue(context(), node)));
    }

    pub fn metadata_string(text: &str) -> Value {
        Self(ffi!(LLVMMetadataAsValue(context(), LLVMMDStringInContext2(context(), text.as_ptr().cast(), text.len()))))
    }

    pub fn as_metadata_string(self) -> Option<String> {
        let is_string = self.kind() == ValueKind::LLVMMetadataAsValueValueKind
            && matches!(
                ffi!(LLVMGetMetadataKind(LLVMValueAsMetadata(self.0))),
                LLVMMetadataKind::LLVMMDStringMetadataKind
            );
        let mut length = 0;
        is_string.then(|| borrowed_text(ffi!(LLVMGetMDString(self.0, &mut length)), length as usize))
    }
}

pub(crate) fn metadata_kind(name: &str) -> u32 {
    ffi!(LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32))
}

/// Global variables and functions.
impl Value {
    /// The type of what the global holds.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    pub fn set_visibility(self, visibility: Visibility) {
        ffi!(LLVMSetVisibility(self.0, visibility));
    }

    /// Hides a definition from other modules, so that it goes when nothing uses it.
    pub fn internalise(self) {
        self.set_visibility(Visibility::LLVMDefaultVisibility);
        self.set_linkage(Linkage::LLVMInternalLinkage);
        ffi!(llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    pub fn initialiser(self) -> Option<Value> {
        Self::present(ffi!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initialiser(self, value: Value) {
        ffi!(LLVMSetInitializer(self.0, value.0));
    }

    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.0, read_only.into()));
    }

    pub fn is_externally_initialised(self) -> bool {
        ffi!(LLVMIsExternallyInitialized(self.0)) != 0
    }

    pub fn set_externally_initialised(self) {
        ffi!(LLVMSetExternallyInitialized(self.0, 1));
    }

    pub fn erase_variable(self) {
        ffi!(LLVMDeleteGlobal(self.0));
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(owned_text(ffi!(LLVMPrintValueToString(self.0))).trim())
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use crate::{Module, Value, scoped};

    #[test]
    fn an_operand_that_is_not_there_is_a_panic() {
        scoped(|| {
            let module = Module::from_text("define i32 @f(i32 %x) !gap !0 { ret i32 %x } !0 = !{null}").unwrap();
            let function = module.functions()[0];
            let (ret, parameter) = (function.instructions()[0], function.params()[0]);
            assert_eq!(ret.operand(0), parameter);
            let gap = function.metadata("gap").unwrap();
            for (value, index) in [(ret, 1), (parameter, 0), (Value::metadata_string("text"), 0), (gap, 0)] {
                assert!(catch_unwind(|| value.operand(index)).is_err(), "{value:?}");
            }
            assert!(catch_unwind(|| ret.set_operand(1, parameter)).is_err());
        });
    }
}
