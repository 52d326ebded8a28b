/* names COUNT spans|kernels|arguments
 *
 * Makes COUNT events that all differ: in a range's name, a kernel's name or a kernel's argument. */
#define CL_TARGET_OPENCL_VERSION 120
#include "clock.h"
#include <CL/cl.h>
#include <nvtx3/nvToolsExt.h>

/* Numbers in names are folded in some reports, so these count in letters. */
static const char *name_of(long number) {
    static char name[] = "request_aaaaaa";
    for (char *letter = name + strlen(name) - 1; *letter != '_'; letter--) {
        *letter = 'a' + number % 26;
        number /= 26;
    }
    return name;
}

static void launch_all(long count, int differ_in_name) {
    cl_platform_id platform;
    cl_device_id device;
    const char *source = "kernel void idle(long step) {}";
    if (clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) abort();
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
    clBuildProgram(program, 1, &device, 0, 0, 0);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);

    for (long step = 0; step < count; step++) {
        size_t items = 1;
        cl_kernel kernel = clCreateKernel(program, differ_in_name ? name_of(step) : "idle", 0);
        clSetKernelArg(kernel, 0, sizeof step, &step);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 0, 0, 0)) abort();
        clReleaseKernel(kernel);
        if (step % 100 == 99) clFinish(queue);
    }
    clFinish(queue);
}

int main(int argc, char **argv) {
    long count = atol(argv[1]);
    if (strcmp(argv[2], "spans")) {
        launch_all(count, !strcmp(argv[2], "kernels"));
        return 0;
    }
    for (long step = 0; step < count; step++) {
        nvtxRangePushA(name_of(step));
        nvtxRangePop();
    }
}
