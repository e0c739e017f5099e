//! Reading and editing instructions.

use std::ffi::c_void;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::{
    AtomicOp, Block, Function, IntPredicate, Opcode, Ordering, RealPredicate, Type, Value, ValueKind, borrowed_text,
};

type TermFn = extern "C" fn(*mut c_void, LLVMValueRef, i64);

unsafe extern "C" {
    fn lanewise_replace_fast_math(instruction: llvm_sys::prelude::LLVMValueRef, flags: u32);
    fn lanewise_address_terms(gep: LLVMValueRef, term: TermFn, data: *mut c_void) -> i64;
    fn lanewise_copy_call_attributes(from: LLVMValueRef, to: LLVMValueRef);
    fn lanewise_copy_parameter_attributes(function: LLVMValueRef, call: LLVMValueRef);
    fn lanewise_allowed_ulps(instruction: LLVMValueRef) -> f32;
}

fn scope(name: &str) -> u32 {
    ffi!(LLVMGetSyncScopeID(crate::context(), name.as_ptr().cast(), name.len()))
}

/// Whether it is one that [`Builder::binary`](crate::Builder::binary) takes.
pub fn is_binary(opcode: Opcode) -> bool {
    (Opcode::LLVMAdd as u32..=Opcode::LLVMXor as u32).contains(&(opcode as u32))
}

/// Whether it is a cast that converts each lane by itself.
pub fn is_conversion(opcode: Opcode) -> bool {
    (Opcode::LLVMTrunc as u32..=Opcode::LLVMIntToPtr as u32).contains(&(opcode as u32))
}

impl Value {
    /// Among the [`Value::fast_math`] flags.
    pub const MAY_CONTRACT: u32 = llvm_sys::LLVMFastMathAllowContract;
    /// The flags that only rule values out, and allow no other rounding.
    pub const IS_FINITE: u32 = llvm_sys::LLVMFastMathNoNaNs | llvm_sys::LLVMFastMathNoInfs;

    /// `None` for a value that is no instruction.
    pub fn opcode(self) -> Option<Opcode> {
        (self.kind() == ValueKind::LLVMInstructionValueKind).then(|| ffi!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next_instruction(self) -> Option<Value> {
        Value::present(ffi!(LLVMGetNextInstruction(self.0)))
    }

    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    /// Hands an instruction's uses to `value`, and erases it.
    pub fn replace(self, value: Value) {
        self.replace_uses(value);
        self.erase();
    }

    /// The source line of an instruction or a global, or 0.
    pub fn line(self) -> u32 {
        ffi!(LLVMGetDebugLocLine(self.0))
    }

    /// The source file of an instruction or a global, or nothing.
    pub fn file(self) -> String {
        let mut length = 0;
        borrowed_text(ffi!(LLVMGetDebugLocFilename(self.0, &mut length)), length as usize)
    }

    /// The file and line of an instruction, then of each call that it was inlined through.
    pub fn places(self) -> Vec<(String, u32)> {
        use llvm_sys::debuginfo::*;
        let present = |location: llvm_sys::prelude::LLVMMetadataRef| (!location.is_null()).then_some(location);
        let first = present(ffi!(LLVMInstructionGetDebugLoc(self.0)));
        let place = |location| {
            let file = ffi!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
            let [directory, name] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|part| {
                let mut length = 0;
                borrowed_text(ffi!(part(file, &mut length)), length as usize)
            });
            (std::path::Path::new(&directory).join(name).display().to_string(), ffi!(LLVMDILocationGetLine(location)))
        };
        std::iter::successors(first, |&inner| present(ffi!(LLVMDILocationGetInlinedAt(inner)))).map(place).collect()
    }

    /// What a call calls, which may be any pointer.
    pub fn called_value(self) -> Value {
        Value(ffi!(LLVMGetCalledValue(self.0)))
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    /// The function, if this is a direct call.
    pub fn callee(self) -> Option<Function> {
        self.is(Opcode::LLVMCall).then(|| self.called_value().as_function())?
    }

    pub fn args(self) -> Vec<Value> {
        (0..ffi!(LLVMGetNumArgOperands(self.0))).map(|index| self.operand(index)).collect()
    }

    /// The alignment that a call promises of a pointer argument.
    pub fn argument_alignment(self, index: u32) -> Option<u32> {
        let kind = ffi!(LLVMGetEnumAttributeKindForName(c"align".as_ptr(), 5));
        let found = ffi!(LLVMGetCallSiteEnumAttribute(self.0, index + 1, kind));
        (!found.is_null()).then(|| ffi!(LLVMGetEnumAttributeValue(found)) as u32)
    }

    pub fn set_call_convention(self, convention: u32) {
        ffi!(LLVMSetInstructionCallConv(self.0, convention));
    }

    /// Gives this call the attributes and the convention of another.
    pub fn copy_call_attributes(self, from: Value) {
        ffi!(lanewise_copy_call_attributes(from.0, self.0));
    }

    /// Gives this call the attributes of a function's parameters and result.
    pub fn copy_parameter_attributes(self, from: Function) {
        ffi!(lanewise_copy_parameter_attributes(from.0.0, self.0));
    }

    /// A phi's edges.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        let edge = |i| (Value(ffi!(LLVMGetIncomingValue(self.0, i))), Block(ffi!(LLVMGetIncomingBlock(self.0, i))));
        (0..ffi!(LLVMCountIncoming(self.0))).map(edge).collect()
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// Where a terminator may go; for a conditional branch, the true side first.
    pub fn successors(self) -> Vec<Block> {
        (0..ffi!(LLVMGetNumSuccessors(self.0))).map(|index| Block(ffi!(LLVMGetSuccessor(self.0, index)))).collect()
    }

    /// A branch's condition.
    pub fn condition(self) -> Option<Value> {
        (ffi!(LLVMIsConditional(self.0)) != 0).then(|| Value(ffi!(LLVMGetCondition(self.0))))
    }

    pub fn int_predicate(self) -> IntPredicate {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    pub fn real_predicate(self) -> RealPredicate {
        ffi!(LLVMGetFCmpPredicate(self.0))
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    /// For a load, a store or an atomic update, where it goes.
    pub fn accessed_address(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::LLVMStore => Some(self.operand(1)),
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => Some(self.operand(0)),
            _ => None,
        }
    }

    /// The pointers that this one is an offset from, a cast of, or a choice among. `None` if it is none of those.
    pub fn derived_from(self) -> Option<Vec<Value>> {
        match self.opcode().or(self.const_opcode())? {
            Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast => Some(vec![self.operand(0)]),
            Opcode::LLVMPHI => Some(self.operands().collect()),
            Opcode::LLVMSelect => Some(self.operands().skip(1).collect()),
            _ => None,
        }
    }

    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.0, volatile.into()));
    }

