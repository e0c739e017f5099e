// The driver API's modules of PTX, its linker and libraries, virtual memory, graphs, textures and look-up by name.
#include <cuda.h>

#include <string>

#include "check.h"

const std::string HEADING = ".version 7.5\n.target sm_80\n.address_size 64\n";

void a_module_of_ptx() {
    CUmodule module;
    CUfunction run;
    const std::string here = __FILE__;
    OK(cuModuleLoad(&module, (here.substr(0, here.rfind('/') + 1) + "module.ptx").c_str()));
    OK(cuModuleGetFunction(&run, module, "run"));
    int4 *out = managed<int4>(8);
    struct { long first; int second; } pair = {0, 100};
    float half = 0.25f;
    void *arguments[] = {&out, &pair, &half};
    OK(cuLaunchKernel(run, 1, 1, 1, 8, 1, 1, 32, 0, arguments, nullptr));
    OK(cuCtxSynchronize());
    for (int t = 0, factorial = 1; t < 8; factorial *= ++t)
        CHECK(out[t].x == 107 - t && out[t].y == factorial && out[t].z == (t % 2 ? -4 : 3) && out[t].w == -t);
    CUdeviceptr address;
    size_t bytes;
    unsigned launches;
    OK(cuModuleGetGlobal(&address, &bytes, module, "launches"));
    OK(cuMemcpyDtoH(&launches, address, 4));
    CHECK(bytes == 4 && launches == 1);
    OK(cuModuleUnload(module));
}

void faults_reach_the_log() {
    char log[200];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    CUmodule module;
    const std::string bad = HEADING + ".visible .entry k() {\nret;\nfrob.u32 a, b;\n}";
    CHECK(cuModuleLoadDataEx(&module, bad.c_str(), 2, options, values) == CUDA_ERROR_INVALID_PTX && strstr(log, "line 6"));
}

// Stores what `twice` makes of its second argument.
const std::string CALLER = HEADING + R"(.extern .func (.param .b32 r) twice(.param .b32 x);
    .visible .entry store(.param .u64 out, .param .u32 value) {
        .reg .b32 %r; .reg .b64 %p;
        ld.param.u32 %r, [value];
        { .param .b32 x; .param .b32 r; st.param.b32 [x], %r; call (r), twice, (x); ld.param.b32 %r, [r]; }
        ld.param.u64 %p, [out]; st.global.b32 [%p], %r; ret;
    })";
const std::string CALLEE = HEADING + R"(.visible .func (.param .b32 r) twice(.param .b32 x) {
        .reg .b32 %r; ld.param.b32 %r, [x]; add.s32 %r, %r, %r; st.param.b32 [r], %r; ret;
    })";

CUfunction linked_kernel() {
    CUlinkState link;
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    void *image;
    size_t bytes;
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    for (const std::string &text : {CALLER, CALLEE})
        OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)text.c_str(), text.size() + 1, "part", 0, nullptr, nullptr));
    OK(cuLinkComplete(link, &image, &bytes));
    OK(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cuLinkDestroy(link));
    OK(cuLibraryGetKernel(&kernel, library, "store"));
    OK(cuKernelGetFunction(&function, kernel));
    return function;
}

void a_graph(CUfunction store) {
    int *out = managed(2), value = 4;
    void *arguments[] = {&out, &value};
    CUcontext context;
    CUgraph graph;
    CUgraphExec exec;
    CUgraphNode launch, copy;
    CUDA_KERNEL_NODE_PARAMS kernel = {store, 1, 1, 1, 1, 1, 1, 0, arguments};
    CUDA_MEMCPY3D box = {};
    box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    box.srcDevice = CUdeviceptr(out), box.dstDevice = CUdeviceptr(out + 1);
    box.WidthInBytes = box.srcPitch = box.dstPitch = 4, box.Height = box.Depth = 1;
    OK(cuCtxGetCurrent(&context));
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphAddKernelNode(&launch, graph, nullptr, 0, &kernel));
    OK(cuGraphAddMemcpyNode(&copy, graph, &launch, 1, &box, context));
    OK(cuGraphInstantiate(&exec, graph, 0));
    value = 21;
    OK(cuGraphExecKernelNodeSetParams(exec, launch, &kernel));
    OK(cuGraphLaunch(exec, 0));
    OK(cuCtxSynchronize());
    CHECK(out[1] == 42);
}

