/* The scripted libcupti. cuda.rs describes it. */
#define _GNU_SOURCE
#include "scripted.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Every kind of command has its times at these offsets. */
enum { START = offsetof(CUpti_ActivityKernel9, start), END = offsetof(CUpti_ActivityKernel9, end) };

struct buffer {
    uint8_t *bytes;
    size_t size, used;
    uint64_t last_end_ns;
    struct buffer *next;
};

static struct {
    long version, subscribe, enable, drop, invalid, zero, reversed, far, early, shrink, foreign, crash;
} faults;

static CUptiResult (*real_next_record)(uint8_t *, size_t, CUpti_Activity **);
static CUptiResult (*real_callback_name)(CUpti_CallbackDomain, uint32_t, const char **);
static CUptiResult (*real_result_string)(CUptiResult, const char **);

static pid_t own_pid;
static int was_refused, has_clock, has_ended;
static CUpti_CallbackFunc subscriber;
static char is_callback_enabled[CUPTI_DRIVER_TRACE_CBID_SIZE], is_kind_enabled[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

/* Oldest first. Records go into the last. */
static struct buffer *buffers, *newest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_long record_count, dropped, undelivered;

static void require(int is_so, const char *complaint) {
    if (is_so) return;
    fprintf(stderr, "scripted CUPTI: %s\n", complaint);
    abort();
}

static void require_usable(void) {
    require(!was_refused, "used after subscribing was refused");
    require(!has_ended, "used after its destructors");
    require(getpid() == own_pid, "used in a forked child, which hangs");
}

static long fault(const char *name, long otherwise) {
    const char *given = getenv("SCRIPTED_CUPTI"), *found = given ? strstr(given, name) : 0;
    return found ? atol(strchr(found, '=') + 1) : otherwise;
}

/* Buffers */

static void add_buffer(void) {
    static uint64_t foreign[1024];
    struct buffer *buffer = calloc(1, sizeof *buffer);
    size_t most_records;
    if (faults.foreign) {
        *buffer = (struct buffer){(uint8_t *)foreign, sizeof foreign};
        faults.foreign = 0;
    } else {
        request(&buffer->bytes, &buffer->size, &most_records);
    }
    require(buffer->bytes && buffer->size >= 1024, "a buffer was refused");
    require((uintptr_t)buffer->bytes % 8 == 0, "a buffer is not aligned");
    if (newest) newest->next = buffer;
    else buffers = buffer;
    newest = buffer;
    undelivered++;
}

/* Takes the times from the commands that are not over. */
static void forget_unfinished(struct buffer *buffer, uint64_t now_ns) {
    for (CUpti_Activity *record = 0; !real_next_record(buffer->bytes, buffer->used, &record);) {
        uint64_t end_ns;
        memcpy(&end_ns, (char *)record + END, sizeof end_ns);
        if (record->kind != CUPTI_ACTIVITY_KIND_OVERHEAD && end_ns > now_ns) memset((char *)record + START, 0, 16);
    }
}

enum delivery { FULL, FINISHED, FORCED };

static void deliver(enum delivery delivery) {
    struct buffer *ready = 0, **ready_end = &ready, *last_kept = 0;
    pthread_mutex_lock(&lock);
    uint64_t now_ns = monotonic_ns();
    for (struct buffer **link = &buffers; *link;) {
        struct buffer *buffer = *link;
        int is_finished = buffer->last_end_ns <= now_ns;
        if (delivery == FORCED || (is_finished && (delivery == FINISHED || buffer != newest))) {
            if (!is_finished) forget_unfinished(buffer, now_ns);
            *link = buffer->next;
            *ready_end = buffer;
            ready_end = &buffer->next;
            buffer->next = 0;
        } else {
            last_kept = buffer;
            link = &buffer->next;
        }
    }
    newest = last_kept;
    pthread_mutex_unlock(&lock);

    while (ready) {
        struct buffer *buffer = ready;
        ready = buffer->next;
        complete(0, 0, buffer->bytes, buffer->size, buffer->used);
        free(buffer);
        undelivered--;
    }
}

/* The real CUPTI delivers full buffers from a thread of its own. Here the launch does it, so that a
 * benchmark of launches includes what reading their records costs. */
static void append(const void *record, size_t size, uint64_t end_ns) {
    pthread_mutex_lock(&lock);
    int was_full = newest && newest->used + size > newest->size;
    if (!newest || was_full) add_buffer();
    memcpy(newest->bytes + newest->used, record, size);
    newest->used += size;
    if (end_ns > newest->last_end_ns) newest->last_end_ns = end_ns;
    pthread_mutex_unlock(&lock);
    if (was_full) deliver(FULL);
}

/* What the driver tells */

static void on_call(uint32_t id, CUpti_CallbackData *data) {
    if (faults.crash && id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch) raise(SIGSEGV);
    if (subscriber && is_callback_enabled[id]) subscriber(0, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
}

static void spoil_times(long number, struct command *command) {
    uint64_t running_ns = (command->end_ns - command->start_ns) / faults.shrink;
    if (faults.early && command->name) command->start_ns = command->launch_ns - faults.early;
    if (number < faults.far) command->start_ns += 100000000000000;
    command->end_ns = number < faults.reversed ? command->start_ns - 1 : command->start_ns + running_ns;
    if (number < faults.zero) command->start_ns = command->end_ns = 0;
}

#define COMMON_FIELDS                                                                                     \
    .kind = kind, .start = command.start_ns, .end = command.end_ns, .deviceId = command.device, \
    .contextId = command.device + 1, .streamId = command.stream, .correlationId = command.correlation
#define COPY_FIELDS \
    .bytes = command.bytes, .copyKind = command.direction, .srcKind = command.source_memory, .dstKind = command.destination_memory

static void on_command(const struct command *given) {
    if (!is_kind_enabled[given->kind]) return;
    long number = record_count++;
    if (number < faults.drop) {
        dropped++;
        return;
    }
    struct command command = *given;
    spoil_times(number, &command);
    CUpti_ActivityKind kind = number == faults.invalid ? CUPTI_ACTIVITY_KIND_INVALID : command.kind;
    if (command.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        CUpti_ActivityKernel9 record = {COMMON_FIELDS, .name = command.name, .gridX = command.bytes, .gridY = 1, .gridZ = 1,
                                        .blockX = 32, .blockY = 1, .blockZ = 1, .registersPerThread = 24, .staticSharedMemory = 512};
        append(&record, sizeof record, given->end_ns);
    } else if (command.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        CUpti_ActivityMemcpy6 record = {COMMON_FIELDS, COPY_FIELDS};
        append(&record, sizeof record, given->end_ns);
    } else if (command.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        CUpti_ActivityMemcpyPtoP4 record = {COMMON_FIELDS, COPY_FIELDS};
        append(&record, sizeof record, given->end_ns);
    } else {
        CUpti_ActivityMemset4 record = {COMMON_FIELDS, .bytes = command.bytes};
        append(&record, sizeof record, given->end_ns);
    }
}

static void on_overhead(CUpti_ActivityOverheadKind kind, uint32_t correlation, uint64_t start_ns, uint64_t end_ns) {
    if (!is_kind_enabled[CUPTI_ACTIVITY_KIND_OVERHEAD]) return;
    CUpti_ActivityOverhead3 record = {CUPTI_ACTIVITY_KIND_OVERHEAD, kind, .start = start_ns, .end = end_ns, .correlationId = correlation};
    if (kind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL) record.overheadData = malloc(sizeof(CUpti_ActivityOverheadCommandBufferFullData));
    append(&record, sizeof record, 0);
}

static void await_delivery(void) {
    while (undelivered) usleep(1000);
}

static void end(void) { has_ended = 1; }

__attribute__((constructor)) static void begin(void) {
    static const struct tool tool = {on_call, on_command, on_overhead, await_delivery};
#define READ_FAULT(name, otherwise) faults.name = fault(#name, otherwise)
    READ_FAULT(version, CUPTI_API_VERSION), READ_FAULT(subscribe, 0), READ_FAULT(enable, 0), READ_FAULT(drop, 0);
    READ_FAULT(invalid, -1), READ_FAULT(zero, 0), READ_FAULT(reversed, 0), READ_FAULT(far, 0), READ_FAULT(early, 0);
    READ_FAULT(shrink, 1), READ_FAULT(foreign, 0), READ_FAULT(crash, 0);

    void *real = dlopen(REAL_CUPTI, RTLD_LAZY | RTLD_LOCAL);
    require(real != 0, "the real library cannot be loaded");
    real_next_record = dlsym(real, "cuptiActivityGetNextRecord");
    real_callback_name = dlsym(real, "cuptiGetCallbackName");
    real_result_string = dlsym(real, "cuptiGetResultString");
    own_pid = getpid();
    atexit(end);
    scriptedAttach(&tool);
}

/* CUPTI's functions */

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = faults.version;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) { return real_result_string(result, text); }

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    return real_callback_name(domain, id, name);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, CUpti_Activity **record) {
    return real_next_record(buffer, size, record);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
    if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    was_refused = faults.subscribe != 0;
    if (was_refused) return faults.subscribe;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
    subscriber = 0;
    memset(is_callback_enabled, 0, sizeof is_callback_enabled);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    require_usable();
    require(handle == (CUpti_SubscriberHandle)&subscriber, "the subscriber's handle is wrong");
    require(domain == CUPTI_CB_DOMAIN_DRIVER_API, "the runtime's callbacks would count calls twice");
    is_callback_enabled[id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
    require_usable();
    require(!has_clock && !memchr(is_kind_enabled, 1, sizeof is_kind_enabled), "the clock was registered late or twice");
    uint64_t before_ns = monotonic_ns(), given_ns = clock();
    require(before_ns <= given_ns && given_ns <= monotonic_ns(), "the clock is not CLOCK_MONOTONIC");
    has_clock = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc new_request, CUpti_BuffersCallbackCompleteFunc new_complete) {
    require_usable();
    request = new_request;
    complete = new_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    require_usable();
    require(has_clock && request, "records were enabled before the clock and the buffers");
    require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "that kind makes kernels run one at a time");
    require(kind != CUPTI_ACTIVITY_KIND_GRAPH_TRACE, "that kind hides a graph's kernels");
    if (faults.enable && kind == CUPTI_ACTIVITY_KIND_MEMSET) return faults.enable;
    is_kind_enabled[kind] = 1;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    require_usable();
    is_kind_enabled[kind] = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
    require_usable();
    deliver(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? FORCED : FINISHED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}
