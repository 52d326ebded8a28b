/* Ways to arrange work on queues. */
#include "scenes.h"

/* The awaited command stands behind many blocked ones. */
SCENE(overtaking) {
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = new_gate(), event;
    TIMES(200) launch_after(queue, quokka, gate);
    launch(queue, zebra, &event);
    OK(clWaitForEvents(1, &event));
    vanish();
}

SCENE(gated) {
    cl_command_queue queue = new_queue(0);
    cl_event gate = new_gate();
    launch_after(queue, zebra, gate);
    TIMES(99) launch(queue, zebra, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    vanish();
}

SCENE(failing) {
    cl_event gate = new_gate(), event = launch_after(new_queue(0), quokka, gate);
    OK(clSetUserEventStatus(gate, -1));
    printf("waited %d\n", -clWaitForEvents(1, &event));
    cl_command_queue queue = new_queue(0);
    launch(queue, zebra, 0);
    OK(clFinish(queue));
    vanish();
}

/* Each queue waits for the next, and the program only for the first. */
SCENE(chained) {
    cl_command_queue queues[4];
    cl_event gate = new_gate(), event = gate;
    for (int q = 0; q < 4; q++) launch(queues[q] = new_queue(0), zebra, 0);
    for (int q = 3; q >= 0; q--) {
        event = launch_after(queues[q], zebra, event);
        OK(clFlush(queues[q]));
    }
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &event));
    vanish();
}

/* Two queues take turns, 100 each. The gate keeps every command unfinished until all are enqueued. */
SCENE(relay) {
    cl_command_queue first = new_queue(0), second = new_queue(0);
    cl_event gate = new_gate(), event = gate;
    TIMES(100) event = launch_after(second, quokka, launch_after(first, zebra, event));
    OK(clFlush(first));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &event));
    OK(clFinish(first));
}

/* Makes and releases kernels and queues in turn, so that their handles come round again. */
SCENE(reusing) {
    for (int round = 0; round < 40; round++) {
        cl_command_queue_properties asked = round % 3 ? 0 : CL_QUEUE_PROFILING_ENABLE, given;
        cl_command_queue queue = new_queue(asked);
        cl_kernel kernel = new_kernel(round % 4 ? "zebra_stripes" : "quokka_smile", 1);
        launch(queue, kernel, 0);
        OK(clFinish(queue));
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof given, &given, 0));
        OK(given != asked);
        OK(clReleaseKernel(kernel));
        OK(clReleaseCommandQueue(queue));
    }
}

SCENE(cloning) {
    cl_command_queue queue = new_queue(0);
    cl_kernel source = new_kernel("quokka_smile", 7), clone = clCloneKernel(source, 0);
    OK(clReleaseKernel(source));
    launch(queue, clone, 0);
    OK(clFinish(queue));
}

static void *enqueue_many(void *shared) {
    cl_command_queue queue = shared ? shared : new_queue(0);
    cl_kernel kernel = new_kernel("zebra_stripes", 1);
    TIMES(250) {
        cl_event event;
        launch(queue, kernel, shared ? &event : 0);
        if (shared) running_ns(event);
    }
    if (!shared) OK(clFinish(queue));
    return 0;
}

/* Half of the threads share a queue and wait for each launch. */
SCENE(crowd) {
    cl_command_queue shared = new_queue(CL_QUEUE_PROFILING_ENABLE);
    pthread_t threads[16];
    for (int t = 0; t < 16; t++) pthread_create(&threads[t], 0, enqueue_many, t % 2 ? shared : 0);
    for (int t = 0; t < 16; t++) pthread_join(threads[t], 0);
    vanish();
}

static void *enqueue_and_leave(void *queue) {
    TIMES(50) launch(queue, zebra, 0);
    return 0;
}

SCENE(handing_over) {
    cl_command_queue queue = new_queue(0);
    pthread_t thread;
    pthread_create(&thread, 0, enqueue_and_leave, queue);
    pthread_join(thread, 0);
    OK(clFinish(queue));
    vanish();
}

