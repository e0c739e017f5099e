// What waits for what, and how long memory lasts.
#include <vector>

#include "check.h"

hipStream_t stream, side;
int *digits;

// Makes it likely that a call which does not wait runs first.
void delay(hipStream_t stream) {
    HIP(hipLaunchHostFunc(stream, [](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }, nullptr));
}

template <class T> T *on_the_device(size_t count) {
    T *memory;
    HIP(hipMalloc(&memory, count * sizeof(T)));
    HIP(hipMemset(memory, 0, count * sizeof(T)));
    return memory;
}

__global__ void set(int *to, int value) { *to = value; }
__global__ void copy(int *to, const int *from) { *to = *from; }

template <class Record> hipGraph_t captured(Record record) {
    hipGraph_t graph;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    record();
    HIP(hipStreamEndCapture(stream, &graph));
    return graph;
}

hipGraphExec_t consume(hipGraph_t graph, unsigned flags = 0) {
    hipGraphExec_t exec;
    HIP(hipGraphInstantiateWithFlags(&exec, graph, flags));
    HIP(hipGraphDestroy(graph));
    return exec;
}

void a_pageable_source_is_read_in_its_turn() {
    int *there = on_the_device<int>(1), source = 1;
    delay(stream);
    HIP(hipLaunchHostFunc(stream, [](void *source) { *(int *)source = 2; }, &source));
    HIP(hipMemcpy2DAsync(there, 4, &source, 4, 4, 1, hipMemcpyHostToDevice, stream));
    source = 3;
    HIP(hipMemcpyAsync(&source, there, 4, hipMemcpyDeviceToHost, side));
    CHECK(source == 2);
}

void blocking_calls_follow_the_device_that_owns_the_memory() {
    HIP(hipSetDevice(1));
    int *there = on_the_device<int>(1), seen;
    for (bool clears : {false, true}) {
        HIP(hipSetDevice(1));
        delay(0);
        set<<<1, 1>>>(there, 7);
        HIP(hipSetDevice(0));
        if (clears) HIP(hipMemset(there, 0, 4));
        HIP(hipMemcpy(&seen, there, 4, hipMemcpyDeviceToHost));
        CHECK(seen == (clears ? 0 : 7));
    }
}

void a_fill_at_an_offset_blocks() {
    int *there = on_the_device<int>(2), seen;
    delay(0);
    HIP(hipMemset(there + 1, 1, 4));
    HIP(hipMemcpyAsync(&seen, there + 1, 4, hipMemcpyDeviceToHost, side));
    CHECK(seen == 0x01010101);
}

void launches_of_a_graph_run_in_order() {
    hipEvent_t event;
    HIP(hipEventCreate(&event));
    for (bool has_an_event_node : {false, true}) {
        hipGraphExec_t exec = consume(captured([&] {
            if (has_an_event_node) HIP(hipStreamWaitEvent(stream, event, hipEventWaitExternal));
            append<<<1, 1, 0, stream>>>(digits, 2);
        }));
        delay(stream);
        set<<<1, 1, 0, stream>>>(digits, 1);
        HIP(hipGraphLaunch(exec, stream));
        HIP(hipGraphLaunch(exec, side));
        HIP(hipStreamSynchronize(side));
        CHECK(*digits == 122);
    }
}

hipGraph_t through_scratch(int value) {
    return captured([&] {
        int *scratch;
        HIP(hipMallocAsync(&scratch, 8 << 20, stream));
        set<<<1, 1, 0, stream>>>(scratch, value);
        copy<<<1, 1, 0, stream>>>(digits, scratch);
        HIP(hipFreeAsync(scratch, stream));
        FAILS(hipFreeAsync(scratch, stream), hipErrorInvalidValue);
    });
}

void a_graph_may_be_updated_and_destroyed_in_flight() {
    hipGraphExec_t exec = consume(through_scratch(4));
    hipGraph_t other = through_scratch(5);
    hipGraphNode_t faulty;
    hipGraphExecUpdateResult update;
    Gate gate(stream);
    HIP(hipGraphLaunch(exec, stream));
    HIP(hipGraphExecUpdate(exec, other, &faulty, &update));
    HIP(hipGraphLaunch(exec, stream));
    HIP(hipGraphDestroy(other));
    HIP(hipGraphExecDestroy(exec));
    gate.open = true;
    CHECK(hipStreamSynchronize(stream) == hipSuccess && *digits == 5);
}

void each_launch_gives_the_program_the_memory_anew() {
    int *result;
    auto allocate = [&] {
        HIP(hipMallocAsync(&result, 8 << 20, stream));
        set<<<1, 1, 0, stream>>>(result, 6);
    };
    hipGraphExec_t maker = consume(captured(allocate));
    hipGraphExec_t freer = consume(captured([&] { HIP(hipFreeAsync(result, stream)); }));
    for (int way = 0; way < 6; way++) {
        HIP(hipGraphLaunch(maker, stream));
        FAILS(hipGraphLaunch(maker, stream), hipErrorInvalidValue);
        HIP(way % 3 == 0 ? hipFree(result) : way % 3 == 1 ? hipFreeAsync(result, stream) : hipGraphLaunch(freer, stream));
        FAILS(hipFree(result), hipErrorInvalidValue);
        FAILS(hipGraphLaunch(freer, stream), hipErrorInvalidValue);
    }
    maker = consume(captured(allocate), hipGraphInstantiateFlagAutoFreeOnLaunch);
    HIP(hipGraphLaunch(maker, stream));
    HIP(hipGraphLaunch(maker, stream));
    HIP(hipGraphExecDestroy(maker));
    copy<<<1, 1, 0, stream>>>(digits, result);
    CHECK(hipFree(result) == hipSuccess && *digits == 6);
}

