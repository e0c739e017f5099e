// An OpenCL driver that is the one in $SOUND_DRIVER, with the one fault that $FAULT names.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *(*sound_lookup)(const char *);
static cl_icd_dispatch sound;
static atomic_uint calls;

static cl_int loses_launches(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                             const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                             cl_event *event) {
    if (++calls % 5 == 0) return sound.clEnqueueMarkerWithWaitList(queue, count, waits, event);
    return sound.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

static cl_int fills_short(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t size, size_t offset,
                          size_t bytes, cl_uint count, const cl_event *waits, cl_event *event) {
    size_t kept = size == 2 && bytes > size ? bytes - size : bytes;
    return sound.clEnqueueFillBuffer(queue, buffer, pattern, size, offset, kept, count, waits, event);
}

static cl_command_queue runs_out_of_queues(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                                           cl_int *status) {
    if (++calls < 500) return sound.clCreateCommandQueue(context, device, flags, status);
    *status = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

static cl_int hangs(cl_command_queue queue) {
    if (++calls == 10) {
        for (;;) pause();
    }
    return sound.clFinish(queue);
}

// Every object starts with a pointer to its driver's one table of calls, so changing that table changes the driver.
__attribute__((constructor)) static void break_the_driver(void) {
    sound_lookup = dlsym(dlopen(getenv("SOUND_DRIVER"), RTLD_NOW), "clGetExtensionFunctionAddress");
    cl_platform_id platform;
    ((clIcdGetPlatformIDsKHR_fn)sound_lookup("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    sound = *table;
    uintptr_t page = (uintptr_t)table / getpagesize() * getpagesize();
    mprotect((void *)page, (uintptr_t)(table + 1) - page, PROT_READ | PROT_WRITE);

#define OFFER(call, fault) \
    if (!strcmp(getenv("FAULT"), #fault)) table->call = fault
    OFFER(clEnqueueNDRangeKernel, loses_launches);
    OFFER(clEnqueueFillBuffer, fills_short);
    OFFER(clCreateCommandQueue, runs_out_of_queues);
    OFFER(clFinish, hangs);
}

void *clGetExtensionFunctionAddress(const char *name) {
    return strcmp(name, "clGetPlatformInfo") ? sound_lookup(name) : (void *)sound.clGetPlatformInfo;
}
