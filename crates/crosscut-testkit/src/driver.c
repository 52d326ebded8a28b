/* An OpenCL driver that does nothing, with faults on request. driver.rs describes it. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define OBJECT const cl_icd_dispatch *table; atomic_int references
#define MOST 8
#define MOST_MAPPED (1 << 24)

struct _cl_platform_id { OBJECT; char name[48]; };
struct _cl_device_id { OBJECT; char name[32]; cl_platform_id platform; cl_ulong offset_ns; };
struct _cl_context { OBJECT; cl_device_id device; };
struct _cl_program { OBJECT; };
struct _cl_kernel { OBJECT; char name[128]; };
struct _cl_mem { OBJECT; size_t size; void (*destructor)(cl_mem, void *); void *data; char bytes[]; };
struct _cl_command_queue {
    OBJECT; cl_context context; cl_device_id device; cl_command_queue_properties flags;
    cl_ulong list[8]; size_t list_bytes; long enqueued; atomic_long pending;
    cl_event newest_pending;
} __attribute__((aligned(128)));
struct _cl_event {
    OBJECT; atomic_int status; cl_command_type type; cl_command_queue queue;
    cl_ulong queued_ns, start_ns;
    cl_mem pinned; /* As on some GPUs, a transfer's event keeps its buffer alive. */
    cl_event next, *waits; cl_uint wait_count; bool is_stuck;
    cl_ulong late_end_ns; /* NEO's END for a command without device work, once it has been asked about. */
    struct callback *callbacks;
    atomic_bool is_in_callback;
};
struct callback { void (*notify)(cl_event, cl_int, void *); void *data; struct callback *next; };

static const cl_icd_dispatch table;
static struct _cl_platform_id platforms[MOST];
static struct _cl_device_id devices[MOST][MOST];
static long platform_count, device_count, offset_ns, drift_ppm, run_ns, backwards, constant, stuck_after, suspended_ns;
static enum { PLAIN, ROCM, NEO, RUSTICL } vendor;
static atomic_ulong early_queries;

static __thread cl_event free_events __attribute__((tls_model("initial-exec")));
static __thread cl_ulong event_calls __attribute__((tls_model("initial-exec")));

/* Only commands that have to wait come near these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static cl_event pending, *pending_end = &pending;

static long setting(const char *name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

__attribute__((constructor)) static void start(void) {
    platform_count = setting("SCRIPTED_PLATFORMS", 1), device_count = setting("SCRIPTED_DEVICES", 1);
    offset_ns = setting("SCRIPTED_OFFSET_NS", 0), drift_ppm = setting("SCRIPTED_DRIFT_PPM", 0);
    run_ns = setting("SCRIPTED_RUN_NS", 1), stuck_after = setting("SCRIPTED_STUCK_AFTER", -1);
    backwards = setting("SCRIPTED_BACKWARDS", 0), constant = setting("SCRIPTED_CONSTANT", 0);
    suspended_ns = setting("SCRIPTED_SUSPENDED_NS", 0);
    const char *name = getenv("SCRIPTED_VENDOR") ?: "";
    vendor = !strcmp(name, "rocm") ? ROCM : !strcmp(name, "neo") ? NEO : !strcmp(name, "rusticl") ? RUSTICL : PLAIN;
    for (int p = 0; p < MOST; p++) {
        platforms[p].table = &table;
        const char *names[] = {"Scripted platform %d", "AMD Accelerated Parallel Processing", "Intel(R) OpenCL Graphics", "rusticl"};
        sprintf(platforms[p].name, names[vendor], p);
        for (int d = 0; d < MOST; d++)
            devices[p][d] = (struct _cl_device_id){&table, 1, "Scripted device", &platforms[p], offset_ns * (1 + p * MOST + d)};
    }
}

static cl_ulong host_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ul + now.tv_nsec;
}

static cl_int answer(const void *bytes, size_t count, size_t size, void *value, size_t *needed) {
    if (value && size < count) return CL_INVALID_VALUE;
    if (value) memcpy(value, bytes, count);
    if (needed) *needed = count;
    return CL_SUCCESS;
}
#define ASKING cl_uint name, size_t size, void *value, size_t *needed
#define ANSWER(type, it) answer(&(type){it}, sizeof(type), size, value, needed)
#define TEXT(it) answer(it, strlen(it) + 1, size, value, needed)

static void *made(size_t size, cl_int *status) {
    size = (size + 127) / 128 * 128;
    struct _cl_program *object = memset(aligned_alloc(128, size), 0, size);
    object->table = &table, object->references = 1;
    if (status) *status = CL_SUCCESS;
    return object;
}
static cl_int retain(void *object) { ((cl_program)object)->references++; return CL_SUCCESS; }
/* Events name their queue without holding it, so only events, kernels and buffers are ever freed. */
static cl_int release(void *object) { ((cl_program)object)->references--; return CL_SUCCESS; }
static cl_int succeed(void) { return CL_SUCCESS; }

