/* `stalls SCENE` loses time in one way. Each function that waits prints how long it took. */
#include "work.h"
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

/* Long enough for the recorder to read a stack, however busy the machine is. */
enum { LONG_MS = 400, POOL = 16 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_ready;
static int pipe_ends[2];
static volatile int is_over;

static long wall_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

#define TIMED(statement) do { \
    long start = wall_ns(); \
    statement; \
    printf("%s %ld\n", __func__, wall_ns() - start); \
} while (0)

static pthread_t start(void *(*function)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, 0, function, 0)) exit(3);
    return thread;
}

NAMED static void nap(void) { TIMED(usleep(LONG_MS * 1000)); }

NAMED static void *hold_lock(void *unused) {
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&both_ready);
    usleep(LONG_MS * 1000);
    pthread_mutex_unlock(&mutex);
    return unused;
}

NAMED static void take_lock(void) { TIMED(pthread_mutex_lock(&mutex)); }

NAMED static void read_pipe(void) {
    char byte;
    TIMED(if (read(pipe_ends[0], &byte, 1) != 1) exit(3));
}

static void three_waits(void) {
    nap();
    pthread_barrier_init(&both_ready, 0, 2);
    pthread_t holder = start(hold_lock);
    pthread_barrier_wait(&both_ready);
    take_lock();
    pthread_join(holder, 0);

    if (pipe(pipe_ends)) exit(3);
    fflush(stdout);
    if (fork() == 0) {
        usleep(LONG_MS * 1000);
        _exit(write(pipe_ends[1], "", 1) != 1);
    }
    read_pipe();
    wait(0);
}

NAMED static void *neighbour(void *unused) {
    while (!is_over) {}
    return unused;
}

NAMED static void share_a_cpu(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t other = start(neighbour);
    TIMED(burn(LONG_MS));
    is_over = 1;
    pthread_join(other, 0);
}

NAMED static void *await_work(void *unused) {
    pthread_mutex_lock(&mutex);
    while (!is_over) pthread_cond_wait(&condition, &mutex);
    return unused;
}

NAMED static void *work(void *unused) {
    burn(LONG_MS);
    return unused;
}

NAMED static void short_nap(void) { usleep(1000); }
NAMED static void longer_nap(void) { usleep(6000); }

/* Leaves frames on the stack, where the next function's locals will be. */
NAMED static void earlier_callee(int depth) {
    if (depth) earlier_callee(depth - 1);
}

NAMED static void with_unused_locals(void) {
    volatile char locals[600];
    (void)locals;
    usleep(LONG_MS * 1000);
}

int main(int argc, char **argv) {
    const char *scene = argc > 1 ? argv[1] : "";
    if (!strcmp(scene, "three-waits")) three_waits();
    if (!strcmp(scene, "neighbour")) share_a_cpu();
    if (!strcmp(scene, "join")) pthread_join(start(work), 0);
    if (!strcmp(scene, "pool")) {
        for (int i = 0; i < POOL; i++) start(await_work);
        nap();
    }
    if (!strcmp(scene, "short-naps")) {
        long short_ns = 0;
        for (int i = 0; i < 300; i++) {
            long before = wall_ns();
            short_nap();
            short_ns += wall_ns() - before;
            longer_nap();
        }
        printf("short_nap %ld\n", short_ns);
    }
    if (!strcmp(scene, "stale-frames")) {
        earlier_callee(8);
        with_unused_locals();
    }
}
