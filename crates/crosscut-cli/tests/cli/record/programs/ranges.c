/* Uses NVTX in the way that its argument names. */
#include "device.h"
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <wchar.h>

static nvtxEventAttributes_t named(const char *text) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = text};
}

static void *end_range(void *id) {
    nvtxNameOsThreadA(syscall(SYS_gettid), "the closer");
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return 0;
}

static void at_exit(void) { nvtxRangePushA("at exit"), nvtxRangePop(); }

static void every_form(void) {
    atexit(at_exit);
    nvtxDomainHandle_t domain = nvtxDomainCreateW(L"solver");
    nvtxDomainNameCategoryA(domain, 3, "linear algebra");
    nvtxEventAttributes_t event = named(0);
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    for (int i = 0; i < 3; i++) nvtxDomainRangePushEx(domain, &event), nvtxDomainRangePop(domain);

    event = named("factorise");
    event.category = 3, event.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE, event.payload.dValue = 2.5;
    nvtxDomainRangePushEx(domain, &event);
    printf("push returned %d\n", nvtxRangePushW(L"größe ✓"));
    nvtxDomainRangePop(domain); /* Each domain has its own stack, so this leaves the other open. */
    usleep(20000);
    printf("pop returned %d\n", nvtxRangePop());

    event = named("pointer payload");
    event.payloadType = (int32_t)0xDFBD0009, event.payload.ullValue = 1;
    nvtxMarkEx(&event);
    nvtxMarkA(0);

    pthread_t thread;
    nvtxRangeId_t id = nvtxRangeStartA("across threads");
    pthread_create(&thread, 0, end_range, &id);
    pthread_join(thread, 0);

    nvtxRangePushA("around a fork");
    fflush(stdout);
    if (fork() == 0) nvtxRangePushA("in the child"), nvtxRangePop(), nvtxRangePop(), _exit(0);
    wait(0);
    usleep(20000);
    nvtxRangePop();
}

static void unbalanced(void) {
    nvtxRangePop();
    nvtxRangeEnd(12345);
    nvtxRangeId_t id = nvtxRangeStartA("ended twice");
    nvtxRangeEnd(id), nvtxRangeEnd(id);
    nvtxRangePushA("sound"), nvtxRangePop();
    for (int i = 0; i < 20000; i++) nvtxRangePushA("never popped");
}

/* Nothing runs until both ranges have ended. */
static void late_commands(void) {
    set_up();
    cl_command_queue queue = new_queue(0);
    cl_kernel kernel = new_kernel("zebra_stripes", 10);
    cl_event gate = clCreateUserEvent(context, 0);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, 0));
    nvtxRangePushA("outer");
    launch(queue, kernel, 0);
    for (int i = 0; i < 1000; i++) nvtxRangePushA("inner"), launch(queue, kernel, 0), nvtxRangePop();
    nvtxRangePop();
    launch(queue, kernel, 0);
    nvtxRangePushA("waiting");
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    nvtxRangePop();
}

static void *fault_too(void *unused) { return touch(20000), NULL; }

static void faults(void) {
    pthread_t thread;
    nvtxRangePushA("warm-up"), nvtxRangePop();
    pthread_create(&thread, 0, fault_too, 0);
    nvtxRangePushA("touch"), touch(5000), nvtxRangePop();
    pthread_join(thread, 0);
}

int main(int argc, char **argv) {
    if (!strcmp(argv[1], "every form")) every_form();
    if (!strcmp(argv[1], "unbalanced")) unbalanced();
    if (!strcmp(argv[1], "late commands")) late_commands();
    if (!strcmp(argv[1], "faults")) faults();
}
