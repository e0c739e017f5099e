/* Draws the Mandelbrot set with OpenCL, checks every pixel against plain C, and prints the speed of both.
 *
 *     cc -O2 -ffp-contract=off mandelbrot.c -lOpenCL -lm -o mandelbrot
 *     lanewise run -- ./mandelbrot picture.bmp
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 1600, HEIGHT = 1200, LIMIT = 500, RUNS = 5 };
static const float LEFT = -0.80f, BOTTOM = 0.075f, STEP = 0.08f / WIDTH;

/* One text for both sides. Neither fuses multiplications with additions, so they agree to the bit. */
#define BOTH(...) static __VA_ARGS__ static const char *SHARED = #__VA_ARGS__;
BOTH(int escape_time(float cx, float cy, int limit) {
    float x = 0, y = 0;
    int n = 0;
    for (; n < limit && x * x + y * y <= 4; n++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return n;
})

static const char *KERNEL =
    "kernel void draw(global int *times, float left, float bottom, float step, int limit) {"
    "    int x = get_global_id(0), y = get_global_id(1);"
    "    times[y * get_global_size(0) + x] = escape_time(left + x * step, bottom + y * step, limit);"
    "}";

static void check(cl_int status, const char *action) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "could not %s: OpenCL error %d\n", action, status);
    exit(1);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static cl_kernel build(cl_context context, cl_device_id device) {
    cl_int status;
    const char *source[] = {"#pragma OPENCL FP_CONTRACT OFF\n", SHARED, KERNEL};
    cl_program program = clCreateProgramWithSource(context, 3, source, NULL, &status);
    check(status, "create the program");
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (status != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "%s\n", log);
    }
    check(status, "build the program");
    cl_kernel kernel = clCreateKernel(program, "draw", &status);
    check(status, "create the kernel");
    clReleaseProgram(program);
    return kernel;
}

/* Fills `times`, and returns the seconds of the quickest run. */
static double draw(cl_device_id device, cl_int *times) {
    cl_int status, limit = LIMIT;
    size_t grid[] = {WIDTH, HEIGHT}, bytes = sizeof *times * WIDTH * HEIGHT;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, &status);
    check(status, "create a buffer");
    cl_kernel kernel = build(context, device);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "set the buffer");
    check(clSetKernelArg(kernel, 1, sizeof LEFT, &LEFT), "set the left edge");
    check(clSetKernelArg(kernel, 2, sizeof BOTTOM, &BOTTOM), "set the bottom edge");
    check(clSetKernelArg(kernel, 3, sizeof STEP, &STEP), "set the step");
    check(clSetKernelArg(kernel, 4, sizeof limit, &limit), "set the limit");

    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = seconds();
        check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, grid, NULL, 0, NULL, NULL), "launch the kernel");
        check(clFinish(queue), "wait for the kernel");
        best = fmin(best, seconds() - start);
    }
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, times, 0, NULL, NULL), "read the result");

    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return best;
}

/* A BMP file with 32 bits for each pixel, bottom row first. Returns whether it was written. */
static int write_picture(const char *path, const cl_int *times) {
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    uint32_t header[13] = {54 + 4 * WIDTH * HEIGHT, 0, 54, 40, WIDTH, HEIGHT, 1 | 32 << 16};
    fwrite("BM", 2, 1, file);
    fwrite(header, sizeof header, 1, file);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        uint8_t pixel[4] = {0, 0, 0, 255};
        for (int channel = 0; channel < 3 && times[i] < LIMIT; channel++)
            pixel[channel] = 127.5 + 127.5 * cos(2.6 * log(times[i] + 1) - 0.7 * channel - 0.8);
        fwrite(pixel, sizeof pixel, 1, file);
    }
    return !(ferror(file) | fclose(file));
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "mandelbrot.bmp";
    static cl_int times[WIDTH * HEIGHT];
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "name the device");
    double on_device = draw(device, times);

    long wrong = 0, iterations = 0;
    double start = seconds();
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int expected = escape_time(LEFT + x * STEP, BOTTOM + y * STEP, LIMIT);
            wrong += times[y * WIDTH + x] != expected;
            iterations += expected;
        }
    double in_c = seconds() - start;

    printf("%s\n", name);
    printf("  OpenCL:  %7.1f ms, %5.2f billion iterations a second\n", on_device * 1e3, iterations / on_device / 1e9);
    printf("  plain C: %7.1f ms on one thread, %.1f times as long\n", in_c * 1e3, in_c / on_device);
    printf("  %ld of %d pixels differ\n", wrong, WIDTH * HEIGHT);
    if (!write_picture(path, times)) {
        perror(path);
        return 1;
    }
    printf("  wrote %s\n", path);
    return wrong != 0;
}
