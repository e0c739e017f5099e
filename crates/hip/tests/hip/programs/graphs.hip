#include "check.h"

int *digits;
hipStream_t stream, side;
hipEvent_t event;

int result_of(hipGraphExec_t exec) {
    *digits = 0;
    HIP(hipGraphLaunch(exec, stream));
    HIP(hipStreamSynchronize(stream));
    return *digits;
}

hipGraphExec_t instantiate(hipGraph_t graph) {
    hipGraphExec_t exec;
    HIP(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    return exec;
}

// Appends 1 in one stream, `middle` in another, and 3 in the first.
hipGraph_t capture(int middle) {
    hipGraph_t graph;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    append<<<1, 1, 0, stream>>>(digits, 1);
    HIP(hipEventRecord(event, stream));
    HIP(hipStreamWaitEvent(side, event));
    append<<<1, 1, 0, side>>>(digits, middle);
    HIP(hipEventRecord(event, side));
    HIP(hipStreamWaitEvent(stream, event));
    append<<<1, 1, 0, stream>>>(digits, 3);
    HIP(hipStreamEndCapture(stream, &graph));
    return graph;
}

void a_capture_follows_events_and_can_be_updated() {
    hipGraph_t graph = capture(2);
    hipGraphExec_t exec = instantiate(graph);
    CHECK(*digits == 0 && result_of(exec) == 123 && result_of(exec) == 123);

    hipGraphNode_t nodes[4], faulty;
    hipGraphExecUpdateResult update;
    size_t count = 4;
    CHECK(hipGraphGetNodes(graph, nodes, &count) == hipSuccess && count == 3 && !nodes[3]);
    HIP(hipGraphExecUpdate(exec, capture(7), &faulty, &update));
    HIP(hipGraphNodeSetEnabled(exec, nodes[0], 0));
    hipKernelNodeParams kernel;
    HIP(hipGraphKernelNodeGetParams(nodes[2], &kernel));
    *(int *)kernel.kernelParams[1] += 6;
    HIP(hipGraphExecKernelNodeSetParams(exec, nodes[2], &kernel));
    HIP(hipGraphDestroy(graph));
    CHECK(result_of(exec) == 79);
    FAILS(hipGraphDestroyNode(nodes[0]), hipErrorInvalidValue);
}

void a_built_graph_runs_in_the_order_of_its_edges() {
    hipGraph_t graph;
    hipGraphNode_t host, child, fill, record;
    hipGraphExec_t refused;
    hipHostNodeParams doubling = {[](void *) { *digits *= 2; }, nullptr};
    hipMemsetParams four = {digits, 4, 1, 0, 4, 1};
    HIP(hipGraphCreate(&graph, 0));
    HIP(hipGraphAddHostNode(&host, graph, nullptr, 0, &doubling));
    HIP(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &four));
    HIP(hipGraphAddChildGraphNode(&child, graph, &fill, 1, capture(2)));
    HIP(hipGraphAddDependencies(graph, &child, &host, 1));
    CHECK(result_of(instantiate(graph)) == 2 * 4123);
    HIP(hipGraphAddEventRecordNode(&record, graph, &host, 1, event));
    CHECK(result_of(instantiate(graph)) == 2 * 4123 && hipEventQuery(event) == hipSuccess);
    HIP(hipGraphAddDependencies(graph, &record, &fill, 1));
    FAILS(hipGraphInstantiate(&refused, graph, nullptr, nullptr, 0), hipErrorInvalidValue);
}

void a_captured_copy_reads_its_source_at_each_launch() {
    hipGraph_t graph;
    int source = 1, *scratch;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    HIP(hipMallocAsync(&scratch, 4, stream));
    HIP(hipMemcpyAsync(scratch, &source, 4, hipMemcpyHostToDevice, stream));
    HIP(hipMemcpyAsync(digits, scratch, 4, hipMemcpyDefault, stream));
    HIP(hipFreeAsync(scratch, stream));
    HIP(hipStreamEndCapture(stream, &graph));
    source = 6;
    CHECK(result_of(instantiate(graph)) == 6);
}

void nodes_give_back_their_parameters() {
    hipGraph_t graph;
    hipGraphNode_t node;
    hipChannelFormatDesc format = hipCreateChannelDesc<float2>();
    hipMemcpy3DParms copy = {}, copy_back;
    HIP(hipGraphCreate(&graph, 0));
    HIP(hipMalloc3DArray(&copy.dstArray, &format, make_hipExtent(8, 8, 8), 0));
    copy.srcPtr = make_hipPitchedPtr(managed<char>(4096), 64, 48, 8), copy.extent = make_hipExtent(2, 3, 4);
    copy.srcPos = make_hipPos(8, 1, 2), copy.dstPos = make_hipPos(3, 2, 1), copy.kind = hipMemcpyDeviceToDevice;
    HIP(hipGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
    HIP(hipGraphMemcpyNodeGetParams(node, &copy_back));
    CHECK(!memcmp(&copy, &copy_back, offsetof(hipMemcpy3DParms, kind) + sizeof copy.kind));

    hipMemsetParams fill = {digits, 2, 1, 1, 9, 2}, back;
    FAILS(hipGraphMemsetNodeGetParams(node, &back), hipErrorInvalidValue);
    FAILS(hipGraphMemsetNodeSetParams(node, &fill), hipErrorInvalidValue);
    HIP(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
    HIP(hipGraphMemsetNodeGetParams(node, &back));
    CHECK(back.dst == digits && back.elementSize == 2 && back.pitch == 1 && back.value == 9 && back.width == 2);

    hipHostNodeParams host = {[](void *) {}, digits}, host_back;
    HIP(hipGraphAddHostNode(&node, graph, nullptr, 0, &host));
    CHECK(hipGraphHostNodeGetParams(node, &host_back) == hipSuccess && !memcmp(&host, &host_back, sizeof host));
}

void faulty_captures_fail_and_leave_the_streams_usable() {
    hipGraph_t graph;
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    FAILS(hipMemset(digits, 0, 4), hipErrorStreamCaptureImplicit);
    FAILS(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported);
    FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
    HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    HIP(hipEventRecord(event, stream));
    HIP(hipStreamWaitEvent(side, event));
    append<<<1, 1, 0, side>>>(digits, 1);
    FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
    CHECK(!graph && hipStreamSynchronize(side) == hipSuccess);
}

int main() {
    digits = managed();
    HIP(hipStreamCreate(&stream));
    HIP(hipStreamCreate(&side));
    HIP(hipEventCreate(&event));
    a_capture_follows_events_and_can_be_updated(), a_built_graph_runs_in_the_order_of_its_edges();
    a_captured_copy_reads_its_source_at_each_launch(), faulty_captures_fail_and_leave_the_streams_usable();
    nodes_give_back_their_parameters();
}
