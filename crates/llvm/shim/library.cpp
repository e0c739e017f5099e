// What LLVM's C API lacks for bringing a program and its libraries into one plain module.
#include <llvm-c/Core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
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

// Replaces the types for which `leaf` has a replacement, wherever they lie in others.
struct Retyping : ValueMapTypeRemapper {
    std::function<Type *(Type *)> leaf;
    DenseMap<Type *, Type *> known;

    explicit Retyping(std::function<Type *(Type *)> leaf) : leaf(std::move(leaf)) {}

    Type *remapType(Type *type) override {
        if (Type *found = known.lookup(type)) return found;
        Type *replacement = rebuilt(type);
        return known[type] = replacement;
    }

    Type *rebuilt(Type *type) {
        if (Type *replacement = leaf(type)) return replacement;
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes()) parts.push_back(remapType(part));
        if (ArrayRef(parts) == type->subtypes()) return type;
        if (auto *array = dyn_cast<ArrayType>(type)) return ArrayType::get(parts[0], array->getNumElements());
        if (auto *vector = dyn_cast<VectorType>(type)) return VectorType::get(parts[0], vector);
        if (auto *record = dyn_cast<StructType>(type))
            return StructType::get(type->getContext(), parts, record->isPacked());
        return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), cast<FunctionType>(type)->isVarArg());
    }

    // Replaces a function whose own type changes. Its body must have been retyped.
    void retype(Function &old) {
        auto *type = cast<FunctionType>(remapType(old.getFunctionType()));
        if (type == old.getFunctionType()) return;
        Function *fresh = Function::Create(type, old.getLinkage(), old.getAddressSpace());
        old.getParent()->getFunctionList().insert(old.getIterator(), fresh);
        fresh->copyAttributesFrom(&old);
        fresh->copyMetadata(&old, 0);
        fresh->splice(fresh->begin(), &old);
        for (Argument &arg : old.args()) {
            arg.mutateType(type->getParamType(arg.getArgNo()));
            arg.replaceAllUsesWith(fresh->getArg(arg.getArgNo()));
        }
        // Unlike `takeName`, this notices an intrinsic's name.
        std::string name = old.getName().str();
        old.setName("");
        fresh->setName(name);
        old.replaceAllUsesWith(fresh);
        old.eraseFromParent();
    }
};

// Maps values into merged address spaces, between which a constant cast is no longer allowed.
struct Merging final : ValueMaterializer {
    Retyping &types;
    ValueToValueMapTy values;
    const RemapFlags flags = RF_IgnoreMissingLocals | RF_NoModuleLevelChanges;

    explicit Merging(Retyping &types) : types(types) {}

    Constant *map(Constant *constant) { return MapValue(constant, values, flags, &types, this); }

    Value *materialize(Value *value) override {
        auto *cast = dyn_cast<ConstantExpr>(value);
        if (!cast || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
        Type *type = types.remapType(cast->getType());
        return ConstantExpr::getPointerBitCastOrAddrSpaceCast(map(cast->getOperand(0)), type);
    }
};

} // namespace

extern "C" void lanewise_replace_opaque_types(LLVMModuleRef reference) {
    Retyping types([](Type *type) -> Type * {
        auto *opaque = dyn_cast<TargetExtType>(type);
        if (!opaque) return nullptr;
        if (opaque->getName().ends_with("Image")) return PointerType::get(type->getContext(), 1);
        return Type::getInt64Ty(type->getContext());
    });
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

    for (Function &function : make_early_inc_range(*unwrap(reference))) {
        for (BasicBlock &block : function)
            for (Instruction &instruction : block)
                if (mentions_opaque(instruction)) RemapInstruction(&instruction, same, flags, &types);
        types.retype(function);
    }
}

extern "C" void lanewise_renumber_address_spaces(LLVMModuleRef reference, const unsigned *numbers, size_t count) {
    Module &module = *unwrap(reference);
    Retyping types([&](Type *type) -> Type * {
        if (!type->isPointerTy() || type->getPointerAddressSpace() >= count) return nullptr;
        return PointerType::get(type->getContext(), numbers[type->getPointerAddressSpace()]);
    });
    Merging merging(types);

    SmallVector<GlobalVariable *> variables(make_pointer_range(module.globals()));
    for (GlobalVariable *old : variables) {
        auto *fresh = new GlobalVariable(module, types.remapType(old->getValueType()), old->isConstant(),
                                         old->getLinkage(), nullptr, "", nullptr, old->getThreadLocalMode(),
                                         types.remapType(old->getType())->getPointerAddressSpace());
        fresh->copyAttributesFrom(old);
        fresh->takeName(old);
        merging.values[old] = fresh;
    }
    for (GlobalVariable *old : variables) {
        if (!old->hasInitializer()) continue;
        cast<GlobalVariable>(merging.values[old])->setInitializer(merging.map(old->getInitializer()));
        old->setInitializer(nullptr);
    }

    for (Function &function : module) {
        if (!function.isDeclaration()) RemapFunction(function, merging.values, merging.flags, &types, &merging);
        for (BasicBlock &block : function)
            for (Instruction &cast : make_early_inc_range(block))
                if (isa<AddrSpaceCastInst>(cast) && cast.getType() == cast.getOperand(0)->getType()) {
                    cast.replaceAllUsesWith(cast.getOperand(0));
                    cast.eraseFromParent();
                }
        AttributeList attributes = function.getAttributes();
        for (unsigned index : attributes.indexes())
            for (auto kind : {Attribute::ByVal, Attribute::ByRef, Attribute::StructRet})
                if (attributes.hasAttributeAtIndex(index, kind)) {
                    Type *type = types.remapType(attributes.getAttributeAtIndex(index, kind).getValueAsType());
                    attributes = attributes.replaceAttributeTypeAtIndex(module.getContext(), index, kind, type);
                }
        function.setAttributes(attributes);
    }
    merging.values.clear();

    for (Function *function : SmallVector<Function *>(make_pointer_range(module))) types.retype(*function);
    for (Function &function : make_early_inc_range(module))
        if (std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
            function.replaceAllUsesWith(*renamed);
            function.eraseFromParent();
        }
    for (GlobalVariable *old : variables) {
        old->removeDeadConstantUsers();
        old->eraseFromParent();
    }
}
