// The argument is the -I option that finds standard.h.
#include <hip/hiprtc.h>

#include <string>

#include "check.h"
#include "standard.h"

std::string compiled(const char *source, const char *include, const char *standard) {
    const char *options[] = {include, standard, "-Wall", "-Werror"};
    hiprtcProgram program;
    size_t bytes;
    CHECK(!hiprtcCreateProgram(&program, source, "k.hip", 0, nullptr, nullptr));
    bool failed = hiprtcCompileProgram(program, 4, options);
    CHECK(!(failed ? hiprtcGetProgramLogSize : hiprtcGetCodeSize)(program, &bytes));
    std::string text(bytes, 0);
    CHECK(!(failed ? hiprtcGetProgramLog : hiprtcGetCode)(program, text.data()));
    if (failed) fputs(text.c_str(), stderr), exit(1);
    return text;
}

int main(int, char **arguments) {
    for (auto standard : {"-std=c++11", "-std=c++17", "-std=c++20"}) {
        hipModule_t module;
        hipFunction_t function;
        int *out = managed();
        void *parameters[] = {&out};
        HIP(hipModuleLoadData(&module, compiled("#include <standard.h>", arguments[1], standard).data()));
        HIP(hipModuleGetFunction(&function, module, "compute"));
        HIP(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters, nullptr));
        HIP(hipDeviceSynchronize());
        CHECK(*out == 116);
    }
    // Sources written for a compiler with no standard headers declare what they need, in either spelling.
    compiled("typedef long long int64_t; namespace std { template <class T> struct is_void; }", arguments[1], "-O3");
    compiled("typedef long int64_t;", arguments[1], "-O3");
}
