/* Makes the launches of one recorded process again, over the scripted driver, from a file of lines:
 *
 *   T            what follows is on a new thread
 *   B ID NAME    a range begins
 *   E ID         it ends
 *   L            a launch, whose commands follow
 *   U            commands without a launch follow
 *   C KIND DIRECTION MEMORY DEVICE STREAM START END NAME
 *
 * The host goes as fast as it can. The commands then all run at their recorded distances from each
 * other, so nothing depends on how busy this machine is. */
#define _GNU_SOURCE
#include "scripted.h"
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1 << 20 };

static FILE *script;
static CUcontext context;
static nvtxRangeId_t ranges[MOST];
static struct command commands[MOST];
static int command_count;

static void add_command(const char *line, uint32_t correlation) {
    struct command *command = &commands[command_count++];
    int name_at;
    sscanf(line, "C %u %hhu %hhu %u %u %lu %lu %n", &command->kind, &command->direction, &command->source_memory,
           &command->device, &command->stream, &command->start_ns, &command->end_ns, &name_at);
    command->name = strdup(line + name_at);
    command->correlation = correlation;
}

static void *play_thread(void *unused) {
    char *line = 0;
    size_t room;
    uint32_t correlation = 0;
    cuCtxSetCurrent(context);
    for (ssize_t length; (length = getline(&line, &room, script)) > 0 && line[0] != 'T';) {
        char *after_id;
        line[length - 1] = 0;
        long id = strtol(line + 1, &after_id, 10);
        if (line[0] == 'B') ranges[id] = nvtxRangeStartA(after_id + 1);
        if (line[0] == 'E') nvtxRangeEnd(ranges[id]);
        if (line[0] == 'L') correlation = scriptedLaunch();
        if (line[0] == 'U') correlation = 0;
        if (line[0] == 'C') add_command(line, correlation);
    }
    return 0;
}

int main(int count, char **words) {
    script = fopen(words[1], "r");
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    while (!feof(script)) {
        pthread_t thread;
        pthread_create(&thread, 0, play_thread, 0);
        pthread_join(thread, 0);
    }

    uint64_t first_ns = UINT64_MAX, now_ns = monotonic_ns(), last_ns = 0;
    for (int i = 0; i < command_count; i++)
        if (commands[i].start_ns < first_ns) first_ns = commands[i].start_ns;
    for (int i = 0; i < command_count; i++) {
        commands[i].start_ns += now_ns - first_ns;
        commands[i].end_ns += now_ns - first_ns;
        if (commands[i].end_ns > last_ns) last_ns = commands[i].end_ns;
        scriptedReport(&commands[i]);
    }
    sleep_until(last_ns);
}
