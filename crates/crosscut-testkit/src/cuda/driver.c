/* The scripted libcuda. cuda.rs describes it. */
#define _GNU_SOURCE
#include "scripted.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICES = 2, MOST_NODES = 1024, LOADING_NS = 2000000 };

struct CUgraph_st {
    int count;
    struct command nodes[MOST_NODES];
    struct CUstream_st *members[8];
    int member_count;
};
struct CUstream_st {
    CUcontext context;
    uint32_t id;
    int is_blocking;
    uint64_t free_ns;
    CUgraph capture;
};
struct CUctx_st {
    uint32_t device;
    struct CUstream_st legacy;
    uint64_t blocking_free_ns, all_free_ns;
};
struct CUevent_st {
    uint64_t time_ns;
    CUgraph capture;
};
struct CUfunc_st {
    char *name;
    int is_unloaded;
};

static struct CUctx_st contexts[DEVICES];
static const struct tool *tool;
static atomic_uint last_correlation, last_stream;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int is_initialised;
static void *pinned;

static __thread CUcontext current;
static __thread struct CUstream_st own_stream;
static __thread int is_in_callback, sharing_calls;
static __thread uint32_t correlation;

/* Calls */

struct call {
    uint32_t id;
    uint64_t scratch;
    CUresult result;
    CUpti_CallbackData data;
};

static void refuse_inside_callback(void) {
    if (!is_in_callback) return;
    fputs("scripted driver: called from inside a callback\n", stderr);
    abort();
}

static void call_back(struct call *call) {
    is_in_callback = 1;
    if (tool) tool->call(call->id, &call->data);
    is_in_callback = 0;
}

static void enter(struct call *call, uint32_t id, const void *parameters, const char *symbol) {
    refuse_inside_callback();
    if (sharing_calls > 0) sharing_calls--;
    else correlation = ++last_correlation;
    call->id = id;
    call->scratch = -1;
    call->data = (CUpti_CallbackData){
        .callbackSite = CUPTI_API_ENTER,
        .functionParams = parameters,
        .symbolName = symbol,
        .context = current,
        .contextUid = current ? current->device + 1 : 0,
        .correlationData = &call->scratch,
        .correlationId = correlation,
    };
    call_back(call);
}

static CUresult leave(struct call *call, CUresult result) {
    call->result = result;
    call->data.callbackSite = CUPTI_API_EXIT;
    call->data.functionReturnValue = &call->result;
    call_back(call);
    return result;
}

#define ENTER_LAUNCH(symbol, name, ...)        \
    name##_params parameters = {__VA_ARGS__}; \
    struct call call;                          \
    enter(&call, CUPTI_DRIVER_TRACE_CBID_##name, &parameters, symbol)
/* Only a kernel's launch has a symbol that can be read. */
#define NO_SYMBOL ((const char *)1)
#define ENTER(name, ...) ENTER_LAUNCH(NO_SYMBOL, name, __VA_ARGS__)
#define LEAVE() return leave(&call, CUDA_SUCCESS)

/* Streams */

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static CUstream resolve(CUstream stream) {
    if (stream == 0 || stream == CU_STREAM_LEGACY) return &current->legacy;
    if (stream != CU_STREAM_PER_THREAD) return stream;
    if (!own_stream.id) own_stream = (struct CUstream_st){current, ++last_stream, 1};
    return &own_stream;
}

/* When all that a stream must wait for is over. */
static uint64_t free_ns(CUstream stream) {
    CUcontext context = stream->context;
    if (stream == &context->legacy) return later(stream->free_ns, context->blocking_free_ns);
    return later(stream->free_ns, stream->is_blocking ? context->legacy.free_ns : 0);
}

static void occupy(CUstream stream, uint64_t until_ns) {
    CUcontext context = stream->context;
    stream->free_ns = later(stream->free_ns, until_ns);
    context->all_free_ns = later(context->all_free_ns, until_ns);
    if (stream->is_blocking) context->blocking_free_ns = later(context->blocking_free_ns, until_ns);
}

/* The command's `end_ns` is its duration. This gives when it ends. `id` is that of a graph's own
 * stream, or 0. */
static uint64_t run(CUstream stream, uint32_t id, struct command command) {
    stream = resolve(stream);
    if (stream->capture) {
        stream->capture->nodes[stream->capture->count++] = command;
        return 0;
    }
    command.device = stream->context->device;
    command.stream = id ? id : stream->id;
    command.correlation = correlation;
    command.launch_ns = monotonic_ns();
    pthread_mutex_lock(&lock);
    command.start_ns = later(command.launch_ns, free_ns(stream));
    command.end_ns += command.start_ns;
    occupy(stream, command.end_ns);
    pthread_mutex_unlock(&lock);
    scriptedReport(&command);
    return command.end_ns;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(cuStreamCreate, stream, flags);
    *stream = calloc(1, sizeof **stream);
    **stream = (struct CUstream_st){current, ++last_stream, !(flags & CU_STREAM_NON_BLOCKING)};
    LEAVE();
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER(cuStreamSynchronize, stream);
    sleep_until(free_ns(resolve(stream)));
    LEAVE();
}

CUresult cuCtxSynchronize(void) {
    struct call call;
    enter(&call, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, 0, NO_SYMBOL);
    sleep_until(current->all_free_ns);
    LEAVE();
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    ENTER(cuLaunchHostFunc, stream, function, data);
    function(data);
    LEAVE();
}

/* Events */

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    *event = calloc(1, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER(cuEventRecord, event, stream);
    stream = resolve(stream);
    *event = (struct CUevent_st){later(monotonic_ns(), free_ns(stream)), stream->capture};
    LEAVE();
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER(cuStreamWaitEvent, stream, event, flags);
    stream = resolve(stream);
    if (!event->capture) {
        occupy(stream, event->time_ns);
    } else if (!stream->capture) {
        stream->capture = event->capture;
        event->capture->members[event->capture->member_count++] = stream;
    }
    LEAVE();
}

CUresult cuEventSynchronize(CUevent event) {
    ENTER(cuEventSynchronize, event);
    sleep_until(event->time_ns);
    LEAVE();
}

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end) {
    *ms = (end->time_ns - start->time_ns) / 1e6;
    return CUDA_SUCCESS;
}