/* Platforms, devices and contexts */

static cl_int list_platforms(cl_uint room, cl_platform_id *out, cl_uint *count) {
    for (cl_uint p = 0; out && p < room && p < platform_count; p++) out[p] = &platforms[p];
    if (count) *count = platform_count;
    return CL_SUCCESS;
}
static cl_int platform_info(cl_platform_id platform, ASKING) {
    switch (name) {
    case CL_PLATFORM_NAME: case CL_PLATFORM_VENDOR: return TEXT(platform->name);
    case CL_PLATFORM_PROFILE: return TEXT("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return TEXT("OpenCL 3.0 scripted");
    case CL_PLATFORM_EXTENSIONS: return TEXT("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return TEXT("SCRIPTED");
    default: return CL_INVALID_VALUE;
    }
}
static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *out, cl_uint *count) {
    if (!(type & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT))) return CL_DEVICE_NOT_FOUND;
    for (cl_uint d = 0; out && d < room && d < device_count; d++) out[d] = &devices[platform - platforms][d];
    if (count) *count = device_count;
    return CL_SUCCESS;
}
static cl_int device_info(cl_device_id device, ASKING) {
    switch (name) {
    case CL_DEVICE_NAME: return TEXT(device->name);
    case CL_DEVICE_VERSION: return TEXT("OpenCL 3.0 scripted");
    case CL_DEVICE_TYPE: return ANSWER(cl_device_type, CL_DEVICE_TYPE_ACCELERATOR);
    case CL_DEVICE_PLATFORM: return ANSWER(cl_platform_id, device->platform);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return ANSWER(size_t, 1);
    default: return CL_INVALID_VALUE;
    }
}
static cl_context new_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *list,
                              void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    cl_context context = made(sizeof *context, status);
    context->device = list[0];
    return context;
}
static cl_int context_info(cl_context context, ASKING) {
    if (name == CL_CONTEXT_DEVICES) return ANSWER(cl_device_id, context->device);
    return name == CL_CONTEXT_REFERENCE_COUNT ? ANSWER(cl_uint, context->references) : CL_INVALID_VALUE;
}

/* Programs, kernels and buffers */

static cl_program new_program(cl_context context, cl_uint count, const char **texts, const size_t *sizes, cl_int *status) {
    return made(sizeof(struct _cl_program), status);
}
static cl_int no_info(void) { return CL_INVALID_VALUE; }

/* A released kernel's handle is the next one given out. */
static _Atomic(cl_kernel) spare_kernel;
static cl_kernel new_kernel(cl_program program, const char *name, cl_int *status) {
    cl_kernel kernel = atomic_exchange(&spare_kernel, NULL) ?: made(sizeof *kernel, status);
    kernel->references = 1;
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    if (status) *status = CL_SUCCESS;
    return kernel;
}
static cl_kernel clone_kernel(cl_kernel source, cl_int *status) { return new_kernel(NULL, source->name, status); }
static cl_int release_kernel(cl_kernel kernel) {
    if (--kernel->references == 0) free(atomic_exchange(&spare_kernel, kernel));
    return CL_SUCCESS;
}
static cl_int kernel_info(cl_kernel kernel, ASKING) {
    return name == CL_KERNEL_FUNCTION_NAME ? TEXT(kernel->name) : CL_INVALID_VALUE;
}

static cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    /* Nothing is ever copied, so only a buffer that is small enough to be mapped has its bytes. */
    cl_mem buffer = made(sizeof *buffer + (size <= MOST_MAPPED ? size : 0), status);
    buffer->size = size;
    return buffer;
}
static cl_int release_buffer(cl_mem buffer) {
    if (--buffer->references) return CL_SUCCESS;
    if (buffer->destructor) buffer->destructor(buffer, buffer->data);
    free(buffer);
    return CL_SUCCESS;
}
static cl_int set_destructor(cl_mem buffer, void (*destructor)(cl_mem, void *), void *data) {
    buffer->destructor = destructor, buffer->data = data;
    return CL_SUCCESS;
}
static cl_int buffer_info(cl_mem buffer, ASKING) {
    if (name == CL_MEM_SIZE) return ANSWER(size_t, buffer->size);
    return name == CL_MEM_REFERENCE_COUNT ? ANSWER(cl_uint, buffer->references) : CL_INVALID_VALUE;
}

/* Queues */

static cl_command_queue new_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *status) {
    if (flags & ~(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)) {
        if (status) *status = CL_INVALID_VALUE;
        return NULL;
    }
    cl_command_queue queue = made(sizeof *queue, status);
    queue->context = context, queue->device = device, queue->flags = flags;
    return queue;
}
static cl_command_queue new_queue_from_list(cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *status) {
    bool has_flags = list && list[0], is_valid = !has_flags || (list[0] == CL_QUEUE_PROPERTIES && !list[2]);
    cl_command_queue queue = new_queue(context, device, !is_valid ? ~0ul : has_flags ? list[1] : 0, status);
    if (queue && list) memcpy(queue->list, list, queue->list_bytes = (has_flags ? 3 : 1) * sizeof *list);
    return queue;
}
static cl_int queue_info(cl_command_queue queue, ASKING) {
    switch (name) {
    case CL_QUEUE_CONTEXT: return ANSWER(cl_context, queue->context);
    case CL_QUEUE_DEVICE: return ANSWER(cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT: return ANSWER(cl_uint, queue->references);
    case CL_QUEUE_PROPERTIES: return ANSWER(cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return answer(queue->list, queue->list_bytes, size, value, needed);
    default: return CL_INVALID_VALUE;
    }
}

/* Events */

static cl_event new_event(cl_command_queue queue, cl_command_type type, cl_int status, cl_mem pinned) {
    cl_event event = free_events;
    if (event) free_events = event->next;
    else event = made(sizeof *event, NULL);
    atomic_init(&event->references, 1), atomic_init(&event->status, status);
    event->queue = queue, event->type = type, event->pinned = pinned, event->late_end_ns = 0;
    if (pinned) retain(pinned);
    if (queue && queue->flags & CL_QUEUE_PROFILING_ENABLE) event->queued_ns = event->start_ns = host_ns();
    return event;
}
static cl_int release_event(cl_event event) {
    if (event->references > 1 && --event->references) return CL_SUCCESS;
    cl_mem pinned = event->pinned;
    event->next = free_events, free_events = event;
    return pinned ? release_buffer(pinned) : CL_SUCCESS;
}

/* Runs each of the event's callbacks that has not been run. */
static void run_callbacks(cl_event event) {
    pthread_mutex_lock(&lock);
    struct callback *due = event->callbacks;
    event->callbacks = NULL;
    pthread_mutex_unlock(&lock);
    while (due) {
        struct callback callback = *due;
        free(due);
        event->is_in_callback = true;
        callback.notify(event, event->status, callback.data);
        event->is_in_callback = false;
        due = callback.next;
        release_event(event);
    }
}
static cl_int set_callback(cl_event event, cl_int stage, void (*notify)(cl_event, cl_int, void *), void *data) {
    if (!notify || stage != CL_COMPLETE) return CL_INVALID_VALUE;
    struct callback *callback = malloc(sizeof *callback);
    retain(event);
    pthread_mutex_lock(&lock);
    *callback = (struct callback){notify, data, event->callbacks};
    event->callbacks = callback;
    pthread_mutex_unlock(&lock);
    if (event->status <= CL_COMPLETE && vendor != NEO) run_callbacks(event);
    return CL_SUCCESS;
}

static cl_int wait_for(cl_uint count, const cl_event *events);

/* What each vendor's driver does when it is asked for a command's status. */
static void on_status_query(cl_event event) {
    if (event->status > CL_COMPLETE) early_queries++;
    if (vendor == RUSTICL) {
        wait_for(1, &event);
        while (event->is_in_callback) {}
    }
    if (vendor == NEO && event->status <= CL_COMPLETE) {
        if (event->type == CL_COMMAND_SVM_UNMAP && !event->late_end_ns) event->late_end_ns = host_ns();
        run_callbacks(event);
    }
}
static cl_int event_info(cl_event event, ASKING) {
    event_calls++;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && event->queue) on_status_query(event);
    switch (name) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return ANSWER(cl_int, event->status);
    case CL_EVENT_COMMAND_QUEUE: return ANSWER(cl_command_queue, event->queue);
    case CL_EVENT_COMMAND_TYPE: return ANSWER(cl_command_type, event->type);
    case CL_EVENT_REFERENCE_COUNT: return ANSWER(cl_uint, event->references);
    default: return CL_INVALID_VALUE;
    }
}
static cl_int event_times(cl_event event, ASKING) {
    event_calls++;
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE) || event->status != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_END) return CL_INVALID_VALUE;
    if (constant) return ANSWER(cl_ulong, name - CL_PROFILING_COMMAND_QUEUED + constant - 1);
    cl_ulong ns = name == CL_PROFILING_COMMAND_QUEUED ? event->queued_ns : event->start_ns;
    if (name == CL_PROFILING_COMMAND_END && event->late_end_ns) return ANSWER(cl_ulong, event->late_end_ns);
    if (vendor == ROCM) ns = name <= CL_PROFILING_COMMAND_SUBMIT ? event->queued_ns : ns + suspended_ns;
    if (drift_ppm) ns += (__int128)ns * drift_ppm / 1000000;
    if (name == CL_PROFILING_COMMAND_END) ns += backwards && event->type == CL_COMMAND_NDRANGE_KERNEL ? -1000 : run_ns;
    return ANSWER(cl_ulong, ns + event->queue->device->offset_ns);
}
static cl_event new_user_event(cl_context context, cl_int *status) {
    if (status) *status = CL_SUCCESS;
    return new_event(NULL, CL_COMMAND_USER, CL_SUBMITTED, NULL);
}

