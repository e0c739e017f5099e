// What LLVM's C API lacks for reading only some functions of a module.
#include <llvm-c/Core.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

using namespace llvm;

extern "C" LLVMBool lanewise_read_body(LLVMValueRef function) {
    return errorToBool(unwrap<Function>(function)->materialize());
}

// Drops the bodies that have not been read, and reads the rest of the module.
extern "C" LLVMBool lanewise_finish_reading(LLVMModuleRef module) {
    for (Function &function : *unwrap(module))
        if (function.isMaterializable()) {
            function.deleteBody();
            function.setComdat(nullptr);
        }
    return errorToBool(unwrap(module)->materializeAll());
}