    /// Of a load, store, fence or read-modify-write.
    pub fn ordering(self) -> Ordering {
        ffi!(LLVMGetOrdering(self.0))
    }

    /// Those of a `cmpxchg` that succeeds, and of one that fails.
    pub fn exchange_orderings(self) -> [Ordering; 2] {
        [ffi!(LLVMGetCmpXchgSuccessOrdering(self.0)), ffi!(LLVMGetCmpXchgFailureOrdering(self.0))]
    }

    pub fn set_ordering(self, ordering: Ordering) {
        ffi!(LLVMSetOrdering(self.0, ordering));
    }

    /// Whether an atomic instruction or a fence has the named scope. The widest is "".
    pub fn has_scope(self, name: &str) -> bool {
        ffi!(LLVMGetAtomicSyncScopeID(self.0)) == scope(name)
    }

    pub fn set_scope(self, name: &str) {
        ffi!(LLVMSetAtomicSyncScopeID(self.0, scope(name)));
    }

    /// Whether it is a fence or an atomic access.
    pub fn is_atomic(self) -> bool {
        ffi!(LLVMIsAtomic(self.0)) != 0
    }

    /// Whether an access is neither atomic nor volatile.
    pub fn is_plain(self) -> bool {
        !self.is_atomic() && !self.is_volatile()
    }

    pub fn atomic_op(self) -> AtomicOp {
        ffi!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize)).to_vec()
    }

    /// The lanes that a `shufflevector` picks.
    pub fn shuffle_mask(self) -> Vec<Option<u32>> {
        (0..ffi!(LLVMGetNumMaskElements(self.0)))
            .map(|i| u32::try_from(ffi!(LLVMGetMaskValue(self.0, i))).ok())
            .collect()
    }

    /// What a `getelementptr` adds to its base, in bytes: a constant, and each index with its scale.
    pub fn address_terms(self) -> (i64, Vec<(Value, i64)>) {
        extern "C" fn collect(terms: *mut c_void, index: LLVMValueRef, scale: i64) {
            // SAFETY: `terms` is the vector below, which nothing else touches during the call.
            unsafe { &mut *terms.cast::<Vec<(Value, i64)>>() }.push((Value(index), scale));
        }
        let mut terms: Vec<(Value, i64)> = Vec::new();
        (ffi!(lanewise_address_terms(self.0, collect, (&raw mut terms).cast())), terms)
    }

    /// Of an add, subtract, multiply or left shift.
    pub fn has_no_signed_wrap(self) -> bool {
        ffi!(LLVMGetNSW(self.0)) != 0
    }

    pub fn has_no_unsigned_wrap(self) -> bool {
        ffi!(LLVMGetNUW(self.0)) != 0
    }

    pub fn set_no_signed_wrap(self) {
        ffi!(LLVMSetNSW(self.0, 1));
    }

    pub fn set_no_unsigned_wrap(self) {
        ffi!(LLVMSetNUW(self.0, 1));
    }

    /// Whether a `zext` or a `uitofp` promises that its operand is not negative.
    pub fn is_non_negative(self) -> bool {
        ffi!(LLVMGetNNeg(self.0)) != 0
    }

    pub fn set_non_negative(self) {
        ffi!(LLVMSetNNeg(self.0, 1));
    }

    /// Whether an `or` promises that its operands share no bit.
    pub fn is_disjoint(self) -> bool {
        ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    fn takes_fast_math(self) -> bool {
        self.opcode().is_some() && ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
    }

    /// LLVM's fast-math flags, or 0 for a value that has none.
    pub fn fast_math(self) -> u32 {
        if self.takes_fast_math() { ffi!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }

    /// Does nothing to a value that cannot have such flags.
    pub fn set_fast_math(self, flags: u32) {
        if self.takes_fast_math() {
            ffi!(lanewise_replace_fast_math(self.0, flags));
        }
    }

    /// The error that `!fpmath` allows, or 0.
    pub fn allowed_ulps(self) -> f32 {
        ffi!(lanewise_allowed_ulps(self.0))
    }
}
