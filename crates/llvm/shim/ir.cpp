// What LLVM's C API lacks for editing IR.
#include <llvm-c/Core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

extern "C" void lanewise_expand_constant_users(LLVMValueRef constant) {
    convertUsersOfConstantsToInstructions({unwrap<Constant>(constant)});
}

// LLVM's C API can only add such flags.
extern "C" void lanewise_replace_fast_math(LLVMValueRef instruction, LLVMFastMathFlags flags) {
    unwrap<Instruction>(instruction)->copyFastMathFlags(FastMathFlags());
    LLVMSetFastMathFlags(instruction, flags);
}

// Gives `to`, whose parameters start as those of `from` do, the body and the attributes of `from`.
extern "C" void lanewise_move_body(LLVMValueRef from, LLVMValueRef to) {
    Function &old = *unwrap<Function>(from), &fresh = *unwrap<Function>(to);
    fresh.copyAttributesFrom(&old);
    fresh.setLinkage(old.getLinkage());
    fresh.copyMetadata(&old, 0);
    old.clearMetadata();
    fresh.splice(fresh.begin(), &old);
    for (Argument &arg : old.args()) arg.replaceAllUsesWith(fresh.getArg(arg.getArgNo()));
    fresh.takeName(&old);
}

extern "C" LLVMBasicBlockRef lanewise_split_before(LLVMValueRef instruction) {
    auto *first = unwrap<Instruction>(instruction);
    return wrap(first->getParent()->splitBasicBlock(first));
}

extern "C" void lanewise_move_blocks(LLVMValueRef from, LLVMValueRef to) {
    unwrap<Function>(to)->splice(unwrap<Function>(to)->end(), unwrap<Function>(from));
}

extern "C" void lanewise_clear_body(LLVMValueRef function) { unwrap<Function>(function)->dropAllReferences(); }

extern "C" LLVMValueRef lanewise_clone_function(LLVMValueRef function) {
    ValueToValueMapTy copies;
    return wrap(CloneFunction(unwrap<Function>(function), copies));
}

extern "C" void lanewise_copy_call_attributes(LLVMValueRef from, LLVMValueRef to) {
    CallBase &old = *unwrap<CallBase>(from), &fresh = *unwrap<CallBase>(to);
    fresh.setAttributes(old.getAttributes());
    fresh.setCallingConv(old.getCallingConv());
}

extern "C" void lanewise_copy_parameter_attributes(LLVMValueRef function, LLVMValueRef call) {
    Function &callee = *unwrap<Function>(function);
    unwrap<CallBase>(call)->setAttributes(callee.getAttributes().removeFnAttributes(callee.getContext()));
}

// Reports each `index * scale` of a getelementptr and returns its constant part.
extern "C" int64_t lanewise_address_terms(LLVMValueRef gep, void (*term)(void *, LLVMValueRef, int64_t), void *data) {
    auto &instruction = *unwrap<GetElementPtrInst>(gep);
    SmallMapVector<Value *, APInt, 4> terms;
    APInt constant(64, 0);
    instruction.collectOffset(instruction.getDataLayout(), 64, terms, constant);
    for (auto &[index, scale] : terms) term(data, wrap(index), scale.getSExtValue());
    return constant.getSExtValue();
}

extern "C" void lanewise_set_result_range(LLVMValueRef function, uint64_t low, uint64_t end) {
    Function &target = *unwrap<Function>(function);
    unsigned bits = target.getReturnType()->getIntegerBitWidth();
    target.addRangeRetAttr(ConstantRange(APInt(bits, low), APInt(bits, end)));
}

extern "C" float lanewise_allowed_ulps(LLVMValueRef instruction) {
    auto *operation = dyn_cast<FPMathOperator>(unwrap(instruction));
    return operation ? operation->getFPAccuracy() : 0;
}
