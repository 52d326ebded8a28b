/* cuda_launches COUNT [by-hand]
 *
 * Launches COUNT kernels from a stack of 20 frames, with a wait after every hundred, as launches.c
 * does. With by-hand, the program has CUPTI call it back and deliver records, and does nothing with
 * either. */
#include "clock.h"
#include <cupti.h>
#include <dlfcn.h>

#define CUPTI(name) ((__typeof__(name) *)dlsym(cupti, #name))

static CUfunction kernel;
static CUstream stream;

static void on_call(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call) {}
static uint64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}
static void lend(uint8_t **buffer, size_t *size, size_t *most) { *buffer = malloc(*size = 128 << 10), *most = 0; }
static void take_back(CUcontext context, uint32_t id, uint8_t *buffer, size_t size, size_t used) { free(buffer); }

static void subscribe(void) {
    void *cupti = dlopen("libcupti.so.12", RTLD_NOW);
    CUpti_SubscriberHandle subscriber;
    if (!cupti || CUPTI(cuptiSubscribe)(&subscriber, on_call, 0)) abort();
    CUPTI(cuptiActivityRegisterTimestampCallback)(clock_ns);
    CUPTI(cuptiActivityRegisterCallbacks)(lend, take_back);
    CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}

static void launch(void) {
    if (cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, 0, 0)) abort();
}

static void run(long launches) {
    for (long done = 0; done < launches; done += 100) {
        for (int i = 0; i < 100; i++) launch();
        cuStreamSynchronize(stream);
    }
}

static __attribute__((noinline)) void descend(long launches, int frames) {
    frames > 0 ? descend(launches, frames - 1) : run(launches);
    __asm__ volatile("");
}

int main(int argc, char **argv) {
    long count = atol(argv[1]);
    CUcontext context;
    CUmodule module;
    if (argc > 2) subscribe();
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) abort();
    if (cuModuleLoadData(&module, "") || cuModuleGetFunction(&kernel, module, "idle") || cuStreamCreate(&stream, 0)) abort();
    run(1);

    double start = now_ns();
    descend(count, 14); /* With the frames around them, 20. */
    printf("ns %f\nkernels %ld\n", (now_ns() - start) / count, count + 100);
}
