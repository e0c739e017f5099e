// A plugin for the device's pass of clang, which finds the block sizes that the host's code launches kernels with.
//
// It writes a line `NAME X Y Z` for each launch whose size it can tell, and `NAME` for any other use of a kernel. Sizes are
// followed through variables and parameters that get only one value in this source. They choose which code is made ahead of
// time, so a wrong one costs only a compile at run time.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

using namespace clang;

namespace {

using Number = std::optional<int64_t>;

// Stands for a variable itself, where an axis stands for that member of a `dim3`.
constexpr int WHOLE = -1;
// The expressions that are looked at for one size. This also ends cycles.
constexpr int MOST_STEPS = 300;

struct Place {
    const DeclRefExpr *name = nullptr;
    int axis = WHOLE;
};

struct Write {
    int axis;
    const Expr *value;
};

// Without what leaves its value as it is.
const Expr *bare(const Expr *e) {
    e = e->IgnoreParenCasts()->IgnoreImplicit();
    auto *omitted = dyn_cast<CXXDefaultArgExpr>(e);
    return omitted ? bare(omitted->getExpr()) : e;
}

bool is_dim3(const CXXRecordDecl *record) { return record && record->getIdentifier() && record->getName() == "dim3"; }

Place place_of(const Expr *e) {
    e = e->IgnoreParens();
    auto *member = dyn_cast<MemberExpr>(e);
    auto *field = member ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    if (!field || !is_dim3(dyn_cast<CXXRecordDecl>(field->getParent()))) return {dyn_cast<DeclRefExpr>(e)};
    return {dyn_cast<DeclRefExpr>(member->getBase()->IgnoreParens()), int(field->getFieldIndex())};
}

// What the program's own code does with each variable and function. An expression is visited before its operands.
struct Uses : DynamicRecursiveASTVisitor {
    const SourceManager &sources;
    llvm::DenseMap<const Decl *, std::vector<Write>> writes;
    llvm::MapVector<const FunctionDecl *, std::vector<const CallExpr *>> calls;
    // Those that are used in some other way, such as by their address.
    llvm::SetVector<const Decl *> escaped;
    llvm::DenseSet<const DeclRefExpr *> understood;

    Uses(const SourceManager &sources) : sources(sources) { ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true; }

    bool TraverseDecl(Decl *decl) override {
        auto *function = dyn_cast_or_null<FunctionDecl>(decl);
        bool is_skipped = !decl || sources.isInSystemHeader(decl->getLocation()) || (function && function->isDependentContext());
        return is_skipped || DynamicRecursiveASTVisitor::TraverseDecl(decl);
    }

    void note_write(const Expr *target, const Expr *value) {
        Place place = place_of(target);
        if (place.name && understood.insert(place.name).second)
            writes[place.name->getDecl()->getCanonicalDecl()].push_back({place.axis, value});
    }

    bool VisitImplicitCastExpr(ImplicitCastExpr *cast) override {
        if (cast->getCastKind() == CK_LValueToRValue || cast->getType().isConstQualified())
            understood.insert(place_of(cast->getSubExpr()).name);
        return true;
    }

    bool VisitBinaryOperator(BinaryOperator *binary) override {
        if (binary->getOpcode() == BO_Assign) note_write(binary->getLHS(), binary->getRHS());
        return true;
    }

    bool VisitCallExpr(CallExpr *call) override {
        if (auto *overloaded = dyn_cast<CXXOperatorCallExpr>(call)) {
            if (overloaded->getOperator() == OO_Equal) note_write(call->getArg(0), call->getArg(1));
        } else if (const FunctionDecl *callee = call->getDirectCallee()) {
            understood.insert(dyn_cast<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts()));
            calls[callee->getCanonicalDecl()].push_back(call);
        }
        return true;
    }

    bool VisitDeclRefExpr(DeclRefExpr *name) override {
        if (!understood.contains(name) && !name->getType().isConstQualified() && !name->isNonOdrUse())
            escaped.insert(name->getDecl()->getCanonicalDecl());
        return true;
    }
};

// Works out a number, or one axis of a `dim3`.
struct Evaluation {
    ASTContext &context;
    const Uses &uses;
    int steps = 0;

    Number of(const Expr *e, int axis) {
        Expr::EvalResult constant;
        if (++steps > MOST_STEPS || e->isValueDependent()) return {};
        if (axis == WHOLE && e->EvaluateAsInt(constant, context)) return constant.Val.getInt().tryExtValue();
        e = bare(e);
        if (auto *made = dyn_cast<CXXConstructExpr>(e); made && axis != WHOLE && is_dim3(made->getConstructor()->getParent())) {
            if (made->getConstructor()->isCopyOrMoveConstructor()) return of(made->getArg(0), axis);
            return made->getNumArgs() == 3 ? of(made->getArg(axis), WHOLE) : Number();
        }
        if (auto *binary = dyn_cast<BinaryOperator>(e)) return axis == WHOLE ? of_arithmetic(binary) : Number();
        Place place = place_of(e);
        auto *variable = place.name ? dyn_cast<VarDecl>(place.name->getDecl()) : nullptr;
        return variable ? of_variable(variable, place.axis == WHOLE ? axis : place.axis) : Number();
    }

