#include <hip/hiprtc.h>

#include <string>

#include "check.h"

#define RTC(call) CHECK((call) == HIPRTC_SUCCESS)

hiprtcProgram create(const char *source) {
    const char *header = "#define STEP 2", *name = "step.h";
    hiprtcProgram program;
    RTC(hiprtcCreateProgram(&program, source, "my \"file\".hip", 1, &header, &name));
    return program;
}

std::string text_of(hiprtcProgram program, decltype(hiprtcGetCodeSize) size, decltype(hiprtcGetCode) get) {
    size_t bytes;
    RTC(size(program, &bytes));
    std::string text(bytes, 0);
    RTC(get(program, &text[0]));
    return text;
}

// Runs a kernel of one pointer, passed as a block of bytes.
int result_of(const void *code, const char *name) {
    hipModule_t module;
    hipFunction_t function;
    int *result = managed();
    size_t bytes = sizeof result;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &result, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     HIP_LAUNCH_PARAM_END};
    HIP(hipModuleLoadData(&module, code));
    FAILS(hipModuleGetFunction(&function, module, "absent"), hipErrorNotFound);
    HIP(hipModuleGetFunction(&function, module, name));
    HIP(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, 0, nullptr, extra));
    HIP(hipModuleUnload(module));
    return *result;
}

void templates_are_found_by_name() {
    hiprtcProgram program = create(R"(
        #include <hip/hip_fp16.h>
        #include "step.h"
        template <int N> __global__ void add(int *sum) {
            atomicAdd(sum, int(half(N * STEP)) + SHIFT + powf(2, threadIdx.x));
        })");
    const char *options[] = {"--gpu-architecture=gfx90a", "-DSHIFT=(1 + 99)", "-O3"}, *name;
    RTC(hiprtcAddNameExpression(program, "add<5>"));
    RTC(hiprtcCompileProgram(program, 3, options));
    RTC(hiprtcGetLoweredName(program, "add<5>", &name));
    CHECK(result_of(text_of(program, hiprtcGetCodeSize, hiprtcGetCode).data(), name) == 4 * 110 + 15);
}

void parts_link() {
    const char *option = "-fgpu-rdc";
    hiprtcLinkState link;
    RTC(hiprtcLinkCreate(0, nullptr, nullptr, &link));
    for (auto source : {"__device__ int f() { return 9; }",
                        "__device__ int f(); extern \"C\" __global__ void k(int *p) { atomicAdd(p, f()); }"}) {
        hiprtcProgram program = create(source);
        RTC(hiprtcCompileProgram(program, 1, &option));
        std::string part = text_of(program, hiprtcGetBitcodeSize, hiprtcGetBitcode);
        RTC(hiprtcLinkAddData(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, &part[0], part.size(), "part", 0, 0, 0));
    }
    void *code;
    size_t bytes;
    RTC(hiprtcLinkComplete(link, &code, &bytes));
    CHECK(result_of(code, "k") == 36);
}

void faults_are_in_the_log() {
    hiprtcProgram program = create("\n__global__ void k() { missing(); }");
    CHECK(hiprtcCompileProgram(program, 0, nullptr) == HIPRTC_ERROR_COMPILATION);
    CHECK(text_of(program, hiprtcGetProgramLogSize, hiprtcGetProgramLog).find("my \"file\".hip:2:") == 0);
    hipModule_t module;
    FAILS(hipModuleLoadData(&module, "L"), hipErrorInvalidImage);
}

int main() { templates_are_found_by_name(), parts_link(), faults_are_in_the_log(); }
