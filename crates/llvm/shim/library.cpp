// What LLVM's C API lacks for bringing a program and its libraries into one plain module.
#include <llvm-c/Core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

extern "C" LLVMBool lanewise_link_needed(LLVMModuleRef into, LLVMModuleRef from) {
    Module &program = *unwrap(into);
    std::unique_ptr<Module> library(unwrap(from));
    library->setTargetTriple(program.getTargetTriple());
    library->setDataLayout(program.getDataLayout());
    return Linker::linkModules(program, std::move(library), Linker::LinkOnlyNeeded);
}

namespace {

struct PlainTypes : ValueMapTypeRemapper {
    DenseMap<Type *, Type *> known;

    Type *remapType(Type *type) override {
        if (Type *found = known.lookup(type)) return found;
        Type *replacement = plain(type);
        return known[type] = replacement;
    }

    Type *plain(Type *type) {
        LLVMContext &context = type->getContext();
        if (auto *opaque = dyn_cast<TargetExtType>(type)) {
            if (opaque->getName().ends_with("Image")) return PointerType::get(context, 1);
            return Type::getInt64Ty(context);
        }
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes()) parts.push_back(remapType(part));
        if (ArrayRef(parts) == type->subtypes()) return type;
        if (auto *array = dyn_cast<ArrayType>(type)) return ArrayType::get(parts[0], array->getNumElements());
        if (auto *record = dyn_cast<StructType>(type)) return StructType::get(context, parts, record->isPacked());
        return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), cast<FunctionType>(type)->isVarArg());
    }
};

} // namespace

extern "C" void lanewise_replace_opaque_types(LLVMModuleRef reference) {
    Module &module = *unwrap(reference);
    PlainTypes types;
    ValueToValueMapTy same;
    auto flags = RF_IgnoreMissingLocals | RF_NoModuleLevelChanges;
    auto is_opaque = [&](Type *type) { return types.remapType(type) != type; };
    auto mentions_opaque = [&](Instruction &instruction) {
        if (auto *slot = dyn_cast<AllocaInst>(&instruction)) return is_opaque(slot->getAllocatedType());
        if (auto *gep = dyn_cast<GetElementPtrInst>(&instruction)) return is_opaque(gep->getSourceElementType());
        if (auto *call = dyn_cast<CallBase>(&instruction)) return is_opaque(call->getFunctionType());
        return is_opaque(instruction.getType()) ||
               any_of(instruction.operand_values(), [&](Value *operand) { return is_opaque(operand->getType()); });
    };

    for (Function &old : make_early_inc_range(module)) {
        for (BasicBlock &block : old)
            for (Instruction &instruction : block)
                if (mentions_opaque(instruction)) RemapInstruction(&instruction, same, flags, &types);
        if (!is_opaque(old.getFunctionType())) continue;

        auto *type = cast<FunctionType>(types.remapType(old.getFunctionType()));
        Function *fresh = Function::Create(type, old.getLinkage(), old.getAddressSpace());
        module.getFunctionList().insert(old.getIterator(), fresh);
        fresh->copyAttributesFrom(&old);
        fresh->copyMetadata(&old, 0);
        fresh->splice(fresh->begin(), &old);
        for (Argument &arg : old.args()) {
            arg.mutateType(type->getParamType(arg.getArgNo()));
            arg.replaceAllUsesWith(fresh->getArg(arg.getArgNo()));
        }
        fresh->takeName(&old);
        old.replaceAllUsesWith(fresh);
        old.eraseFromParent();
    }
}