static volatile int is_inside;
static void CL_CALLBACK linger(cl_mem memory, void *data) { for (is_inside = 1;;) pause(); }
static cl_event stalled_gate;
static void *open_and_finish(void *queue) { return clSetUserEventStatus(stalled_gate, CL_COMPLETE), clFinish(queue), queue; }

/* One thread never comes back from the destructor that its wait led to, and another waits for the same queue. */
SCENE(stalled_poll) {
    cl_command_queue queue = new_queue(0);
    cl_mem doomed = clCreateBuffer(context, CL_MEM_READ_WRITE, 4, 0, 0);
    cl_event gate = stalled_gate = new_gate();
    static int host;
    OK(clSetMemObjectDestructorCallback(doomed, linger, 0));
    OK(clEnqueueWriteBuffer(queue, doomed, CL_FALSE, 0, 4, &host, 1, &gate, 0));
    OK(clReleaseMemObject(doomed));
    TIMES(100) launch(queue, zebra, 0);
    pthread_t thread;
    pthread_create(&thread, 0, open_and_finish, queue);
    while (!is_inside) usleep(100);
    OK(clFinish(queue));
    vanish();
}

SCENE(shared_memory) {
    cl_int (*copy)(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint, const cl_event *, cl_event *) =
        EXTENSION("clEnqueueMemcpyINTEL");
    static char from[4096], to[4096];
    cl_command_queue queue = new_queue(0);
    for (int i = 1; i <= 5; i++) OK(copy(queue, i == 5, to, from, sizeof to, 0, 0, 0));
    vanish();
}

/* Only the calls whose parameters are the same in every revision of the extension. */
SCENE(command_buffer) {
    void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *) = EXTENSION("clCreateCommandBufferKHR");
    cl_int (*add)(void *, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *, cl_uint, void *, void *, void *) =
        EXTENSION("clCommandNDRangeKernelKHR");
    cl_int (*finalize)(void *) = EXTENSION("clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, void *, void *) = EXTENSION("clEnqueueCommandBufferKHR");
    cl_command_queue queue = new_queue(0);
    size_t items = ITEMS;
    cl_int status;
    void *commands = create(1, &queue, 0, &status);
    OK(status);
    OK(add(commands, 0, 0, zebra, 1, 0, &items, 0, 0, 0, 0, 0));
    OK(finalize(commands));
    TIMES(3) {
        /* A buffer can stay pending for a moment after its queue is finished. */
        while ((status = enqueue(0, 0, commands, 0, 0, 0)) == CL_INVALID_OPERATION) usleep(100);
        OK(status);
        OK(clFinish(queue));
    }
}

SCENE(unprofiled) {
    cl_command_queue queue = new_queue(0);
    cl_ulong flags, end;
    cl_event event;
    launch(queue, zebra, &event);
    OK(clFinish(queue));
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, 0));
    printf("flags %lu\nstatus %d\n", flags, -clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, 0));
}

SCENE(idle_finish) {
    cl_ulong (*event_calls)(void) = EXTENSION("clCountEventCallsSCRIPTED");
    cl_command_queue idle = new_queue(0), busy = new_queue(0);
    launch_after(busy, zebra, new_gate());
    TIMES(9999) launch(busy, zebra, 0);
    printf("while_enqueuing %lu\n", event_calls());
    cl_ulong before = event_calls();
    TIMES(1000) OK(clFinish(idle));
    printf("while_finishing %lu\n", event_calls() - before);
}

/* Prints the device's START of each launch, over about a third of a second. */
SCENE(paced) {
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    TIMES(300) {
        cl_event event;
        cl_ulong start;
        launch(queue, zebra, &event);
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, 0));
        printf("%lu\n", start);
        usleep(1000);
    }
}

/* Ten launches and ten markers, which nothing waits for. */
SCENE(unawaited) {
    cl_command_queue queue = new_queue(0);
    TIMES(10) launch(queue, zebra, 0);
    usleep(1000);
    TIMES(10) OK(clEnqueueMarkerWithWaitList(queue, 0, 0, 0));
}
