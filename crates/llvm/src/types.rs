//! Types.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use crate::{TypeKind, array, context, owned_text};

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) LLVMTypeRef);

impl Type {
    pub fn void() -> Self {
        Self(ffi!(LLVMVoidTypeInContext(context())))
    }

    pub fn int(bits: u32) -> Self {
        Self(ffi!(LLVMIntTypeInContext(context(), bits)))
    }

    pub fn half() -> Self {
        Self(ffi!(LLVMHalfTypeInContext(context())))
    }

    pub fn float() -> Self {
        Self(ffi!(LLVMFloatTypeInContext(context())))
    }

    pub fn double() -> Self {
        Self(ffi!(LLVMDoubleTypeInContext(context())))
    }

    pub fn pointer(space: u32) -> Self {
        Self(ffi!(LLVMPointerTypeInContext(context(), space)))
    }

    pub fn structure(fields: &[Type]) -> Self {
        Self(ffi!(LLVMStructTypeInContext(context(), array(fields), fields.len() as u32, 0)))
    }

    pub fn function(result: Type, params: &[Type]) -> Self {
        Self(ffi!(LLVMFunctionType(result.0, array(params), params.len() as u32, 0)))
    }

    pub fn vector(self, lanes: u32) -> Self {
        Self(ffi!(LLVMVectorType(self.0, lanes)))
    }

    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }

    pub fn kind(self) -> TypeKind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == TypeKind::LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }

    pub fn is_float(self) -> bool {
        self.int_bits().is_none() && !self.is_pointer() && self.scalar_bits().is_some()
    }

    pub fn int_bits(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMIntegerTypeKind).then(|| ffi!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The width of an integer, float or pointer.
    pub fn scalar_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMHalfTypeKind | TypeKind::LLVMBFloatTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind | TypeKind::LLVMPointerTypeKind => Some(64),
            TypeKind::LLVMFP128TypeKind => Some(128),
            _ => self.int_bits(),
        }
    }

    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| ffi!(LLVMGetPointerAddressSpace(self.0)))
    }

    /// The length of a vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == TypeKind::LLVMVectorTypeKind).then(|| ffi!(LLVMGetVectorSize(self.0)))
    }

    /// A vector's element type, or any other type itself.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { self.member(0) } else { self }
    }

    /// `scalar`, with as many lanes as this type has.
    pub fn with_scalar(self, scalar: Type) -> Self {
        self.lanes().map_or(scalar, |lanes| scalar.vector(lanes))
    }

    /// The number of members of a vector, array or structure.
    pub fn member_count(self) -> Option<u64> {
        match self.kind() {
            TypeKind::LLVMArrayTypeKind => Some(ffi!(LLVMGetArrayLength2(self.0))),
            TypeKind::LLVMStructTypeKind => Some(ffi!(LLVMCountStructElementTypes(self.0)).into()),
            _ => self.lanes().map(u64::from),
        }
    }

    /// The type of a member of a vector, array or structure.
    pub fn member(self, index: u32) -> Self {
        match self.kind() {
            TypeKind::LLVMStructTypeKind => Self(ffi!(LLVMStructGetTypeAtIndex(self.0, index))),
            _ => Self(ffi!(LLVMGetElementType(self.0))),
        }
    }

    /// A function type's result.
    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.0)))
    }

    /// A function type's parameters.
    pub fn params(self) -> Vec<Type> {
        let mut params = vec![self; ffi!(LLVMCountParamTypes(self.0)) as usize];
        ffi!(LLVMGetParamTypes(self.0, params.as_mut_ptr().cast()));
        params
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&owned_text(ffi!(LLVMPrintTypeToString(self.0))))
    }
}