    Number of_arithmetic(const BinaryOperator *binary) {
        Number left = of(binary->getLHS(), WHOLE), right = of(binary->getRHS(), WHOLE);
        if (!left || !right || !llvm::isUInt<31>(*left) || !llvm::isUInt<31>(*right)) return {};
        switch (binary->getOpcode()) {
        case BO_Add: return *left + *right;
        case BO_Sub: return *left - *right;
        case BO_Mul: return *left * *right;
        case BO_Div: return *right ? *left / *right : Number();
        default: return {};
        }
    }

    // Nothing, if it may get a value that is not among these.
    std::vector<Write> values_of(const VarDecl *variable, int axis) {
        if (variable->getType().isVolatileQualified() || uses.escaped.contains(variable->getCanonicalDecl())) return {};
        std::vector<Write> values = uses.writes.lookup(variable->getCanonicalDecl());
        llvm::erase_if(values, [&](Write write) { return write.axis != WHOLE && write.axis != axis; });
        if (auto *parameter = dyn_cast<ParmVarDecl>(variable)) {
            auto *function = dyn_cast<FunctionDecl>(parameter->getDeclContext());
            auto calls = uses.calls.lookup(function ? function->getCanonicalDecl() : nullptr);
            if (calls.empty() || uses.escaped.contains(function->getCanonicalDecl())) return {};
            for (const CallExpr *call : calls)
                if (unsigned index = parameter->getFunctionScopeIndex(); index < call->getNumArgs())
                    values.push_back({WHOLE, call->getArg(index)});
        } else if (const Expr *initial = variable->getAnyInitializer()) {
            // As in `dim3 block; block.x = 256;`.
            auto *made = dyn_cast<CXXConstructExpr>(bare(initial));
            bool is_blank = made && (made->getNumArgs() == 0 || made->getArg(0)->isDefaultArgument());
            if (values.empty() || !is_blank) values.push_back({WHOLE, initial});
        }
        return values;
    }

    Number of_variable(const VarDecl *variable, int axis) {
        Number agreed;
        for (Write write : values_of(variable, axis)) {
            Number value = of(write.value, write.axis == WHOLE ? axis : WHOLE);
            if (!value || (agreed && agreed != value)) return {};
            agreed = value;
        }
        return agreed;
    }
};

struct Report : ASTConsumer {
    std::string path;

    Report(std::string path) : path(path) {}

    void HandleTranslationUnit(ASTContext &context) override {
        if (context.getDiagnostics().hasErrorOccurred()) return;
        Uses uses(context.getSourceManager());
        uses.TraverseAST(context);
        std::error_code ignored;
        llvm::raw_fd_ostream out(path, ignored);
        std::unique_ptr<MangleContext> mangler(context.createMangleContext());
        auto write_name = [&](const FunctionDecl *kernel) {
            if (mangler->shouldMangleDeclName(kernel)) mangler->mangleName(GlobalDecl(kernel, KernelReferenceKind::Kernel), out);
            else out << kernel->getName();
        };
        auto is_kernel = [](const Decl *decl) {
            return isa<FunctionDecl>(decl) && decl->hasAttr<CUDAGlobalAttr>() && !decl->isTemplated();
        };
        for (const Decl *kernel : llvm::make_filter_range(uses.escaped, is_kernel)) {
            write_name(cast<FunctionDecl>(kernel));
            out << '\n';
        }
        for (auto &[callee, calls] : uses.calls)
            for (const CallExpr *call : calls) {
                auto *launch = dyn_cast<CUDAKernelCallExpr>(call);
                if (!launch || !is_kernel(callee)) continue;
                write_name(callee);
                for (int axis : {0, 1, 2})
                    if (Number length = Evaluation{context, uses}.of(launch->getConfig()->getArg(1), axis)) out << ' ' << *length;
                out << '\n';
            }
    }
};

// Its one argument is the path to write to.
struct Action : PluginASTAction {
    std::string path;

    ActionType getActionType() override { return AddBeforeMainAction; }
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override { return std::make_unique<Report>(path); }

    bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &arguments) override {
        if (arguments.size() == 1) path = arguments[0];
        return !path.empty();
    }
};

FrontendPluginRegistry::Add<Action> registered("lanewise_launch_sites", "finds the block sizes of launches");

} // namespace