// One block of memory at two places, with a third place left empty.
void virtual_memory(CUfunction store) {
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr start;
    size_t page;
    int value = 8, found[2];
    OK(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemCreate(&memory, page + 1, &properties, 0) == CUDA_ERROR_INVALID_VALUE);
    OK(cuMemCreate(&memory, page, &properties, 0));
    OK(cuMemAddressReserve(&start, 3 * page, 0, 0, 0));
    OK(cuMemMap(start, page, 0, memory, 0));
    OK(cuMemMap(start + page, page, 0, memory, 0));
    CHECK(cuMemMap(start, page, 0, memory, 0) != CUDA_SUCCESS);
    OK(cuMemRelease(memory));
    OK(cuMemSetAccess(start, 2 * page, &access, 1));
    OK(cuMemsetD32(start, 5, page / 4));
    void *arguments[] = {&start, &value};
    OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    OK(cuMemcpyDtoH(found, start + page - 4, 8));
    CHECK(found[0] == 5 && found[1] == 16);
    CHECK(cuMemcpyDtoH(found, start + 2 * page - 4, 8) == CUDA_ERROR_INVALID_VALUE);
    OK(cuMemUnmap(start, 2 * page));
    CHECK(cuMemcpyDtoH(found, start, 4) == CUDA_ERROR_INVALID_VALUE);
    OK(cuMemAddressFree(start, 3 * page));
}

// Each pixel of level n holds n + 1, and of a cube's face its number.
void mipmaps_and_cubemaps() {
    const auto fill = [](CUarray array, size_t side, size_t faces, float first) {
        float pixels[6 * 16];
        for (size_t i = 0; i < side * side * faces; i++) pixels[i] = first + i / (side * side);
        CUDA_MEMCPY3D box = {};
        box.srcMemoryType = CU_MEMORYTYPE_HOST, box.srcHost = pixels, box.srcPitch = 4 * side, box.srcHeight = side;
        box.dstMemoryType = CU_MEMORYTYPE_ARRAY, box.dstArray = array;
        box.WidthInBytes = 4 * side, box.Height = side, box.Depth = faces;
        OK(cuMemcpy3D(&box));
    };
    CUDA_ARRAY3D_DESCRIPTOR shape = {4, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
    CUDA_TEXTURE_DESC sampling = {};
    sampling.flags = CU_TRSF_NORMALIZED_COORDINATES, sampling.mipmapFilterMode = CU_TR_FILTER_MODE_LINEAR;
    sampling.maxMipmapLevelClamp = 9;
    CUtexObject levels, cube, plain;
    CUarray array;
    OK(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, 3));
    for (int level = 0; level < 3; level++) {
        OK(cuMipmappedArrayGetLevel(&array, resource.res.mipmap.hMipmappedArray, level));
        fill(array, 4 >> level, 1, level + 1);
    }
    OK(cuTexObjectCreate(&levels, &resource, &sampling, nullptr));

    resource = {CU_RESOURCE_TYPE_ARRAY}, shape.Depth = 6, shape.Flags = CUDA_ARRAY3D_CUBEMAP;
    OK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    fill(resource.res.array.hArray, 4, 6, 0);
    OK(cuTexObjectCreate(&cube, &resource, &sampling, nullptr));

    const float corners[] = {1, 2, 3, 4};
    shape = {2, 2, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_TEXTURE_GATHER};
    OK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    CUDA_MEMCPY2D rows = {0, 0, CU_MEMORYTYPE_HOST, corners, 0, 0, 8, 0, 0, CU_MEMORYTYPE_ARRAY, 0, 0, resource.res.array.hArray, 0, 8, 2};
    OK(cuMemcpy2D(&rows));
    OK(cuTexObjectCreate(&plain, &resource, &sampling, nullptr));

    on_device(6, [=](unsigned t) {
        assert(tex2DLod<float>(levels, 0.5f, 0.5f, t / 2.0f) == fminf(1 + t / 2.0f, 3));
        assert(tex2DGrad<float>(levels, 0.5f, 0.5f, make_float2(0.5f, 0), make_float2(0, 0.25f)) == 2);
        const float far = t % 2 ? -2 : 2;
        assert(texCubemap<float>(cube, t / 2 == 0 ? far : 1, t / 2 == 1 ? far : 1, t / 2 == 2 ? far : -1) == t);
        const float4 around = tex2Dgather<float4>(plain, 0.5f, 0.5f);
        assert(around.x == 3 && around.y == 4 && around.z == 2 && around.w == 1);
    });
}

void calls_by_name() {
    CUresult (*total)(size_t *, CUdevice);
    CUdriverProcAddressQueryResult status;
    size_t bytes = 0;
    void *absent;
    OK(cuGetProcAddress("cuDeviceTotalMem", (void **)&total, 12000, 0, &status));
    CHECK(status == CU_GET_PROC_ADDRESS_SUCCESS && total(&bytes, 0) == CUDA_SUCCESS && bytes > 0);
    OK(cuGetProcAddress("cuNothing", &absent, 12000, 0, &status));
    CHECK(status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND && !absent);
}

int main() {
    OK(cudaFree(nullptr));
    a_module_of_ptx();
    faults_reach_the_log();
    const CUfunction store = linked_kernel();
    a_graph(store);
    virtual_memory(store);
    mipmaps_and_cubemaps();
    calls_by_name();
}
