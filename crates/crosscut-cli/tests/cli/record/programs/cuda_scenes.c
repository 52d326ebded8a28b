/* A CUDA program made of scenes, of which its argument names one. Times are in nanoseconds. */
#define _GNU_SOURCE
#include "scripted.h"
#include <dlfcn.h>
#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENE(name) __attribute__((visibility("default"), noinline)) void name(void)
#define TIMES(count) for (int i_ = 0; i_ < (count); i_++)
#define OK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(9)) : (void)0)

static const uint64_t FOREVER = 3600000000000;
static char **arguments;
static CUcontext contexts[2];
static CUfunction zebra, quokka;
static char pageable[4096];

CUresult cuLaunchKernel_ptsz(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void **, void **);

static CUfunction kernel(const char *name) {
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, "image"));
    OK(cuModuleGetFunction(&function, module, name));
    return function;
}

static void set_up(void) {
    OK(cuInit(0));
    for (int i = 0; i < 2; i++) OK(cuDevicePrimaryCtxRetain(&contexts[i], i));
    OK(cuCtxSetCurrent(contexts[0]));
    zebra = kernel("_Z5zebraPf");
    quokka = kernel("quokka");
}

static __attribute__((noinline)) void launch(CUfunction function, CUstream stream, uint64_t ns) {
    OK(cuLaunchKernel(function, 7, 1, 1, 32, 1, 1, 0, stream, (void *[]){&ns}, 0));
}

static CUstream new_stream(unsigned flags) {
    CUstream stream;
    OK(cuStreamCreate(&stream, flags));
    return stream;
}

static CUevent record(CUstream stream) {
    CUevent event;
    OK(cuEventCreate(&event, 0));
    OK(cuEventRecord(event, stream));
    return event;
}

/* Commands */

SCENE(kernels) {
    TIMES(10) launch(zebra, 0, 1000);
    OK(cuCtxSynchronize());
    puts("done");
}

SCENE(everything) {
    CUdeviceptr device;
    void *pinned;
    uint64_t ns = 300;
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    OK(cuMemAlloc(&device, 4096));
    OK(cuMemAllocHost(&pinned, 4096));
    nvtxRangePushA("upload");
    OK(cuMemcpyHtoD(device, pageable, 1000));
    OK(cuMemcpyHtoDAsync(device, pinned, 2000, stream));
    OK(cuMemsetD8Async(device, 0, 64, stream));
    nvtxRangePop();
    nvtxRangePushA("compute");
    TIMES(5) launch(zebra, stream, 1000);
    OK(cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, stream}, quokka, (void *[]){&ns}, 0));
    nvtxRangePop();
    if (!cuLaunchKernel(quokka, 0, 1, 1, 1, 1, 1, 0, stream, 0, 0)) exit(9);
    OK(cuMemcpyPeerAsync(device, contexts[1], device, contexts[0], 500, stream));
    OK(cuMemcpyDtoHAsync(pageable, device, 4000, stream));
    OK(cuStreamSynchronize(stream));
}

SCENE(many) {
    TIMES(20000) launch(i_ % 2 ? zebra : quokka, 0, 1);
    OK(cuCtxSynchronize());
}

SCENE(lazy_loading) {
    CUfunction function = kernel("lazy_llama");
    TIMES(3) launch(function, 0, 1000);
    OK(cuCtxSynchronize());
}

/* As when one call of the runtime's makes several of the driver's. */
SCENE(shared_correlation) {
    scriptedShareCorrelation(2);
    TIMES(2) OK(cuMemsetD8Async(0, 0, 100, 0));
    OK(cuCtxSynchronize());
}

SCENE(without_launch) {
    uint64_t now_ns = monotonic_ns();
    scriptedReport(&(struct command){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, "stray", .start_ns = now_ns, .end_ns = now_ns + 50});
    kernels();
}