void a_capture_never_waits_for_an_outside_event() {
    hipEvent_t event;
    hipGraph_t graph;
    HIP(hipEventCreate(&event));
    Gate gate(side);
    HIP(hipEventRecord(event, side));
    for (int turn = 0; turn < 2; turn++) {
        HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
        FAILS(hipStreamWaitEvent(stream, event), hipErrorStreamCaptureIsolation);
        FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
        gate.open = true;
        HIP(hipEventSynchronize(event));
    }
}

hipMemPool_t pool_that_keeps_all() {
    hipMemPool_t pool;
    hipMemPoolProps properties = {};
    properties.allocType = hipMemAllocationTypePinned, properties.location.type = hipMemLocationTypeDevice;
    uint64_t all = ~0ull;
    HIP(hipMemPoolCreate(&pool, &properties));
    HIP(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &all));
    return pool;
}

uint64_t gauge(hipMemPool_t pool, hipMemPoolAttr which) {
    uint64_t bytes;
    HIP(hipMemPoolGetAttribute(pool, which, &bytes));
    return bytes;
}

void a_pool_serves_any_size_from_what_it_has() {
    hipMemPool_t pool = pool_that_keeps_all();
    char *parts[4];
    for (size_t bytes = 4096; bytes <= 1 << 20; bytes += 4096) {
        HIP(hipMallocFromPoolAsync((void **)parts, bytes, pool, stream));
        HIP(hipFreeAsync(parts[0], stream));
        HIP(hipStreamSynchronize(stream));
    }
    Gate gate(stream);
    for (int count : {4, 1, 3, 2}) {
        for (int i = 0; i < count; i++) HIP(hipMallocFromPoolAsync((void **)parts + i, (1 << 20) / count - 999, pool, stream));
        FAILS(hipMemsetAsync(parts[0], 0, (1 << 20) / count, stream), hipErrorInvalidValue);
        for (int i = 0; i < count; i++) HIP(hipFreeAsync(parts[i], stream));
    }
    gate.open = true;
    HIP(hipStreamSynchronize(stream));
    CHECK(gauge(pool, hipMemPoolAttrReservedMemHigh) == 1 << 20);
    HIP(hipMemPoolTrimTo(pool, 0));
    CHECK(gauge(pool, hipMemPoolAttrReservedMemCurrent) == 0 && gauge(pool, hipMemPoolAttrUsedMemCurrent) == 0);
}

void pieces_of_a_pool_never_overlap() {
    hipMemPool_t pool = pool_that_keeps_all();
    struct { char *memory; size_t bytes; } live[16] = {};
    unsigned random = 1;
    auto next = [&] { return (random = random * 1664525 + 1013904223) >> 12; };
    for (int turn = 0; turn < 2000; turn++) {
        unsigned index = next() % 16;
        auto &[memory, bytes] = live[index];
        hipStream_t own = index % 2 ? stream : side;
        std::vector<char> seen(bytes);
        HIP(hipMemcpyAsync(seen.data(), memory, bytes, hipMemcpyDeviceToHost, own));
        CHECK(seen == std::vector<char>(bytes, index));
        HIP(hipFreeAsync(memory, own));
        HIP(hipMallocFromPoolAsync((void **)&memory, bytes = 1 + next() % 20000, pool, own));
        HIP(hipMemsetAsync(memory, index, bytes, own));
    }
    CHECK(gauge(pool, hipMemPoolAttrReservedMemHigh) < 3 * gauge(pool, hipMemPoolAttrUsedMemHigh));
}

__global__ void count_up(int *counts) { counts[threadIdx.x]++; }

// One thread launches on a stream that the null stream follows, while another launches and copies on the null stream.
void threads_never_overlap_with_the_null_stream(hipStream_t other) {
    const int n = 1024, turns = 20000;
    int *counts = on_the_device<int>(n);
    std::thread launcher([&] {
        for (int turn = 0; turn < turns; turn++) {
            count_up<<<1, n, 0, other>>>(counts);
            HIP(hipStreamSynchronize(other));
        }
    });
    std::vector<int> seen(n);
    auto look = [&] {
        HIP(hipMemcpy(seen.data(), counts, n * sizeof(int), hipMemcpyDeviceToHost));
        CHECK(seen == std::vector<int>(n, seen[0]));
    };
    for (int turn = 0; turn < turns; turn++) count_up<<<1, n>>>(counts), look(), look();
    launcher.join(), look();
    CHECK(seen[0] == 2 * turns);
}

int main() {
    digits = managed();
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    HIP(hipStreamCreateWithFlags(&side, hipStreamNonBlocking));
    a_pageable_source_is_read_in_its_turn(), blocking_calls_follow_the_device_that_owns_the_memory();
    a_fill_at_an_offset_blocks(), launches_of_a_graph_run_in_order(), a_graph_may_be_updated_and_destroyed_in_flight();
    each_launch_gives_the_program_the_memory_anew(), a_capture_never_waits_for_an_outside_event();
    a_pool_serves_any_size_from_what_it_has(), pieces_of_a_pool_never_overlap();
    hipStream_t blocking;
    HIP(hipStreamCreate(&blocking));
    threads_never_overlap_with_the_null_stream(blocking), threads_never_overlap_with_the_null_stream(nullptr);
}
