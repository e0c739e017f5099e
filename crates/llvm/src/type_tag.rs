//! The source's types, as clang tags accesses with them under `-new-struct-path-tbaa`.

use llvm_sys::core::LLVMSetMetadata;

use crate::Value;
use crate::value::metadata_kind;

/// A type's node holds its parent, size and name, and then the type, offset and size of each member.
const NAME: u32 = 2;
const MEMBER_OPERANDS: usize = 3;

impl Value {
    /// Whether this instruction accesses the scalar type `name`, or any part of a struct that holds one.
    pub fn accesses_type(self, name: &str) -> bool {
        self.metadata("tbaa").is_some_and(|tag| holds(tag.operand(0), name))
    }

    /// Lets this instruction's access alias every other.
    pub fn remove_type_tags(self) {
        for kind in ["tbaa", "tbaa.struct"] {
            ffi!(LLVMSetMetadata(self.0, metadata_kind(kind), std::ptr::null_mut()));
        }
    }
}

fn holds(ty: Value, name: &str) -> bool {
    let mut members = (NAME + 1..ty.operand_count()).step_by(MEMBER_OPERANDS).map(|index| ty.operand(index));
    let is_named = ty.operand_count() > NAME && ty.operand(NAME).as_metadata_string().is_some_and(|own| own == name);
    is_named || members.any(|member| holds(member, name))
}