/* Kernels */

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER(cuModuleLoadData, module, image);
    *module = (CUmodule)image;
    LEAVE();
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(cuModuleGetFunction, function, module, name);
    *function = malloc(sizeof **function);
    **function = (struct CUfunc_st){strdup(name), strstr(name, "lazy") != 0};
    LEAVE();
}

/* The driver compiles inside the loading, and tells of both. */
static void load(CUfunction function) {
    uint64_t start_ns = monotonic_ns(), end_ns = start_ns + LOADING_NS;
    sleep_until(end_ns);
    function->is_unloaded = 0;
    if (!tool) return;
    tool->overhead(CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER, correlation, start_ns + 1000, end_ns - 1000);
    tool->overhead(CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING, correlation, start_ns, end_ns);
    tool->overhead(CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL, correlation, end_ns, end_ns + 1);
}

static CUresult launch(CUfunction function, unsigned blocks, CUstream stream, void **arguments) {
    if (blocks == 0) return CUDA_ERROR_INVALID_VALUE;
    if (function->is_unloaded) load(function);
    uint64_t running_ns = arguments ? *(uint64_t *)arguments[0] : 1;
    run(stream, 0, (struct command){CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, function->name, blocks, .end_ns = running_ns});
    return CUDA_SUCCESS;
}

#define LAUNCH_PARAMETERS                                                                                    \
    CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, \
        CUstream stream, void **arguments, void **extra

CUresult cuLaunchKernel(LAUNCH_PARAMETERS) {
    ENTER_LAUNCH(f->name, cuLaunchKernel, f, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra);
    return leave(&call, launch(f, gx, stream, arguments));
}

CUresult cuLaunchKernel_ptsz(LAUNCH_PARAMETERS) {
    ENTER_LAUNCH(f->name, cuLaunchKernel_ptsz, f, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra);
    return leave(&call, launch(f, gx, stream ? stream : CU_STREAM_PER_THREAD, arguments));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **arguments, void **extra) {
    ENTER_LAUNCH(f->name, cuLaunchKernelEx, config, f, arguments, extra);
    return leave(&call, launch(f, config->gridDimX, config->hStream, arguments));
}

/* Graphs */

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
    ENTER(cuStreamBeginCapture_v2, stream, mode);
    CUgraph graph = calloc(1, sizeof *graph);
    graph->members[graph->member_count++] = stream;
    stream->capture = graph;
    LEAVE();
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    ENTER(cuStreamEndCapture, stream, graph);
    *graph = stream->capture;
    for (int i = 0; i < (*graph)->member_count; i++) (*graph)->members[i]->capture = 0;
    LEAVE();
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    ENTER(cuGraphInstantiateWithFlags, executable, graph, flags);
    *executable = (CUgraphExec)graph;
    LEAVE();
}

