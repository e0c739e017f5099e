//! Functions, their attributes and their blocks.

use std::collections::HashSet;

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMBasicBlockRef, LLVMValueRef};

use crate::{NO_NAME, Type, Value, ValueKind, borrowed_text, context, list};

unsafe extern "C" {
    fn lanewise_move_body(from: LLVMValueRef, to: LLVMValueRef);
    fn lanewise_move_blocks(from: LLVMValueRef, to: LLVMValueRef);
    fn lanewise_clone_function(function: LLVMValueRef) -> LLVMValueRef;
    fn lanewise_clear_body(function: LLVMValueRef);
    fn lanewise_split_before(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    fn lanewise_set_result_range(function: LLVMValueRef, low: u64, end: u64);
}

/// A value known to be a function. It derefs to that value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) Value);

impl Value {
    pub fn as_function(self) -> Option<Function> {
        (self.kind() == ValueKind::LLVMFunctionValueKind).then_some(Function(self))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

/// What an attribute is on.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Result,
    Param(u32),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Param(index) => index + 1,
        }
    }
}

pub(crate) fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl std::ops::Deref for Function {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Function {
    pub const C_CONVENTION: u32 = 0;
    pub const SPIR_FUNCTION_CONVENTION: u32 = 75;
    pub const SPIR_KERNEL_CONVENTION: u32 = 76;

    fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    pub fn param(self, index: u32) -> Value {
        Value(ffi!(LLVMGetParam(self.raw(), index)))
    }

    pub fn params(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstParam(self.raw())), LLVMGetNextParam, Value)
    }

    pub fn blocks(self) -> Vec<Block> {
        list(ffi!(LLVMGetFirstBasicBlock(self.raw())), LLVMGetNextBasicBlock, Block)
    }

    pub fn entry(self) -> Block {
        Block(ffi!(LLVMGetEntryBasicBlock(self.raw())))
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(context(), self.raw(), NO_NAME)))
    }

    /// The instructions that call it directly.
    pub fn calls(self) -> Vec<Value> {
        let mut calls = self.users();
        calls.retain(|user| user.callee() == Some(self));
        calls.dedup();
        calls
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.raw())) != 0
    }

    /// An intrinsic's name without its types, such as `llvm.fma`.
    pub fn intrinsic_name(self) -> Option<String> {
        let (id, mut length) = (ffi!(LLVMGetIntrinsicID(self.raw())), 0);
        (id != 0).then(|| borrowed_text(ffi!(LLVMIntrinsicGetName(id, &mut length)), length))
    }

    pub fn convention(self) -> u32 {
        ffi!(LLVMGetFunctionCallConv(self.raw()))
    }

    pub fn set_convention(self, convention: u32) {
        ffi!(LLVMSetFunctionCallConv(self.raw(), convention));
    }

    fn attribute(self, place: Place, name: &str) -> Option<LLVMAttributeRef> {
        let found = ffi!(LLVMGetEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name)));
        (!found.is_null()).then_some(found)
    }

    pub fn has_attribute(self, place: Place, name: &str) -> bool {
        self.attribute(place, name).is_some()
    }

    /// The number in an attribute such as `align`.
    pub fn attribute_number(self, place: Place, name: &str) -> Option<u64> {
        self.attribute(place, name).map(|found| ffi!(LLVMGetEnumAttributeValue(found)))
    }

    /// The type in an attribute such as `byval`.
    pub fn attribute_type(self, place: Place, name: &str) -> Option<Type> {
        self.attribute(place, name).map(|found| Type(ffi!(LLVMGetTypeAttributeValue(found))))
    }

    /// Adds one of LLVM's own attributes; `number` is 0 for those that take none.
    pub fn add_attribute(self, place: Place, name: &str, number: u64) {
        let attribute = ffi!(LLVMCreateEnumAttribute(context(), attribute_kind(name), number));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute));
    }

    pub fn add_type_attribute(self, place: Place, name: &str, ty: Type) {
        let attribute = ffi!(LLVMCreateTypeAttribute(context(), attribute_kind(name), ty.0));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), place.index(), attribute));
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.raw(), place.index(), attribute_kind(name)));
    }

    /// The value of a string attribute.
    pub fn setting(self, key: &str) -> Option<String> {
        let found = ffi!(LLVMGetStringAttributeAtIndex(self.raw(), u32::MAX, key.as_ptr().cast(), key.len() as u32));
        let mut length = 0;
        (!found.is_null())
            .then(|| borrowed_text(ffi!(LLVMGetStringAttributeValue(found, &mut length)), length as usize))
    }

    pub fn set(self, key: &str, value: &str) {
        let (key_length, length) = (key.len() as u32, value.len() as u32);
        let attribute =
            ffi!(LLVMCreateStringAttribute(context(), key.as_ptr().cast(), key_length, value.as_ptr().cast(), length));
        ffi!(LLVMAddAttributeAtIndex(self.raw(), u32::MAX, attribute));
    }

    pub fn unset(self, key: &str) {
        ffi!(LLVMRemoveStringAttributeAtIndex(self.raw(), u32::MAX, key.as_ptr().cast(), key.len() as u32));
    }

    /// Promises that the integer result lies in `range`.
    pub fn set_result_range(self, range: std::ops::Range<u64>) {
        ffi!(lanewise_set_result_range(self.raw(), range.start, range.end));
    }

    /// Takes the name, attributes and body of `from`, whose parameters are the first of this function's.
    pub fn take_body(self, from: Function) {
        ffi!(lanewise_move_body(from.raw(), self.raw()));
    }

    /// Moves the other's blocks to the end of this one's.
    pub fn take_blocks(self, from: Function) {
        ffi!(lanewise_move_blocks(from.raw(), self.raw()));
    }

    pub fn clear_body(self) {
        ffi!(lanewise_clear_body(self.raw()));
    }

    /// A copy, in the same module.
    pub fn duplicate(self) -> Self {
        Self(Value(ffi!(lanewise_clone_function(self.raw()))))
    }

    pub fn erase(self) {
        ffi!(LLVMDeleteFunction(self.raw()));
    }
}

impl Block {
    /// Moves an instruction and those after it to a new block, to which theirs then jumps.
    pub fn split_before(instruction: Value) -> Self {
        Self(ffi!(lanewise_split_before(instruction.0)))
    }

    pub fn function(self) -> Function {
        Function(Value(ffi!(LLVMGetBasicBlockParent(self.0))))
    }

    pub fn instructions(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction, Value)
    }

    pub fn first_instruction(self) -> Option<Value> {
        Value::present(ffi!(LLVMGetFirstInstruction(self.0)))
    }

    pub fn successors(self) -> Vec<Self> {
        self.terminator().map(Value::successors).unwrap_or_default()
    }

    /// `starts` and the blocks that they lead to, without passing `avoided`.
    pub fn reachable(mut starts: Vec<Self>, avoided: Option<Self>) -> HashSet<Self> {
        let mut found = HashSet::new();
        while let Some(block) = starts.pop() {
            if Some(block) != avoided && found.insert(block) {
                starts.extend(block.successors());
            }
        }
        found
    }

    pub fn terminator(self) -> Option<Value> {
        Value::present(ffi!(LLVMGetBasicBlockTerminator(self.0)))
    }
}

impl Value {
    /// The function that this is a parameter of.
    pub fn parent_function(self) -> Function {
        Function(Value(ffi!(LLVMGetParamParent(self.0))))
    }

    /// Removes a function attribute from a call.
    pub fn remove_call_attribute(self, name: &str) {
        ffi!(LLVMRemoveCallSiteEnumAttribute(self.0, u32::MAX, attribute_kind(name)));
    }
}
