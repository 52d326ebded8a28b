/* Does what its argument names on a coroutine, and prints how many bytes of that stack were written. */
#include "device.h"
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 16, PAINT = 0xa5 };
static cl_command_queue queue;
static cl_kernel kernel;
static uint64_t schema;

NAMED static void compute(void) { burn(200); }

static void enqueue(void) {
    static char host[64];
    /* This many fill several chunks of the journal. */
    for (int i = 0; i < 5000; i++) {
        cl_event event;
        OK(clSetKernelArg(kernel, 1, sizeof i, &i));
        launch(queue, kernel, &event);
        OK(i % 2 ? clWaitForEvents(1, &event) : clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 64, host, 1, &event, 0));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(queue));
}

static void annotate(void) {
    double ratio = 1.0 / 3;
    nvtxPayloadData_t payload = {schema, sizeof ratio, &ratio};
    for (int i = 0; i < 5000; i++) nvtxRangePushA("step"), nvtxRangePopPayload(0, &payload, 1);
}

static size_t stack_used_by(void (*work)(void)) {
    static ucontext_t caller, coroutine;
    unsigned char *stack = memset(malloc(STACK_BYTES), PAINT, STACK_BYTES);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, coroutine.uc_link = &caller;
    makecontext(&coroutine, work, 0);
    swapcontext(&caller, &coroutine);
    size_t unused = 0;
    while (stack[unused] == PAINT) unused++;
    return STACK_BYTES - unused;
}

static void *measure_room(void *room) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    *(size_t *)room = size - ((char *)&low - (char *)low);
    return 0;
}

/* How much of a new thread's stack is gone before its function starts. */
static size_t stack_used_at_start(void) {
    pthread_t thread;
    size_t used;
    pthread_create(&thread, 0, measure_room, &used);
    pthread_join(thread, 0);
    return used;
}

int main(int, char **words) {
    if (!strcmp(words[1], "compute")) printf("used %zu\n", stack_used_by(compute));
    if (!strcmp(words[1], "start")) printf("used %zu\n", stack_used_at_start());
    if (!strcmp(words[1], "enqueue")) {
        set_up();
        queue = new_queue(0), kernel = new_kernel("zebra_stripes", 1);
        printf("used %zu\n", stack_used_by(enqueue));
    }
    if (!strcmp(words[1], "annotate")) {
        /* NVTX itself loads the tool at its first call, on the stack that it is on. */
        nvtxPayloadSchemaEntry_t entry = {.type = NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, .name = "ratio"};
        schema = nvtxPayloadSchemaRegister(0, &(nvtxPayloadSchemaAttr_t){
            .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
            .entries = &entry, .numEntries = 1});
        printf("used %zu\n", stack_used_by(annotate));
    }
}
