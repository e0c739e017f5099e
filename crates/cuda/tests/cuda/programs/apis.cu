// Where CUDA's calls differ from HIP's, whose own tests cover what the two share.
#include <cuda.h>
#include <nvrtc.h>

#include <string>

#include "check.h"

__global__ void __launch_bounds__(64) append(int *digits, int digit) { *digits = *digits * 10 + digit; }

void errors_and_properties() {
    CHECK(cudaSetDevice(99) == 101 && cudaPeekAtLastError() == 101 && cudaDeviceSynchronize() == cudaSuccess);
    CHECK(cudaGetLastError() == cudaErrorInvalidDevice && cudaGetLastError() == cudaSuccess);
    CHECK(cudaGetErrorName(cudaError_t(2)) == std::string("cudaErrorMemoryAllocation"));
    CHECK(cudaGetErrorString(cudaErrorMisalignedAddress) == std::string("cudaErrorMisalignedAddress"));
    CHECK(cuMemFree(8) == CUDA_ERROR_INVALID_VALUE && cudaGetLastError() == cudaSuccess);
    append<<<0, 1>>>(nullptr, 0);
    CHECK(cudaGetLastError() == cudaErrorInvalidConfiguration);

    cudaDeviceProp device;
    cudaPointerAttributes pointer;
    cudaFuncAttributes kernel;
    int major, warp;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(cudaDeviceGetAttribute(&major, cudaDeviceAttr(75), 0));
    OK(cuDeviceGetAttribute(&warp, CUdevice_attribute(10), 0));
    OK(cudaPointerGetAttributes(&pointer, nullptr));
    OK(cudaFuncGetAttributes(&kernel, append));
    CHECK(major == device.major && warp == 32 && pointer.type == cudaMemoryTypeUnregistered);
    CHECK(kernel.ptxVersion == 80 && kernel.maxThreadsPerBlock == 64);

    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 9, is_managed = 0;
    void *answers[] = {&type, &is_managed};
    OK(cuPointerGetAttributes(2, asked, answers, CUdeviceptr(managed())));
    CHECK(type == CU_MEMORYTYPE_DEVICE && is_managed == 1);
    OK(cuPointerGetAttributes(2, asked, answers, CUdeviceptr(&type)));
    CHECK(type == 0 && is_managed == 0);
}

void graphs_and_launches() {
    int *digits = managed();
    cudaStream_t stream;
    cudaGraph_t graphs[2];
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo update;
    OK(cudaStreamCreate(&stream));
    for (int i = 0; i < 2; i++) {
        const cudaLaunchConfig_t config = {1, 1, 0, stream};
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(cudaLaunchKernelEx(&config, append, digits, char(i + 1)));
        OK(cudaStreamEndCapture(stream, &graphs[i]));
    }
    OK(cudaGraphInstantiate(&exec, graphs[0], nullptr, nullptr, 0));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecUpdate(exec, graphs[1], &update));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaStreamSynchronize(stream));
    CHECK(*digits == 12 && update.result == cudaGraphExecUpdateSuccess);
}

void an_external_record_is_a_node() {
    cudaStream_t stream;
    cudaEvent_t event;
    OK(cudaStreamCreate(&stream));
    OK(cudaEventCreate(&event));
    for (unsigned flags : {cudaEventRecordDefault, cudaEventRecordExternal}) {
        cudaGraph_t graph;
        size_t nodes;
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(cudaEventRecordWithFlags(event, stream, flags));
        OK(cudaStreamEndCapture(stream, &graph));
        OK(cudaGraphGetNodes(graph, nullptr, &nodes));
        CHECK(nodes == (flags == cudaEventRecordExternal));
    }
}

template <class T, class = void> constexpr bool is_device_lambda = false;
template <class T> constexpr bool is_device_lambda<T, std::enable_if_t<__nv_is_extended_device_lambda_closure_type(T)>> = true;
static_assert(!is_device_lambda<int>);

void textures() {
    const float2 texels[] = {{1, 2}, {3, 4}};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {{cudaAddressModeClamp}, cudaFilterModeLinear};
    cudaTextureObject_t texture = 0;
    OK(cudaMallocArray(&resource.res.array.array, &format, 2));
    OK(cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice));
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    on_device(1, [=](unsigned) { assert(tex1D<float2>(texture, 1).y == 3); });
}

void compiling_at_run_time() {
    const char *source = R"(#include <cuda_bf16.h>
        extern "C" __global__ void fill(int *out) {
            int lane;
            asm("mov.u32 %0, %laneid;" : "=r"(lane));
            out[lane] = float(nv_bfloat16(lane)) + EXTRA;
        })";
    const char *options[] = {"-arch=sm_80", "--define-macro", "EXTRA=5", "--use_fast_math", "--absent"};
    nvrtcProgram program;
    size_t size;
    OK(nvrtcCreateProgram(&program, source, "fill.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 5, options) == NVRTC_ERROR_INVALID_OPTION);
    CHECK(nvrtcCompileProgram(program, 1, options) == NVRTC_ERROR_COMPILATION);
    OK(nvrtcGetProgramLogSize(program, &size));
    std::string text(size, 0);
    OK(nvrtcGetProgramLog(program, text.data()));
    CHECK(text.find("fill.cu:5") != text.npos);
    OK(nvrtcCompileProgram(program, 4, options));
    OK(nvrtcGetPTXSize(program, &size));
    text.resize(size);
    OK(nvrtcGetPTX(program, text.data()));

    CUmodule module;
    CUfunction fill;
    CUdeviceptr memory;
    int results[4];
    void *arguments[] = {&memory};
    CHECK(cuModuleLoadData(&module, ".version 8.0") == CUDA_ERROR_INVALID_PTX);
    OK(cuModuleLoadDataEx(&module, text.c_str(), 0, nullptr, nullptr));
    OK(cuModuleGetFunction(&fill, module, "fill"));
    int blocks, threads;
    auto shared_bytes = [](int size) { return size > 96 ? size_t(1) << 30 : 0; };
    OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, fill, shared_bytes, 0, 0));
    CHECK(blocks > 0 && threads == 96);
    OK(cuMemAlloc(&memory, sizeof results));
    OK(cuLaunchKernel(fill, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cuMemcpyDtoH(results, memory, sizeof results));
    CHECK(results[0] == 5 && results[3] == 8);
}

int main() {
    errors_and_properties();
    graphs_and_launches();
    an_external_record_is_a_node();
    textures();
    compiling_at_run_time();
}
