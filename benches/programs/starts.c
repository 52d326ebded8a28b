/* starts COUNT: enqueues a marker every millisecond, and prints the START that the driver gave each. */
#define CL_TARGET_OPENCL_VERSION 120
#include "clock.h"
#include <CL/cl.h>

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) abort();
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, 0);
    for (long i = atol(argv[1]); i > 0; i--) {
        cl_event event;
        cl_ulong start;
        clEnqueueMarkerWithWaitList(queue, 0, 0, &event);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, 0);
        clReleaseEvent(event);
        printf("%lu\n", start);
        for (double until = now_ns() + 1e6; now_ns() < until;) {}
    }
}
