// What LLVM's C API lacks for bringing a program and its libraries into one plain module.
#include <llvm-c/Core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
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

AttributeList retyped(AttributeList attributes, Retyping &types, LLVMContext &context) {
    for (unsigned index : attributes.indexes())
        for (auto kind : {Attribute::ByVal, Attribute::ByRef, Attribute::StructRet})
            if (attributes.hasAttributeAtIndex(index, kind)) {
                Type *type = types.remapType(attributes.getAttributeAtIndex(index, kind).getValueAsType());
                attributes = attributes.replaceAttributeTypeAtIndex(context, index, kind, type);
            }
    return attributes;
}

void remangle_intrinsics(Module &module) {
    for (Function &function : make_early_inc_range(module))
        if (std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
            function.replaceAllUsesWith(*renamed);
            function.eraseFromParent();
        }
}

// SPIR's address spaces, and the one number that means something else to NVPTX.
enum Space : unsigned { Private = 0, Global = 1, Generic = 4, NvptxConstant = 4 };

// An empty function with SPIR's form of an NVPTX function's type. A kernel's pointers are to global memory.
Function *declare_for_spir(Function &old, Retyping &types) {
    bool is_kernel = old.getCallingConv() == CallingConv::PTX_Kernel;
    auto *type = cast<FunctionType>(types.remapType(old.getFunctionType()));
    SmallVector<Type *> params(type->params());
    for (Argument &arg : old.args())
        if (is_kernel && arg.getType()->isPointerTy())
            params[arg.getArgNo()] = PointerType::get(old.getContext(), arg.hasByValAttr() ? Private : Global);
    type = FunctionType::get(type->getReturnType(), params, type->isVarArg());
    Function *fresh = Function::Create(type, old.getLinkage(), Private, "", old.getParent());
    fresh->copyAttributesFrom(&old);
    fresh->copyMetadata(&old, 0);
    fresh->setAttributes(retyped(old.getAttributes(), types, old.getContext()));
    fresh->removeFnAttr("target-cpu");
    fresh->removeFnAttr("target-features");
    std::string name = old.getName().str();
    old.setName("");
    fresh->setName(name);
    if (!fresh->isIntrinsic()) fresh->setCallingConv(is_kernel ? CallingConv::SPIR_KERNEL : CallingConv::SPIR_FUNC);
    return fresh;
}

// Undoes what retyping did to the things that SPIR keeps in space 0: stack slots and callees.
void restore_private_space(Function &function) {
    Type *pointer = PointerType::get(function.getContext(), Private);
    for (BasicBlock &block : function)
        for (Instruction &instruction : make_early_inc_range(block)) {
            if (auto *slot = dyn_cast<AllocaInst>(&instruction)) {
                Type *generic = slot->getType();
                SmallVector<Use *> uses(make_pointer_range(slot->uses()));
                slot->mutateType(pointer);
                auto *cast = new AddrSpaceCastInst(slot, generic, "", std::next(slot->getIterator()));
                for (Use *use : uses) use->set(cast);
            }
            auto *call = dyn_cast<CallBase>(&instruction);
            if (!call || call->isInlineAsm()) continue;
            auto *callee = dyn_cast<Function>(call->getCalledOperand()->stripPointerCasts());
            call->setCalledOperand(callee ?: IRBuilder<>(call).CreateAddrSpaceCast(call->getCalledOperand(), pointer));
            call->setCallingConv(callee ? callee->getCallingConv() : CallingConv::SPIR_FUNC);
            for (unsigned index = 0; index < call->arg_size(); index++) call->removeParamAttr(index, Attribute::ByVal);
            if (call->isLifetimeStartOrEnd()) {
                call->setArgOperand(0, call->getArgOperand(0)->stripPointerCasts());
                call->setCalledFunction(
                    Intrinsic::getOrInsertDeclaration(function.getParent(), callee->getIntrinsicID(), {pointer}));
            }
        }
}

