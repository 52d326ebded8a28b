/* What ordinary programs do, on drivers for which a status query is not harmless. A gate that is
   still closed stands for a device that is still busy. */
#include "scenes.h"

static void show_early_queries(void) {
    cl_ulong (*count)(void) = EXTENSION("clCountEarlyQueriesSCRIPTED");
    printf("early %lu\n", count ? count() : 0);
}

/* Streams launches, releases things and waits for other work, all while the device is busy. */
SCENE(overlapping) {
    alarm(60);
    cl_command_queue queue = new_queue(0), other = new_queue(0);
    cl_event gate = new_gate(), side;
    launch_after(queue, zebra, gate);
    TIMES(3199) launch(queue, zebra, 0);
    OK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 64, 0, 0)));
    OK(clReleaseKernel(new_kernel("quokka_smile", 1)));
    OK(clRetainCommandQueue(queue) | clReleaseCommandQueue(queue) | clRetainContext(context) | clReleaseContext(context));
    cl_event open = new_gate();
    OK(clSetUserEventStatus(open, CL_COMPLETE));
    side = launch_after(other, quokka, open);
    OK(clWaitForEvents(1, &side));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    show_early_queries();
    vanish();
}

/* Waits for one command while later ones on its queue are still to run. */
SCENE(pipelined) {
    alarm(60);
    cl_command_queue queue = new_queue(0);
    cl_event earlier = 0, gate = new_gate();
    TIMES(20) {
        cl_event next_gate = new_gate(), event = launch_after(queue, zebra, next_gate);
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        if (earlier) OK(clWaitForEvents(1, &earlier));
        earlier = event, gate = next_gate;
    }
    show_early_queries();
    vanish();
}

/* On an out-of-order queue, a wait tells of what came before a barrier, and of nothing else. */
SCENE(behind_a_barrier) {
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event event;
    TIMES(10) launch(queue, zebra, 0);
    OK(clEnqueueBarrierWithWaitList(queue, 0, 0, 0));
    launch_after(queue, quokka, new_gate());
    launch(queue, zebra, &event);
    OK(clWaitForEvents(1, &event));
    show_early_queries();
    vanish();
}

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int called;

static void CL_CALLBACK count_under_lock(cl_event event, cl_int status, void *data) {
    pthread_mutex_lock(&programs_lock);
    called++;
    pthread_mutex_unlock(&programs_lock);
}

/* Enqueues and waits with a lock held that the callbacks take. */
SCENE(locked_callbacks) {
    alarm(10);
    void (*run_callbacks)(cl_event) = EXTENSION("clRunCallbacksSCRIPTED");
    cl_command_queue queue = new_queue(0);
    cl_event events[100];
    pthread_mutex_lock(&programs_lock);
    TIMES(100) {
        launch(queue, zebra, &events[i_]);
        OK(clSetEventCallback(events[i_], CL_COMPLETE, count_under_lock, 0));
    }
    OK(clFinish(queue));
    pthread_mutex_unlock(&programs_lock);
    TIMES(100) run_callbacks(events[i_]);
    OK(clFinish(queue));
    printf("called %d\n", called);
    vanish();
}

static void CL_CALLBACK release_buffer(cl_event event, cl_int status, void *memory) {
    OK(clReleaseMemObject(memory));
    called++;
}

/* Learns of each command's end only through a callback, which makes calls of its own. */
SCENE(only_callbacks) {
    alarm(10);
    cl_command_queue queue = new_queue(0), idle = new_queue(0);
    TIMES(10) {
        cl_event gate = new_gate(), event = launch_after(queue, zebra, gate);
        OK(clSetEventCallback(event, CL_COMPLETE, release_buffer, clCreateBuffer(context, CL_MEM_READ_WRITE, 4, 0, 0)));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    OK(clFinish(idle));
    printf("called %d\n", called);
    show_early_queries();
    vanish();
}

/* Works between an unmap and the next wait. */
SCENE(unmapping) {
    cl_command_queue queue = new_queue(0);
    TIMES(5) {
        OK(clEnqueueSVMUnmap(queue, &queue, 0, 0, 0));
        launch(queue, zebra, 0);
        burn(5);
        OK(clFinish(queue));
    }
}

SCENE(waiting_for_each) {
    cl_command_queue queue = new_queue(0);
    TIMES(20) {
        launch(queue, zebra, 0);
        OK(clFinish(queue));
    }
}

SCENE(many_gated_queues) {
    enum { QUEUES = 1000 };
    cl_ulong (*event_calls)(void) = EXTENSION("clCountEventCallsSCRIPTED");
    static cl_command_queue queues[QUEUES];
    static cl_event gates[QUEUES];
    TIMES(QUEUES) launch_after(queues[i_] = new_queue(0), zebra, gates[i_] = new_gate());
    TIMES(QUEUES) OK(clSetUserEventStatus(gates[i_], CL_COMPLETE));
    TIMES(QUEUES) OK(clFinish(queues[i_]));
    printf("calls %lu\n", event_calls());
}

SCENE(never_waiting) {
    cl_command_queue queue = new_queue(0);
    TIMES(50000) launch(queue, zebra, 0);
    vanish();
}

SCENE(never_waiting_behind_a_stuck_command) {
    cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    launch_after(queue, quokka, new_gate());
    TIMES(49999) launch(queue, zebra, 0);
    show_early_queries();
    vanish();
}

SCENE(abandoning_queues) {
    TIMES(100) {
        cl_command_queue queue = new_queue(0);
        launch(queue, zebra, 0);
        OK(clReleaseCommandQueue(queue));
    }
    vanish();
}

static void CL_CALLBACK count_destruction(cl_mem memory, void *data) { called++; }

/* Writes to 100 buffers of 128 MiB and releases each, without ever waiting. */
SCENE(abandoning_buffers) {
    static int host;
    cl_command_queue queue = new_queue(0);
    TIMES(100) {
        cl_mem memory = clCreateBuffer(context, CL_MEM_READ_WRITE, 128 << 20, 0, 0);
        OK(clSetMemObjectDestructorCallback(memory, count_destruction, 0));
        OK(clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, 4, &host, 0, 0, 0));
        OK(clReleaseMemObject(memory));
    }
    printf("destroyed %d\n", called);
}

/* The Khronos loader answers these itself. */
SCENE(looking_up) {
    const char *names[] = {"clGetICDLoaderInfoOCLICD", "clCreateFromGLBuffer", "clGetGLContextInfoKHR",
                           "clCreateSubDevicesEXT", "clGetKernelSubGroupInfoKHR"};
    int found = 0;
    TIMES(5) found += !!EXTENSION(names[i_]);
    printf("found %d\n", found);
}