static __attribute__((noinline)) CUgraphExec capture(CUstream stream) {
    CUstream side = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    TIMES(499) launch(zebra, stream, 100);
    OK(cuStreamWaitEvent(side, record(stream), 0));
    OK(cuMemsetD8Async(0, 0, 10, side));
    OK(cuStreamWaitEvent(stream, record(side), 0));
    /* This stream is not part of the capture. */
    launch(quokka, new_stream(CU_STREAM_NON_BLOCKING), 1);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

SCENE(graph) {
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraphExec executable = capture(stream);
    nvtxRangePushA("replay");
    TIMES(3) OK(cuGraphLaunch(executable, stream));
    nvtxRangePop();
    launch(quokka, stream, 1);
    OK(cuCtxSynchronize());
}

/* Order. Each kernel's duration tells it from the others. */

static void nothing(void *data) {}

SCENE(streams) {
    CUstream first = new_stream(CU_STREAM_NON_BLOCKING), second = new_stream(CU_STREAM_NON_BLOCKING);
    launch(zebra, first, 1);
    CUevent event = record(first);
    launch(zebra, first, 2);
    OK(cuStreamWaitEvent(second, event, 0));
    launch(zebra, second, 3);
    launch(zebra, second, 4);
    OK(cuEventSynchronize(event));
    OK(cuStreamSynchronize(second));
    OK(cuCtxSynchronize());
    OK(cuLaunchHostFunc(first, nothing, 0));
    launch(zebra, first, 5);
    OK(cuStreamSynchronize(first));
}

SCENE(default_streams) {
    uint64_t ns = 5;
    launch(zebra, new_stream(CU_STREAM_DEFAULT), 1);
    launch(zebra, new_stream(CU_STREAM_NON_BLOCKING), 2);
    launch(zebra, 0, 3);
    launch(zebra, new_stream(CU_STREAM_NON_BLOCKING), 4);
    OK(cuLaunchKernel_ptsz(zebra, 1, 1, 1, 1, 1, 1, 0, 0, (void *[]){&ns}, 0));
    OK(cuCtxSynchronize());
}

/* Threads and processes */

static void *feed(void *device) {
    OK(cuCtxSetCurrent(contexts[(long)device]));
    nvtxRangePushA(device ? "second" : "first");
    TIMES(500) launch(device ? quokka : zebra, 0, device ? 30 : 20);
    nvtxRangePop();
    OK(cuCtxSynchronize());
    return 0;
}

SCENE(two_devices) {
    pthread_t threads[2];
    for (long i = 0; i < 2; i++) pthread_create(&threads[i], 0, feed, (void *)i);
    for (long i = 0; i < 2; i++) pthread_join(threads[i], 0);
}

SCENE(forks) {
    int status;
    launch(zebra, 0, 1000);
    if (!fork()) {
        cuDevicePrimaryCtxReset(0);
        exit(0);
    }
    wait(&status);
    printf("child %d\n", status);
    kernels();
}

SCENE(runs_again) {
    TIMES(10) launch(quokka, 0, 7);
    OK(cuCtxSynchronize());
    scriptedAwaitDelivery();
    launch(quokka, 0, FOREVER);
    execl(arguments[0], arguments[0], "kernels", NULL);
}

/* Endings. Five kernels are delivered, and the rest never finish. */

static void leave_work_pending(void) {
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraphExec executable = capture(stream);
    TIMES(5) launch(zebra, stream, 1000);
    OK(cuCtxSynchronize());
    scriptedAwaitDelivery();
    TIMES(7) launch(zebra, stream, FOREVER);
    OK(cuMemsetD8Async(0, 0, 10, stream));
    OK(cuGraphLaunch(executable, stream));
}

SCENE(killed) {
    leave_work_pending();
    raise(SIGKILL);
}

SCENE(exits_early) { leave_work_pending(); }

SCENE(resets_and_vanishes) {
    kernels();
    OK(cuDevicePrimaryCtxReset(0));
    _exit(0);
}

/* Launches as many kernels as each line of its input says. */
SCENE(on_request) {
    for (int count; scanf("%d", &count) == 1; printf("launched %d\n", count)) {
        TIMES(count) launch(zebra, 0, 10);
        OK(cuCtxSynchronize());
    }
}

/* Other profilers */

static void *cupti(const char *name) { return dlsym(dlopen("libcupti.so.12", RTLD_LAZY), name); }

static void lend(uint8_t **buffer, size_t *size, size_t *most) {
    *buffer = malloc(*size = 4096);
    *most = 0;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {}

/* As torch.profiler does, since it stopped subscribing. */
SCENE(takes_the_buffers) {
    kernels();
    scriptedAwaitDelivery();
    ((__typeof__(cuptiActivityRegisterCallbacks) *)cupti("cuptiActivityRegisterCallbacks"))(lend, take_back);
    TIMES(4) launch(quokka, 0, 1000);
    OK(cuCtxSynchronize());
}

static void subscribe(void) {
    CUpti_SubscriberHandle handle;
    printf("subscribed %d\n", ((__typeof__(cuptiSubscribe) *)cupti("cuptiSubscribe"))(&handle, (CUpti_CallbackFunc)nothing, 0));
}

SCENE(subscribes_afterwards) { subscribe(); }

/* Frameworks' ranges */

SCENE(layers) {
    nvtxDomainHandle_t domain = nvtxDomainCreateA("TensorRT");
    for (int step = 0; step < 3; step++) {
        char name[100];
        sprintf(name, "aten::mm, seq = %d, op_id = %d, sizes = [[8, 4], [4, 2]]", step, 100 + step);
        nvtxRangePushA(name);
        launch(zebra, 0, 100);
        nvtxRangePop();

        const char *names[] = {"ExecutionContext::enqueueV3", "/conv1/Conv + /relu/Relu"};
        TIMES(2) nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE,
            .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = names[i_]});
        launch(quokka, 0, 40);
        nvtxDomainRangePop(domain);
        launch(quokka, 0, 2);
        nvtxDomainRangePop(domain);
    }
    OK(cuCtxSynchronize());
}

/* What the program can see of itself. */
SCENE(looks_around) {
    sigset_t waited_for;
    int signal;
    errno = 4242;
    TIMES(2000) launch(zebra, 0, 1);
    printf("errno %d\n", errno);
    /* A thread that left this signal open would die of it, and take the process along. */
    sigemptyset(&waited_for);
    sigaddset(&waited_for, SIGUSR1);
    sigprocmask(SIG_BLOCK, &waited_for, 0);
    kill(getpid(), SIGUSR1);
    sigwait(&waited_for, &signal);
    printf("signal %d\n", signal);
}

int main(int count, char **words) {
    setbuf(stdout, 0);
    arguments = words;
    if (count > 2 && !strcmp(words[2], "subscribes-first")) subscribe();
    set_up();
    ((void (*)(void))dlsym(RTLD_DEFAULT, words[1]))();
}