// `byval` would put its copy in the generic space, so a function that is not a kernel makes the copy itself.
void move_body_for_spir(Function &old, Function &fresh) {
    fresh.splice(fresh.begin(), &old);
    restore_private_space(fresh);
    for (Argument &arg : fresh.args()) {
        Type *copied = fresh.getCallingConv() == CallingConv::SPIR_KERNEL ? nullptr : arg.getParamByValType();
        if (copied) arg.removeAttr(Attribute::ByVal);
        if (fresh.empty()) continue;
        IRBuilder<> builder(&fresh.front(), fresh.front().begin());
        Value *value = &arg;
        if (copied) {
            AllocaInst *slot = builder.CreateAlloca(copied);
            slot->setAlignment(std::max(slot->getAlign(), arg.getParamAlign().valueOrOne()));
            uint64_t bytes = fresh.getDataLayout().getTypeAllocSize(copied);
            builder.CreateMemCpy(value = slot, slot->getAlign(), &arg, arg.getParamAlign(), bytes);
        }
        Argument *was = old.getArg(arg.getArgNo());
        if (value->getType() != was->getType()) value = builder.CreateAddrSpaceCast(value, was->getType());
        was->replaceAllUsesWith(value);
    }
}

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

extern "C" void lanewise_unname_structures(LLVMModuleRef reference) {
    Module &module = *unwrap(reference);
    Retyping types([&](Type *type) -> Type * {
        auto *record = dyn_cast<StructType>(type);
        if (!record || record->isLiteral() || record->isOpaque()) return nullptr;
        return types.remapType(StructType::get(type->getContext(), record->elements(), record->isPacked()));
    });
    ValueToValueMapTy same;
    for (Function *function : SmallVector<Function *>(make_pointer_range(module))) {
        for (BasicBlock &block : *function)
            for (Instruction &instruction : block)
                RemapInstruction(&instruction, same, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);
        function->setAttributes(retyped(function->getAttributes(), types, module.getContext()));
        types.retype(*function);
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
        function.setAttributes(retyped(function.getAttributes(), types, module.getContext()));
    }
    merging.values.clear();

    for (Function *function : SmallVector<Function *>(make_pointer_range(module))) types.retype(*function);
    remangle_intrinsics(module);
    for (GlobalVariable *old : variables) {
        old->removeDeadConstantUsers();
        old->eraseFromParent();
    }
}

extern "C" void lanewise_nvptx_to_spir(LLVMModuleRef reference) {
    Module &module = *unwrap(reference);
    Retyping types([](Type *type) -> Type * {
        if (!type->isPointerTy()) return nullptr;
        unsigned space = type->getPointerAddressSpace();
        return PointerType::get(type->getContext(), space == 0 ? Generic : space == NvptxConstant ? Global : space);
    });
    Merging merging(types);
    for (GlobalAlias &alias : make_early_inc_range(module.aliases())) {
        alias.replaceAllUsesWith(alias.getAliasee());
        alias.eraseFromParent();
    }

    SmallVector<std::pair<GlobalVariable *, GlobalVariable *>> variables;
    for (GlobalVariable *old : SmallVector<GlobalVariable *>(make_pointer_range(module.globals()))) {
        unsigned space = types.remapType(old->getType())->getPointerAddressSpace();
        auto *fresh = new GlobalVariable(module, types.remapType(old->getValueType()), old->isConstant(),
                                         old->getLinkage(), nullptr, "", nullptr, old->getThreadLocalMode(),
                                         space == Generic ? Global : space);
        fresh->copyAttributesFrom(old);
        fresh->copyMetadata(old, 0);
        fresh->takeName(old);
        variables.emplace_back(old, fresh);
    }
    SmallVector<std::pair<Function *, Function *>> functions;
    for (Function *old : SmallVector<Function *>(make_pointer_range(module)))
        functions.emplace_back(old, declare_for_spir(*old, types));
    auto replace = [&](Constant *old, Constant *fresh) {
        merging.values[old] = ConstantExpr::getPointerBitCastOrAddrSpaceCast(fresh, types.remapType(old->getType()));
    };
    for (auto [old, fresh] : variables) replace(old, fresh);
    for (auto [old, fresh] : functions) replace(old, fresh);

    for (auto [old, fresh] : variables) {
        if (old->hasInitializer()) fresh->setInitializer(merging.map(old->getInitializer()));
        old->setInitializer(nullptr);
    }
    for (auto [old, fresh] : functions) {
        old->clearMetadata();
        RemapFunction(*old, merging.values, merging.flags, &types, &merging);
        move_body_for_spir(*old, *fresh);
    }
    merging.values.clear();
    for (auto [old, fresh] : variables) old->removeDeadConstantUsers(), old->eraseFromParent();
    for (auto [old, fresh] : functions) old->removeDeadConstantUsers(), old->eraseFromParent();
    for (Function &function : module) function.removeDeadConstantUsers();
    remangle_intrinsics(module);
}
