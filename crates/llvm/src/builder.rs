//! Writing instructions. Operations on constants fold, so a result need not be an instruction.

use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::LLVMBuilderRef;
use smallvec::SmallVec;

use crate::{
    AtomicOp, Block, Function, IntPredicate, NO_NAME, Opcode, Ordering, RealPredicate, Type, Value, array, context,
};

pub struct Builder(LLVMBuilderRef);

macro_rules! binary {
    ($($name:ident $opcode:ident),*) => {$(
        pub fn $name(&self, a: Value, b: Value) -> Value {
            self.binary(Opcode::$opcode, a, b)
        }
    )*};
}

impl Builder {
    /// For operations on constants alone.
    pub fn nowhere() -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(context())))
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self::nowhere();
        builder.move_to(block);
        builder
    }

    /// Writes before `instruction`, with its source location.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::nowhere();
        ffi!(LLVMPositionBuilderBefore(builder.0, instruction.0));
        builder
    }

    pub fn at_start(block: Block) -> Self {
        block.first_instruction().map_or_else(|| Self::at_end(block), Self::before)
    }

    pub fn move_to(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.0)))
    }

    /// A new block at the end of the function being written.
    pub fn new_block(&self) -> Block {
        self.block().function().append_block()
    }

    /// Gives what follows the source location of `instruction`.
    pub fn locate_as(&self, instruction: Value) {
        ffi!(LLVMSetCurrentDebugLocation2(self.0, LLVMInstructionGetDebugLoc(instruction.0)));
    }

    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.0, opcode, a.0, b.0, NO_NAME)))
    }

    binary!(add LLVMAdd, sub LLVMSub, mul LLVMMul, udiv LLVMUDiv, urem LLVMURem, and LLVMAnd, or LLVMOr, xor LLVMXor);
    binary!(shl LLVMShl, lshr LLVMLShr, ashr LLVMAShr, fadd LLVMFAdd, fsub LLVMFSub, fmul LLVMFMul, fdiv LLVMFDiv);

    pub fn not(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildNot(self.0, value.0, NO_NAME)))
    }

    pub fn fneg(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFNeg(self.0, value.0, NO_NAME)))
    }

    /// Another instruction like this one, with the same operands.
    pub fn repeat(&self, instruction: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.0, copy));
        Value(copy)
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.0, value.0, NO_NAME)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.0, opcode, value.0, to.0, NO_NAME)))
    }

    /// Truncates or extends an integer, as need be.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.0, value.0, to.0, signed.into(), NO_NAME)))
    }

    /// The same bits as another type of the same size, pointers of any address space included.
    pub fn reinterpret(&self, value: Value, to: Type) -> Value {
        let word = |like: Type| like.with_scalar(Type::int(64));
        match (value.ty().scalar().is_pointer(), to.scalar().is_pointer()) {
            (true, true) => Value(ffi!(LLVMBuildPointerCast(self.0, value.0, to.0, NO_NAME))),
            (true, false) => self.reinterpret(self.cast(Opcode::LLVMPtrToInt, value, word(value.ty())), to),
            (false, true) => self.cast(Opcode::LLVMIntToPtr, self.reinterpret(value, word(to)), to),
            (false, false) => self.cast(Opcode::LLVMBitCast, value, to),
        }
    }

    pub fn icmp(&self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.0, predicate, a.0, b.0, NO_NAME)))
    }

    pub fn fcmp(&self, predicate: RealPredicate, a: Value, b: Value) -> Value {
        Value(ffi!(LLVMBuildFCmp(self.0, predicate, a.0, b.0, NO_NAME)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, NO_NAME)))
    }

    pub fn extract_element(&self, vector: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildExtractElement(self.0, vector.0, index.0, NO_NAME)))
    }

    pub fn extract_lane(&self, vector: Value, lane: u32) -> Value {
        self.extract_element(vector, Type::int(32).const_int(lane.into()))
    }

    pub fn insert_element(&self, vector: Value, value: Value, index: Value) -> Value {
        Value(ffi!(LLVMBuildInsertElement(self.0, vector.0, value.0, index.0, NO_NAME)))
    }

    pub fn insert_lane(&self, vector: Value, value: Value, lane: u32) -> Value {
        self.insert_element(vector, value, Type::int(32).const_int(lane.into()))
    }

    /// Picks lanes of `a` followed by `b`. `None` is a lane that does not matter.
    pub fn shuffle(&self, a: Value, b: Value, picks: impl IntoIterator<Item = Option<u32>>) -> Value {
        let int = Type::int(32);
        let pick = |lane: Option<u32>| lane.map_or_else(|| int.poison(), |lane| int.const_int(lane.into()));
        let mask = Value::const_vector(&picks.into_iter().map(pick).collect::<SmallVec<[Value; 16]>>());
        Value(ffi!(LLVMBuildShuffleVector(self.0, a.0, b.0, mask.0, NO_NAME)))
    }

    pub fn splat(&self, value: Value, lanes: u32) -> Value {
        let empty = value.ty().vector(lanes).poison();
        let zeros = Type::int(32).vector(lanes).zero();
        Value(ffi!(LLVMBuildShuffleVector(self.0, self.insert_lane(empty, value, 0).0, empty.0, zeros.0, NO_NAME)))
    }

    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.0, aggregate.0, index, NO_NAME)))
    }

    pub fn insert_value(&self, aggregate: Value, value: Value, index: u32) -> Value {
        Value(ffi!(LLVMBuildInsertValue(self.0, aggregate.0, value.0, index, NO_NAME)))
    }

    /// Stack space, made at the start of the function.
    pub fn alloca(&self, ty: Type) -> Value {
        let start = Self::at_start(self.block().function().entry());
        Value(ffi!(LLVMBuildAlloca(start.0, ty.0, NO_NAME)))
    }

    /// `pointer + index * size of element`, with no promise about bounds.
    pub fn index(&self, element: Type, pointer: Value, mut index: Value) -> Value {
        Value(ffi!(LLVMBuildGEP2(self.0, element.0, pointer.0, &mut index.0, 1, NO_NAME)))
    }

    pub fn offset(&self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 { pointer } else { self.index(Type::int(8), pointer, Type::int(64).const_int(bytes)) }
    }

    /// A load with the type's natural alignment.
    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.0, ty.0, pointer.0, NO_NAME)))
    }

    pub fn load_aligned(&self, ty: Type, pointer: Value, alignment: u32) -> Value {
        let load = self.load(ty, pointer);
        load.set_alignment(alignment);
        load
    }

    /// A store with the type's natural alignment.
    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.0, value.0, pointer.0)))
    }

    pub fn store_aligned(&self, value: Value, pointer: Value, alignment: u32) -> Value {
        let store = self.store(value, pointer);
        store.set_alignment(alignment);
        store
    }

    pub fn copy_bytes(&self, to: Value, from: Value, bytes: Value) {
        ffi!(LLVMBuildMemCpy(self.0, to.0, 1, from.0, 1, bytes.0));
    }

    pub fn atomic(&self, op: AtomicOp, pointer: Value, value: Value, ordering: Ordering) -> Value {
        Value(ffi!(LLVMBuildAtomicRMW(self.0, op, pointer.0, value.0, ordering, 0)))
    }

    /// A strong, sequentially consistent `cmpxchg`: the old value, and whether it was replaced.
    pub fn compare_exchange(&self, pointer: Value, expected: Value, new: Value) -> Value {
        let order = Ordering::LLVMAtomicOrderingSequentiallyConsistent;
        Value(ffi!(LLVMBuildAtomicCmpXchg(self.0, pointer.0, expected.0, new.0, order, order, 0)))
    }

    pub fn fence(&self, ordering: Ordering) -> Value {
        Value(ffi!(LLVMBuildFence(self.0, ordering, 0, NO_NAME)))
    }

    pub fn call(&self, function: Function, args: &[Value]) -> Value {
        let call = self.call_pointer(function.value_type(), *function, args);
        call.set_call_convention(function.convention());
        call
    }

    /// Inline assembly whose only effect is its result.
    pub fn assembly(&self, text: &str, constraints: &str, result: Type, args: &[Value]) -> Value {
        let ty = Type::function(result, &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        let [(text, text_bytes), (constraints, constraint_bytes)] =
            [text, constraints].map(|it| (it.as_ptr().cast(), it.len()));
        let dialect = llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let code = ffi!(LLVMGetInlineAsm(ty.0, text, text_bytes, constraints, constraint_bytes, 0, 0, dialect, 0));
        let call = self.call_pointer(ty, Value(code), args);
        for name in ["memory", "nounwind", "willreturn"] {
            let attribute = ffi!(LLVMCreateEnumAttribute(context(), crate::function::attribute_kind(name), 0));
            ffi!(LLVMAddCallSiteAttribute(call.0, llvm_sys::LLVMAttributeFunctionIndex, attribute));
        }
        call
    }

    pub fn call_pointer(&self, ty: Type, pointer: Value, args: &[Value]) -> Value {
        Value(ffi!(LLVMBuildCall2(self.0, ty.0, pointer.0, array(args), args.len() as u32, NO_NAME)))
    }

    /// Calls an intrinsic, such as `llvm.fma`, given the types on which it is overloaded.
    pub fn intrinsic(&self, name: &str, types: &[Type], args: &[Value]) -> Value {
        let module = ffi!(LLVMGetGlobalParent(self.block().function().0.0));
        self.call(crate::module::intrinsic(module, name, types), args)
    }

    /// Calls a function that has no effect, and declares it if need be.
    pub fn call_pure(&self, name: &str, result: Type, args: &[Value]) -> Value {
        let module = std::mem::ManuallyDrop::new(crate::Module(ffi!(LLVMGetGlobalParent(self.block().function().0.0))));
        let function = module.declare(name, Type::function(result, &Vec::from_iter(args.iter().map(|it| it.ty()))));
        for attribute in ["memory", "nounwind", "willreturn", "speculatable"] {
            function.add_attribute(crate::Place::Function, attribute, 0);
        }
        self.call(function, args)
    }

    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(ffi!(LLVMBuildPhi(self.0, ty.0, NO_NAME)));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn jump(&self, to: Block) -> Value {
        Value(ffi!(LLVMBuildBr(self.0, to.0)))
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(ffi!(LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0)))
    }

    /// A branch on a condition that nearly always holds.
    pub fn branch_likely(&self, condition: Value, then: Block, otherwise: Block) {
        let weights = [2000, 1].map(|weight| Type::int(32).const_int(weight));
        let profile = [Value::metadata_string("branch_weights"), weights[0], weights[1]];
        self.branch(condition, then, otherwise).set_metadata("prof", &profile);
    }

    pub fn switch(&self, value: Value, default: Block, cases: &[(Value, Block)]) {
        let switch = ffi!(LLVMBuildSwitch(self.0, value.0, default.0, cases.len() as u32));
        cases.iter().for_each(|(case, block)| ffi!(LLVMAddCase(switch, case.0, block.0)));
    }

    pub fn ret(&self, value: Option<Value>) {
        match value {
            Some(value) => ffi!(LLVMBuildRet(self.0, value.0)),
            None => ffi!(LLVMBuildRetVoid(self.0)),
        };
    }

    pub fn unreachable(&self) {
        ffi!(LLVMBuildUnreachable(self.0));
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}