/* Ends the pending commands that can end, from `link` on, and then unlocks. Each waits only for older ones. */
static void advance_and_unlock(cl_event *link) {
    cl_event ended = NULL;
    for (cl_event event; (event = *link);) {
        bool is_ready = !event->is_stuck, has_failed = false;
        for (cl_uint i = 0; i < event->wait_count; i++)
            is_ready &= event->waits[i]->status <= CL_COMPLETE, has_failed |= event->waits[i]->status < 0;
        if (!is_ready) { link = &event->next; continue; }
        event->start_ns = host_ns();
        event->status = has_failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE;
        if (event->queue->newest_pending == event) event->queue->newest_pending = NULL;
        event->queue->pending--;
        *link = event->next, event->next = ended, ended = event;
    }
    pending_end = link;
    pthread_cond_broadcast(&progress);
    pthread_mutex_unlock(&lock);
    for (cl_event event; (event = ended); release_event(event)) {
        ended = event->next;
        for (cl_uint i = 0; i < event->wait_count; i++) release_event(event->waits[i]);
        free(event->waits);
        if (event->callbacks && vendor != NEO) run_callbacks(event);
    }
}
static cl_int set_user_event(cl_event event, cl_int status) {
    if (event->queue) return CL_INVALID_EVENT;
    if (status > CL_COMPLETE) return CL_INVALID_VALUE;
    if (event->status != CL_SUBMITTED) return CL_INVALID_OPERATION;
    pthread_mutex_lock(&lock);
    event->status = status;
    advance_and_unlock(&pending);
    return CL_SUCCESS;
}

