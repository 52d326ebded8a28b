/* launches COUNT [by-hand] [deep] [pending-elsewhere] [pending-here] [threads=N]
 *
 * Launches COUNT kernels on each thread's own queue, with clFinish after every hundred. */
#define CL_TARGET_OPENCL_VERSION 120
#include "clock.h"
#include <CL/cl.h>
#include <pthread.h>

enum { BACKLOG = 10000, MOST_THREADS = 256 };

static cl_context context;
static cl_device_id device;
static cl_kernel kernel;
static long count;
static int by_hand, depth, pending_here;
static pthread_barrier_t together;

static void launch(cl_command_queue queue, cl_event *event) {
    size_t items = 1;
    if (clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 0, 0, event)) abort();
}

/* Holds back what is enqueued next, until the result is set. */
static cl_event hold(cl_command_queue queue) {
    cl_event gate = clCreateUserEvent(context, 0);
    clEnqueueMarkerWithWaitList(queue, 1, &gate, 0);
    return gate;
}

static void run(cl_command_queue queue, long launches) {
    int batch = pending_here ? BACKLOG : 100;
    cl_event events[batch];
    for (long done = 0; done < launches; done += batch) {
        cl_event gate = pending_here ? hold(queue) : 0;
        for (int i = 0; i < batch; i++) launch(queue, by_hand ? &events[i] : 0);
        if (gate) clSetUserEventStatus(gate, CL_COMPLETE), clReleaseEvent(gate);
        clFinish(queue);
        for (int i = 0; by_hand && i < batch; i++) {
            cl_ulong time;
            for (int stage = 0; stage < 4; stage++)
                if (clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_QUEUED + stage, sizeof time, &time, 0)) abort();
            clReleaseEvent(events[i]);
        }
    }
}

static __attribute__((noinline)) void descend(cl_command_queue queue, int frames) {
    frames > 0 ? descend(queue, frames - 1) : run(queue, count);
    __asm__ volatile("");
}

static void *work(void *elapsed_ns) {
    cl_command_queue queue = clCreateCommandQueue(context, device, by_hand ? CL_QUEUE_PROFILING_ENABLE : 0, 0);
    run(queue, 1);
    pthread_barrier_wait(&together);
    double start = now_ns();
    descend(queue, depth);
    *(double *)elapsed_ns = now_ns() - start;
    pthread_barrier_wait(&together);
    return 0;
}

int main(int argc, char **argv) {
    int threads = 1, pending_elsewhere = 0;
    count = atol(argv[1]);
    for (int i = 2; i < argc; i++) {
        by_hand |= !strcmp(argv[i], "by-hand");
        pending_here |= !strcmp(argv[i], "pending-here");
        pending_elsewhere |= !strcmp(argv[i], "pending-elsewhere");
        if (!strcmp(argv[i], "deep")) depth = 15; /* With the frames around them, 20. */
        sscanf(argv[i], "threads=%d", &threads);
    }
    cl_platform_id platform;
    const char *source = "kernel void idle() {}";
    if (clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) abort();
    context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
    clBuildProgram(program, 1, &device, 0, 0, 0);
    kernel = clCreateKernel(program, "idle", 0);

    cl_command_queue other = clCreateCommandQueue(context, device, 0, 0);
    cl_event gate = hold(other);
    for (int i = 0; pending_elsewhere && i < BACKLOG; i++) launch(other, 0);

    pthread_t ids[MOST_THREADS];
    double elapsed_ns[MOST_THREADS], sum_ns = 0;
    pthread_barrier_init(&together, 0, threads);
    for (int i = 0; i < threads; i++) pthread_create(&ids[i], 0, work, &elapsed_ns[i]);
    for (int i = 0; i < threads; i++) pthread_join(ids[i], 0), sum_ns += elapsed_ns[i];
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(other);

    printf("ns %f\n", sum_ns / threads / count);
    printf("kernels %ld\n", threads * (count + (pending_here ? BACKLOG : 100)) + pending_elsewhere * BACKLOG);
    char line[256];
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmHWM:", 6)) printf("peak_kib %ld\n", atol(line + 6));
}
