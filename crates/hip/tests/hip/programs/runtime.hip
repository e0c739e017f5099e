#include <numeric>
#include <vector>

#include "check.h"

void boxes_are_copied_and_filled() {
    std::vector<char> in(5 * 4 * 3), out(in.size());
    std::iota(in.begin(), in.end(), 0);
    hipMemcpy3DParms copy = {};
    copy.extent = make_hipExtent(5, 4, 3), copy.kind = hipMemcpyDefault;
    copy.srcPtr = make_hipPitchedPtr(in.data(), 5, 5, 4);
    HIP(hipMalloc3D(&copy.dstPtr, copy.extent));
    HIP(hipMemcpy3DAsync(&copy));
    in.assign(in.size(), -1);
    hipPitchedPtr box = copy.dstPtr;
    HIP(hipMemset2D((char *)box.ptr + 1, box.pitch, 99, 2, 2));
    HIP(hipMemsetD16((char *)box.ptr + 4 * box.pitch, 0x0102, 2));
    HIP(hipMemcpy2D(out.data(), 5, box.ptr, box.pitch, 5, 12, hipMemcpyDeviceToHost));
    for (int i = 0; i < 60; i++) {
        CHECK(out[i] == (i < 10 && (i % 5 == 1 || i % 5 == 2) ? 99 : i >= 20 && i < 24 ? 2 - i % 2 : i));
    }
    FAILS(hipMemcpy2D(out.data(), 4, box.ptr, box.pitch, 5, 2, hipMemcpyDeviceToHost), hipErrorInvalidPitchValue);
    FAILS(hipMemset(box.ptr, 0, 12 * box.pitch + 1), hipErrorInvalidValue);
    FAILS(hipMemcpy(out.data(), box.ptr, 1, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
    FAILS(hipFree((char *)box.ptr + 1), hipErrorInvalidValue);
    HIP(hipFree(box.ptr));
    FAILS(hipFree(box.ptr), hipErrorInvalidValue);
    FAILS(hipMemcpy(box.ptr, in.data(), 1, hipMemcpyHostToDevice), hipErrorInvalidValue);
}

void pointers_are_known() {
    static int registered[100];
    auto type = [](const void *pointer) {
        hipPointerAttribute_t attributes;
        HIP(hipPointerGetAttributes(&attributes, pointer));
        return attributes.type;
    };
    HIP(hipHostRegister(registered, sizeof registered, 0));
    FAILS(hipHostRegister(registered + 1, 4, 0), hipErrorHostMemoryAlreadyRegistered);
    CHECK(type(registered + 99) == hipMemoryTypeHost && type(managed(4) + 3) == hipMemoryTypeManaged);
    HIP(hipHostUnregister(registered));
    CHECK(type(registered) == hipMemoryTypeUnregistered);
}

void freed_memory_is_reused_only_in_order() {
    hipStream_t mine, other;
    HIP(hipStreamCreate(&mine));
    HIP(hipStreamCreate(&other));
    int *first, *same, *apart;
    Gate gate(mine);
    HIP(hipMallocAsync(&first, 1000, mine));
    HIP(hipFreeAsync(first, mine));
    HIP(hipMallocAsync(&apart, 1000, other));
    HIP(hipMallocAsync(&same, 1000, mine));
    CHECK(apart != first && same == first);
    gate.open = true;
    HIP(hipDeviceSynchronize());
}

void events_order_streams_and_tell_the_time() {
    hipStream_t early, late;
    hipEvent_t start, stop;
    int *digits = managed(), *flag = managed(), priority;
    float milliseconds;
    HIP(hipStreamCreateWithPriority(&early, hipStreamNonBlocking, -100));
    HIP(hipStreamCreateWithFlags(&late, hipStreamNonBlocking));
    CHECK(hipStreamGetPriority(early, &priority) == hipSuccess && priority == -1);
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&stop));
    HIP(hipEventRecord(start, early));
    HIP(hipStreamWaitValue32(early, flag, 5, hipStreamWaitValueGte));
    append<<<1, 1, 0, early>>>(digits, 1);
    HIP(hipEventRecord(stop, early));
    HIP(hipStreamWaitEvent(late, stop));
    append<<<1, 1, 0, late>>>(digits, 2);
    CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipErrorNotReady && hipGetLastError() == hipSuccess);
    HIP(hipStreamWriteValue32(0, flag, 6, 0));
    HIP(hipStreamSynchronize(late));
    CHECK(*digits == 12 && hipEventElapsedTime(&milliseconds, start, stop) == hipSuccess && milliseconds > 0);
    HIP(hipStreamDestroy(late));
    HIP(hipStreamCreate(&early));
    FAILS(hipStreamQuery(late), hipErrorContextIsDestroyed);
}

void a_fault_outlives_its_stream() {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));
    each<<<1, 1, 0, stream>>>([] __device__(int t) { assert(t); });
    HIP(hipStreamDestroy(stream));
    FAILS(hipDeviceSynchronize(), hipErrorAssert);
}

__device__ int counter = 5;

void each_device_has_its_own_variables_until_it_is_reset() {
    int value = 8, *address[2];
    HIP(hipMemcpyToSymbol(counter, &value, sizeof value));
    FAILS(hipMemcpyToSymbol(counter, &value, sizeof value, 1), hipErrorInvalidValue);
    FAILS(hipMemcpyToSymbol(value, &value, sizeof value), hipErrorInvalidSymbol);
    for (int device : {0, 1}) {
        HIP(hipSetDevice(device));
        HIP(hipGetSymbolAddress((void **)&address[device], counter));
    }
    CHECK(hipMemcpyFromSymbol(&value, counter, sizeof value) == hipSuccess && value == 5);
    HIP(hipMemcpyPeer(address[1], 1, address[0], 0, sizeof value));
    on_device(1, [] __device__(int) { assert(counter == 8); });
    HIP(hipDeviceReset());
    on_device(1, [] __device__(int) { assert(counter == 5); });
}

int main() {
    boxes_are_copied_and_filled(), pointers_are_known(), freed_memory_is_reused_only_in_order();
    events_order_streams_and_tell_the_time(), a_fault_outlives_its_stream();
    each_device_has_its_own_variables_until_it_is_reset();
}