#define WAIT_UNTIL(condition) if (!(condition)) { \
    pthread_mutex_lock(&lock); while (!(condition)) pthread_cond_wait(&progress, &lock); pthread_mutex_unlock(&lock); }

static cl_int wait_for(cl_uint count, const cl_event *events) {
    cl_int status = count && events ? CL_SUCCESS : CL_INVALID_VALUE;
    for (cl_uint i = 0; events && i < count; i++) {
        WAIT_UNTIL(events[i]->status <= CL_COMPLETE);
        if (events[i]->status < 0) status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return status;
}
static cl_int finish(cl_command_queue queue) {
    WAIT_UNTIL(!queue->pending);
    return CL_SUCCESS;
}

/* Commands */

#define WAITING cl_uint count, const cl_event *waits, cl_event *out

static cl_int enqueue_slowly(cl_command_queue queue, cl_command_type type, cl_mem pinned, bool blocks, WAITING) {
    if (!count != !waits) return CL_INVALID_EVENT_WAIT_LIST;
    cl_event event = new_event(queue, type, CL_QUEUED, pinned);
    event->waits = calloc(count + 1, sizeof event);
    for (cl_uint i = 0; i < count; i++) retain(event->waits[i] = waits[i]);
    retain(event);
    pthread_mutex_lock(&lock);
    if (queue->newest_pending && !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        retain(event->waits[count++] = queue->newest_pending);
    event->wait_count = count, event->next = NULL;
    event->is_stuck = stuck_after >= 0 && queue->enqueued++ >= stuck_after;
    queue->pending++;
    *pending_end = queue->newest_pending = event;
    advance_and_unlock(pending_end);
    cl_int status = blocks ? wait_for(1, &event) : CL_SUCCESS;
    if (out && !status) *out = event;
    else release_event(event);
    return status;
}
static inline cl_int enqueue(cl_command_queue queue, cl_command_type type, cl_mem pinned, bool blocks, WAITING) {
    if (count || waits || queue->pending || stuck_after >= 0) return enqueue_slowly(queue, type, pinned, blocks, count, waits, out);
    if (out) *out = new_event(queue, type, CL_COMPLETE, pinned);
    return CL_SUCCESS;
}
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, WAITING) {
    if (!kernel) return CL_INVALID_KERNEL;
    if (dimensions < 1 || dimensions > 3) return CL_INVALID_WORK_DIMENSION;
    return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, NULL, false, count, waits, out);
}
static cl_int transfer(cl_command_queue queue, cl_command_type type, cl_mem buffer, cl_bool blocks, size_t end, WAITING) {
    if (!buffer) return CL_INVALID_MEM_OBJECT;
    return end > buffer->size ? CL_INVALID_VALUE : enqueue(queue, type, buffer, blocks, count, waits, out);
}
static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *host, WAITING) {
    return transfer(queue, CL_COMMAND_READ_BUFFER, buffer, blocks, offset + size, count, waits, out);
}
static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, const void *host, WAITING) {
    return transfer(queue, CL_COMMAND_WRITE_BUFFER, buffer, blocks, offset + size, count, waits, out);
}
static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset, size_t size,
                        WAITING, cl_int *status_out) {
    cl_int status = transfer(queue, CL_COMMAND_MAP_BUFFER, buffer, blocks, offset + size, count, waits, out);
    if (status_out) *status_out = status;
    return status ? NULL : buffer->bytes + offset;
}
static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *host, WAITING) {
    return transfer(queue, CL_COMMAND_UNMAP_MEM_OBJECT, buffer, false, 0, count, waits, out);
}
static cl_int unmap_shared(cl_command_queue queue, void *memory, WAITING) {
    return enqueue(queue, CL_COMMAND_SVM_UNMAP, NULL, false, count, waits, out);
}
static cl_int marker(cl_command_queue queue, WAITING) { return enqueue(queue, CL_COMMAND_MARKER, NULL, false, count, waits, out); }
static cl_int old_marker(cl_command_queue queue, cl_event *out) { return out ? marker(queue, 0, NULL, out) : CL_INVALID_VALUE; }
static cl_int copy_shared(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t size, WAITING) {
    return enqueue(queue, CL_COMMAND_MEMCPY_INTEL, NULL, blocks, count, waits, out);
}

