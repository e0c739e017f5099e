//! Constants.

use llvm_sys::core::*;

use crate::{Opcode, Type, Value, ValueKind, array, context};

impl Type {
    /// An integer of this type, or a vector of it in every lane. It is cut or sign-extended to fit.
    pub fn const_int(self, value: i64) -> Value {
        let scalar = self.scalar();
        let spare = 64u32.saturating_sub(scalar.int_bits().unwrap_or(64));
        self.in_every_lane(Value(ffi!(LLVMConstInt(scalar.0, (value << spare >> spare) as u64, 1))))
    }

    /// A float of this type, or a vector of it in every lane.
    pub fn const_float(self, value: f64) -> Value {
        self.in_every_lane(Value(ffi!(LLVMConstReal(self.scalar().0, value))))
    }

    fn in_every_lane(self, scalar: Value) -> Value {
        self.lanes().map_or(scalar, |lanes| Value::const_vector(&vec![scalar; lanes as usize]))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn undef(self) -> Value {
        Value(ffi!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }

    /// An array whose elements have this type.
    pub fn const_array(self, elements: &[Value]) -> Value {
        Value(ffi!(LLVMConstArray2(self.0, array(elements), elements.len() as u64)))
    }
}

impl Value {
    pub fn const_vector(lanes: &[Value]) -> Value {
        Value(ffi!(LLVMConstVector(array(lanes), lanes.len() as u32)))
    }

    /// An array of exactly these bytes.
    pub fn const_bytes(bytes: &[u8]) -> Value {
        Value(ffi!(LLVMConstStringInContext2(context(), bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    /// A constant pointer, in another address space.
    pub fn const_pointer_cast(self, to: Type) -> Value {
        Value(ffi!(LLVMConstPointerCast(self.0, to.0)))
    }

    pub fn const_int_to_pointer(self, to: Type) -> Value {
        Value(ffi!(LLVMConstIntToPtr(self.0, to.0)))
    }

    pub fn is_constant(self) -> bool {
        ffi!(LLVMIsConstant(self.0)) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        ffi!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_zero(self) -> bool {
        ffi!(LLVMIsNull(self.0)) != 0
    }

    /// A constant integer of up to 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits = self.kind() == ValueKind::LLVMConstantIntValueKind && self.ty().int_bits()? <= 64;
        fits.then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    pub fn as_float(self) -> Option<f64> {
        (self.kind() == ValueKind::LLVMConstantFPValueKind).then(|| ffi!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        if self.kind() != ValueKind::LLVMConstantDataArrayValueKind || ffi!(LLVMIsConstantString(self.0)) == 0 {
            return None;
        }
        let mut length = 0;
        let start = ffi!(LLVMGetAsString(self.0, &mut length));
        Some(ffi!(std::slice::from_raw_parts(start.cast(), length)).to_vec())
    }

    /// A member of a constant vector, array or structure.
    pub fn const_member(self, index: u32) -> Option<Value> {
        Value::present(ffi!(LLVMGetAggregateElement(self.0, index)))
    }

    /// The operation of a constant expression.
    pub fn const_opcode(self) -> Option<Opcode> {
        (self.kind() == ValueKind::LLVMConstantExprValueKind).then(|| ffi!(LLVMGetConstOpcode(self.0)))
    }
}
