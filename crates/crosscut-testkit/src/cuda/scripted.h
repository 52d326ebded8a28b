/* What the scripted driver shares with the scripted CUPTI, and with programs that replay a recording. */
#pragma once
#include <cupti.h>
#include <stdint.h>
#include <time.h>

/* One command, with times on CLOCK_MONOTONIC. */
struct command {
    CUpti_ActivityKind kind;
    const char *name;
    uint64_t bytes;
    uint8_t direction, source_memory, destination_memory;
    uint32_t device, stream, correlation;
    uint64_t launch_ns, start_ns, end_ns;
};

/* What the driver tells a tool. */
struct tool {
    void (*call)(uint32_t id, CUpti_CallbackData *data);
    void (*command)(const struct command *command);
    void (*overhead)(CUpti_ActivityOverheadKind kind, uint32_t correlation, uint64_t start_ns, uint64_t end_ns);
    void (*await_delivery)(void);
};

void scriptedAttach(const struct tool *tool);

/* Makes a graph's launch that runs nothing, and gives its correlation ID. */
uint32_t scriptedLaunch(void);
/* Gives the tool a record. */
void scriptedReport(const struct command *command);
/* Returns once the tool has had CUPTI deliver every record so far. */
void scriptedAwaitDelivery(void);
/* The thread's next `count` calls share one correlation ID, as those inside a call of the runtime's do. */
void scriptedShareCorrelation(int count);

static inline uint64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static inline void sleep_until(uint64_t ns) {
    struct timespec then = {ns / 1000000000, ns % 1000000000};
    while (monotonic_ns() < ns) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, 0);
}