/* Entry points */

static cl_ulong count_event_calls(void) { return event_calls; }
static cl_ulong count_early_queries(void) { return early_queries; }

static void *find(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return list_platforms;
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    if (!strcmp(name, "clEnqueueMemcpyINTEL")) return copy_shared;
    if (!strcmp(name, "clCountEarlyQueriesSCRIPTED")) return count_early_queries;
    if (!strcmp(name, "clRunCallbacksSCRIPTED")) return run_callbacks;
    return strcmp(name, "clCountEventCallsSCRIPTED") ? NULL : count_event_calls;
}
static void *find_for_platform(cl_platform_id platform, const char *name) { return find(name); }
void *clGetExtensionFunctionAddress(const char *name) { return find(name); }

#define ANY (void *)
static const cl_icd_dispatch table = {
    .clGetPlatformIDs = list_platforms, .clGetPlatformInfo = platform_info,
    .clGetDeviceIDs = list_devices, .clGetDeviceInfo = device_info,
    .clRetainDevice = ANY succeed, .clReleaseDevice = ANY succeed,
    .clCreateContext = new_context, .clGetContextInfo = context_info,
    .clRetainContext = ANY retain, .clReleaseContext = ANY release,
    .clCreateProgramWithSource = new_program, .clBuildProgram = ANY succeed, .clGetProgramInfo = ANY no_info,
    .clRetainProgram = ANY retain, .clReleaseProgram = ANY release,
    .clCreateKernel = new_kernel, .clCloneKernel = clone_kernel, .clGetKernelInfo = kernel_info,
    .clSetKernelArg = ANY succeed, .clGetKernelArgInfo = ANY no_info,
    .clRetainKernel = ANY retain, .clReleaseKernel = release_kernel,
    .clCreateBuffer = new_buffer, .clGetMemObjectInfo = buffer_info, .clSetMemObjectDestructorCallback = set_destructor,
    .clRetainMemObject = ANY retain, .clReleaseMemObject = release_buffer,
    .clCreateCommandQueue = new_queue, .clCreateCommandQueueWithProperties = new_queue_from_list,
    .clGetCommandQueueInfo = queue_info, .clRetainCommandQueue = ANY retain, .clReleaseCommandQueue = ANY release,
    .clFlush = ANY succeed, .clFinish = finish, .clWaitForEvents = wait_for,
    .clCreateUserEvent = new_user_event, .clSetUserEventStatus = set_user_event,
    .clGetEventInfo = event_info, .clGetEventProfilingInfo = event_times,
    .clRetainEvent = ANY retain, .clReleaseEvent = release_event, .clSetEventCallback = set_callback,
    .clEnqueueNDRangeKernel = launch, .clEnqueueReadBuffer = read_buffer, .clEnqueueWriteBuffer = write_buffer,
    .clEnqueueMapBuffer = map_buffer, .clEnqueueUnmapMemObject = unmap, .clEnqueueSVMUnmap = unmap_shared,
    .clEnqueueMarkerWithWaitList = marker, .clEnqueueBarrierWithWaitList = marker, .clEnqueueMarker = old_marker,
    .clGetExtensionFunctionAddress = find, .clGetExtensionFunctionAddressForPlatform = find_for_platform,
};
