/* Makes the OpenCL calls that its arguments encode, valid or not, and prints all that it can see.
   With EXACT set it also prints what depends on timing, for a driver that has no threads.
   What commands keep alive is shown only once they were waited for: until then they may be running. */
#include "device.h"

enum { SLOTS = 3 };
static cl_command_queue queues[SLOTS];
static cl_mem buffers[SLOTS];
static cl_event events[SLOTS], gate;
static cl_kernel kernel;
static int is_exact, is_idle, commands, eventless, host[16];
static _Atomic int destroyed;

#define SHOW(call) show(#call, call)
static cl_int show(const char *call, cl_int status) { return printf("%.28s: %d\n", call, status), status; }

/* Asks a question with `room` bytes for the answer. */
#define ASK(get, object, name, room, shows_value) do { \
    cl_ulong value[4] = {0}; size_t needed = 0; \
    if (!show(#name, get(object, name, room, room ? value : 0, &needed))) printf("%zu bytes\n", needed); \
    if (shows_value) printf("%lx %lx %lx %lx\n", value[0], value[1], value[2], value[3]); } while (0)

static void CL_CALLBACK on_destruction(cl_mem memory, void *data) { destroyed++; }
static void show_destroyed(void) { if (is_exact && is_idle) printf("%d destroyed\n", destroyed); }

static void open_gate(cl_int status) {
    if (gate) SHOW(clSetUserEventStatus(gate, status)), SHOW(clReleaseEvent(gate)), gate = 0;
}

static void finish_all(void) {
    open_gate(CL_COMPLETE);
    for (int q = 0; q < SLOTS; q++) clFlush(queues[q]);
    for (int q = 0; q < SLOTS; q++) SHOW(clFinish(queues[q]));
    is_idle = 1;
    show_destroyed();
}

static void replace_queue(int slot, int kind) {
    cl_queue_properties flags = kind % 4, lists[][3] = {{0}, {CL_QUEUE_PROPERTIES, flags}, {CL_QUEUE_PROPERTIES, 1 << 20}, {1, 1}};
    cl_int status;
    cl_command_queue made = kind / 4 % 6 == 5 ? clCreateCommandQueue(context, device, flags, &status)
        : clCreateCommandQueueWithProperties(context, device, kind / 4 % 6 == 4 ? 0 : lists[kind / 4 % 6], &status);
    if (SHOW(status)) return;
    finish_all();
    SHOW(clReleaseCommandQueue(queues[slot]));
    queues[slot] = made;
}

static void enqueue(int kind, cl_command_queue queue, cl_mem memory, int slot, int choice) {
    cl_event made = 0, *out = choice & 1 ? &made : 0, first = 0;
    cl_bool blocks = kind < 3 && choice & 2, is_wrong = choice / 16 % 8 == 0;
    if (blocks) finish_all();
    else if (choice / 4 % 4 == 1) first = gate = gate ?: clCreateUserEvent(context, 0);
    else if (choice / 4 % 4 == 2) first = events[slot];
    cl_uint count = !!first;
    cl_event *waits = first ? &first : 0;
    size_t items = 16, size = is_wrong ? 1 << 20 : sizeof host;
    cl_int status;
    switch (kind) {
    case 0: status = clEnqueueReadBuffer(queue, memory, blocks, 0, size, host, count, waits, out); break;
    case 1: status = clEnqueueWriteBuffer(queue, memory, blocks, 0, size, host, count, waits, out); break;
    case 2: {
        void *mapped = clEnqueueMapBuffer(queue, memory, CL_FALSE, CL_MAP_READ, 0, size, count, waits, out, &status);
        if (!status) finish_all(), commands += !SHOW(clEnqueueUnmapMemObject(queue, memory, mapped, 0, 0, 0));
        break;
    }
    case 3: status = clEnqueueMarker(queue, out), eventless += !status && !out; break;
    case 4: status = clEnqueueMarkerWithWaitList(queue, count + (is_wrong && !count), waits, out); break;
    default: status = clEnqueueNDRangeKernel(queue, kernel, !is_wrong, 0, &items, 0, count, waits, out);
    }
    printf("command %d: %d, event %d\n", kind, status, !!made);
    commands += !status;
    is_idle &= !!status;
    if (made && events[slot]) SHOW(clReleaseEvent(events[slot]));
    if (made) events[slot] = made;
}

static void step(int action, int slot, int choice) {
    cl_command_queue queue = queues[slot];
    cl_mem *memory = &buffers[choice % SLOTS];
    cl_event event = events[slot];
    size_t room = (size_t[]){0, 1, 8, 32, 32}[choice % 5];
    if ((action == 8 || action == 9) && choice / 5 % 2) finish_all();
    switch (action) {
    case 0 ... 6: enqueue(action, queue, *memory, choice / 7 % SLOTS, choice); break;
    case 7: replace_queue(slot, choice); break;
    case 8:
        ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, room, 1);
        ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY, room, 1);
        ASK(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT, room, is_exact && is_idle);
        break;
    case 9:
        ASK(clGetMemObjectInfo, *memory, CL_MEM_REFERENCE_COUNT, room, is_exact && is_idle);
        SHOW(clReleaseMemObject(*memory));
        show_destroyed();
        *memory = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, 0, 0);
        SHOW(clSetMemObjectDestructorCallback(*memory, on_destruction, 0));
        break;
    case 10:
        ASK(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, room, is_exact);
        ASK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, room, is_exact);
        ASK(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE, room, 1);
        break;
    case 11:
        if (!is_exact) finish_all();
        ASK(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, room, 0);
        ASK(clGetEventProfilingInfo, event, 0, room, 0);
        break;
    case 12:
        open_gate(CL_COMPLETE);
        for (int q = 0; q < SLOTS; q++) clFlush(queues[q]);
        SHOW(clWaitForEvents(!!event, event ? &event : 0));
        break;
    case 13: open_gate(is_exact && choice & 1 ? -1 : CL_COMPLETE); break;
    case 14: finish_all(); break;
    default: SHOW(clFinish(0)), SHOW(clReleaseKernel(0)), SHOW(clEnqueueMarkerWithWaitList(0, 0, 0, 0));
    }
}

int main(int count, char **words) {
    is_exact = !!getenv("EXACT");
    set_up();
    kernel = new_kernel("zebra_stripes", 1);
    for (int s = 0; s < SLOTS; s++) queues[s] = new_queue(s), buffers[s] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, 0, 0);
    for (int w = 1; w < count; w++) {
        int code = atoi(words[w]);
        step(code % 16, code / 16 % SLOTS, code / 64);
    }
    finish_all();
    printf("commands %d\neventless %d\n", commands, eventless);
}
