// Usage: faults SOURCE CASE OK. Runs a kernel of faults.cl, or one of the host's own faults:
//   two_queues, and without a line: read_too_early: unordered-commands, bad_argument: misuse, forgotten: leak
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef OPTIONS
#define OPTIONS ""
#endif

int main(int argc, char **argv) {
    static char text[1 << 14];
    static int words[64];
    const char *source = text, *name = argv[2];
    int ok = atoi(argv[3]);
    fread(text, 1, sizeof text - 1, fopen(argv[1], "r"));

    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
    cl_device_id device;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL);
    cl_command_queue queues[2];
    for (int q = 0; q < 2; q++) queues[q] = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, OPTIONS, NULL, NULL)) return 2;
    int is_hosts = strstr("two_queues read_too_early bad_argument forgotten", name) != NULL;
    cl_kernel kernel = clCreateKernel(program, is_hosts ? "fill" : name, NULL);
    cl_mem_flags flags[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 0};
    cl_mem buffers[3];
    for (int b = 0; b < 3; b++) {
        buffers[b] = clCreateBuffer(context, flags[b], sizeof words, flags[b] ? words : NULL, NULL);
        clSetKernelArg(kernel, b, sizeof(cl_mem), &buffers[b]);
    }
    clSetKernelArg(kernel, 3, 32 * sizeof(int), NULL);
    clSetKernelArg(kernel, 4, sizeof ok, &ok);
    if (!strcmp(name, "bad_argument") && !ok) clSetKernelArg(kernel, 9, sizeof ok, &ok);

    size_t items = 64, group = 32;
    cl_event first;
    clEnqueueNDRangeKernel(queues[0], kernel, 1, NULL, &items, &group, 0, NULL, &first);
    // Whether or not the first command has finished by now, nothing orders the second after it.
    if (is_hosts) usleep(20000);
    cl_event *after = ok ? &first : NULL;
    if (!strcmp(name, "two_queues")) clEnqueueNDRangeKernel(queues[1], kernel, 1, NULL, &items, &group, ok, after, NULL);
    if (!strcmp(name, "read_too_early")) clEnqueueReadBuffer(queues[1], buffers[0], CL_TRUE, 0, 4, words, ok, after, NULL);

    for (int q = 0; q < 2; q++) clFinish(queues[q]), clReleaseCommandQueue(queues[q]);
    for (int b = !strcmp(name, "forgotten") && !ok; b < 3; b++) clReleaseMemObject(buffers[b]);
    clReleaseEvent(first), clReleaseKernel(kernel), clReleaseProgram(program), clReleaseContext(context);
    return 0;
}
