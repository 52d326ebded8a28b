/* annotated SCENE [COUNT]: programs that use NVTX and nothing else of note. */
#include "work.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define SCENE(name) __attribute__((visibility("default"))) void name(long count)

static _Atomic long thread_probes;
static pthread_barrier_t everyone;

/* Counts the agent's questions about other threads. */
long syscall(long number, ...) {
    long a[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
    va_end(list);
    thread_probes += number == SYS_tgkill;
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

static void step(void) { nvtxRangePushA("step"), nvtxRangePop(); }

SCENE(steps) { while (count--) step(); }

static void *step_and_stay(void *unused) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn), step(), pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&everyone);
    pause();
    return unused;
}

static void start_threads(long count) {
    pthread_attr_t small;
    pthread_attr_init(&small), pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&everyone, 0, count + 1);
    for (pthread_t thread; count--;)
        if (pthread_create(&thread, &small, step_and_stay, 0)) exit(3);
    pthread_barrier_wait(&everyone);
}

SCENE(threads) {
    start_threads(count);
    printf("probes %ld\n", thread_probes);
}

SCENE(files_after_threads) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024});
    start_threads(200);
    long opened = 0;
    while (opened < count && open("/dev/null", O_RDONLY) >= 0) opened++;
    printf("opened %ld\n", opened);
}

static void *step_while_cancelled(void *steps) {
    pthread_cancel(pthread_self());
    for (; *(long *)steps < 20000; ++*(long *)steps) step();
    pthread_testcancel();
    return 0;
}

SCENE(cancelled) {
    pthread_t thread;
    void *result;
    long done = 0;
    step();
    pthread_create(&thread, 0, step_while_cancelled, &done);
    pthread_join(thread, &result);
    printf("steps %ld\ncancelled %d\n", done, result == PTHREAD_CANCELED);
}

SCENE(changes_user) {
    uid_t other_user = getuid() == 65534 ? 65533 : 65534;
    if (setuid(other_user)) exit(3);
    steps(count);
}

/* Ten times `count` requests, of which `count` are in flight at once, and the oldest ends first. */
SCENE(requests) {
    nvtxRangeId_t *open = calloc(count, sizeof *open);
    char name[32];
    nvtxRangePushA("serving");
    for (long i = 0; i < 11 * count; i++) {
        if (i >= count) nvtxRangeEnd(open[i % count]);
        sprintf(name, "request %ld", i);
        if (i < 10 * count) open[i % count] = nvtxRangeStartA(name);
    }
    nvtxRangePop();
}

static void *take_steps(void *count) { return steps((long)count), NULL; }

/* Leaves a journal in which stream 2 has `count` steps inside "all", and stream 3 has 100. */
SCENE(kills_its_recorder) {
    pthread_t thread;
    nvtxRangePushA("all");
    steps(count);
    pthread_create(&thread, 0, take_steps, (void *)100);
    pthread_join(thread, 0);
    nvtxRangePop();
    kill(getppid(), SIGKILL);
}

int main(int count, char **words) {
    ((void (*)(long))dlsym(RTLD_DEFAULT, words[1]))(count > 2 ? atol(words[2]) : 0);
}