/* As on a GPU, a graph's nodes run on other streams than the one that it is launched on. */
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    ENTER(cuGraphLaunch, executable, stream);
    CUgraph graph = (CUgraph)executable;
    for (int i = 0; i < graph->count; i++) run(stream, 1000 + i % 2, graph->nodes[i]);
    LEAVE();
}

/* Memory. Copies move no data. Only the latest pinned allocation counts as pinned. */

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    ENTER(cuMemAlloc_v2, address, bytes);
    *address = 1 << 20;
    LEAVE();
}

CUresult cuMemAllocHost_v2(void **address, size_t bytes) {
    ENTER(cuMemAllocHost_v2, address, bytes);
    *address = pinned = malloc(bytes);
    LEAVE();
}

static uint8_t kind_of(const void *host) {
    return host == pinned ? CUPTI_ACTIVITY_MEMORY_KIND_PINNED : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

static uint64_t copy(CUstream stream, size_t bytes, uint8_t direction, uint8_t from, uint8_t to) {
    int is_peer = direction == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
    CUpti_ActivityKind kind = is_peer ? CUPTI_ACTIVITY_KIND_MEMCPY2 : CUPTI_ACTIVITY_KIND_MEMCPY;
    return run(stream, 0, (struct command){kind, 0, bytes, direction, from, to, .end_ns = bytes});
}

#define ON_DEVICE CUPTI_ACTIVITY_MEMORY_KIND_DEVICE

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
    ENTER(cuMemcpyHtoD_v2, to, from, bytes);
    sleep_until(copy(0, bytes, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, kind_of(from), ON_DEVICE));
    LEAVE();
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    ENTER(cuMemcpyHtoDAsync_v2, to, from, bytes, stream);
    copy(stream, bytes, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, kind_of(from), ON_DEVICE);
    LEAVE();
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    ENTER(cuMemcpyDtoHAsync_v2, to, from, bytes, stream);
    uint64_t end_ns = copy(stream, bytes, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, ON_DEVICE, kind_of(to));
    if (to != pinned) sleep_until(end_ns);
    LEAVE();
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext its, CUdeviceptr from, CUcontext other, size_t bytes, CUstream stream) {
    ENTER(cuMemcpyPeerAsync, to, its, from, other, bytes, stream);
    copy(stream, bytes, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, ON_DEVICE, ON_DEVICE);
    LEAVE();
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    ENTER(cuMemsetD8Async, to, value, bytes, stream);
    run(stream, 0, (struct command){CUPTI_ACTIVITY_KIND_MEMSET, 0, bytes, .end_ns = bytes});
    LEAVE();
}

/* The driver and its devices */

CUresult cuInit(unsigned flags) {
    static atomic_int has_begun;
    if (has_begun++) return CUDA_SUCCESS;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_LAZY) : 0;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : 0;
    if (initialize && !initialize()) dlclose(library);
    for (int i = 0; i < DEVICES; i++) contexts[i] = (struct CUctx_st){i, {&contexts[i], ++last_stream}};
    is_initialised = 1;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    const char *given = getenv("SCRIPTED_CUDA_VERSION");
    *version = given ? atoi(given) : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = "CUDA_ERROR_SCRIPTED";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    refuse_inside_callback();
    *device = ordinal;
    return !is_initialised ? CUDA_ERROR_NOT_INITIALIZED : ordinal < DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
    snprintf(name, room, "Scripted GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    *uuid = (CUuuid){{1 + device}};
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(cuDevicePrimaryCtxRetain, context, device);
    *context = &contexts[device];
    LEAVE();
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    ENTER(cuDevicePrimaryCtxReset_v2, device);
    LEAVE();
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current = context;
    return CUDA_SUCCESS;
}

/* What is not CUDA's */

void scriptedAttach(const struct tool *new_tool) { tool = new_tool; }

uint32_t scriptedLaunch(void) {
    static struct CUgraph_st empty;
    cuGraphLaunch((CUgraphExec)&empty, 0);
    return correlation;
}

void scriptedReport(const struct command *command) {
    if (tool) tool->command(command);
}

void scriptedAwaitDelivery(void) {
    if (tool) tool->await_delivery();
}

void scriptedShareCorrelation(int count) {
    correlation = ++last_correlation;
    sharing_calls = count;
}
