/* Does one of the things that a sampler inside the process could disturb, and prints what it saw. */
#include "work.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t seen[NSIG];
static void count(int number) { seen[number]++; }
static int cleaned;
static void clean(void *unused) { cleaned++; }

NAMED void work(double ms) { burn(ms); }
NAMED void *on_thread(void *unused) { burn(400); return unused; }
NAMED void in_fork(void) { burn(300); }
NAMED void afterwards(void) { burn(200); }
NAMED void after_exec(void) { burn(200); }

static void shares(char *self) {
    pthread_t thread;
    if (!fork()) in_fork(), exit(0);
    if (!fork()) execl(self, self, "exec", NULL);
    pthread_create(&thread, 0, on_thread, 0);
    work(100);
    pthread_join(thread, 0);
    while (wait(0) > 0) {}
}

static void handlers(void) {
    for (int number = 1; number < 32; number++) signal(number, number == SIGURG ? SIG_DFL : count);
    work(100);
    raise(SIGUSR1), raise(SIGPROF), raise(SIGURG);
    for (int number = 1; number < 32; number++) printf("%d ", seen[number]);
}

static void urgent(void) {
    work(50);
    printf("was default %d, ", signal(SIGURG, count) == SIG_DFL);
    work(50);
    raise(SIGURG);
    printf("seen %d", seen[SIGURG]);
}

static void timers(void) {
    timer_t timer;
    signal(SIGPROF, count), signal(SIGUSR1, count);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, 0);
    /* The second one's signal is ignored by default. */
    for (int *number = (int[]){SIGUSR1, SIGURG, 0}; *number; number++) {
        timer_create(CLOCK_PROCESS_CPUTIME_ID, &(struct sigevent){.sigev_signo = *number}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, 0);
    }
    do work(100); while (!seen[SIGPROF] || !seen[SIGUSR1]);
    printf("seen %d %d", seen[SIGPROF], seen[SIGUSR1]);
}

static void blocking(void) {
    int interrupted = 0, events = epoll_create1(0);
    struct epoll_event event;
    pthread_t thread;
    pthread_create(&thread, 0, on_thread, 0);
    for (int i = 0; i < 100; i++) {
        work(1);
        interrupted += (usleep(100) < 0) + (poll(0, 0, 1) < 0) + (epoll_wait(events, &event, 1, 1) < 0);
    }
    printf("interrupted %d", interrupted);
}

static void waiting(void) {
    sigset_t all, before;
    sigfillset(&all);
    for (int i = 0; i < 5; i++) {
        sigprocmask(SIG_BLOCK, &all, &before);
        burn(10);
        printf("%d ", sigtimedwait(&all, 0, &(struct timespec){0}));
        sigprocmask(SIG_SETMASK, &before, 0);
        work(30);
    }
}

/* Blocks every signal, and gets its mask back by a jump, or else never. */
static void blocking_all(int jumps) {
    static sigjmp_buf before;
    sigset_t all;
    sigfillset(&all);
    work(600);
    if (!sigsetjmp(before, 1)) {
        sigprocmask(SIG_BLOCK, &all, 0);
        if (jumps) siglongjmp(before, 1);
    }
    afterwards();
}

static void on_own_stack(int number) {
    stack_t now;
    sigaltstack(0, &now);
    seen[number] = now.ss_flags;
}

/* Sets a signal stack of this size for a while. */
static void signal_stack(size_t size) {
    stack_t own = {.ss_sp = malloc(size), .ss_size = size}, before;
    sigaltstack(&own, &before);
    printf("had %d %zu, ", before.ss_flags, before.ss_size);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK}, 0);
    if (size > 20000) raise(SIGUSR1);
    afterwards();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &before);
    printf("was on it %d, got it back %d", seen[SIGUSR1], before.ss_sp == own.ss_sp);
    work(100);
}

static void *end_by(void *way) {
    pthread_cleanup_push(clean, 0);
    if (way == (void *)1) pthread_exit(way);
    while (way == (void *)2) pause();
    pthread_cleanup_pop(1);
    return way;
}

static void threads(void) {
    long results = 0;
    for (long i = 0; i < 3000; i++) {
        pthread_t thread;
        void *result;
        pthread_create(&thread, 0, end_by, (void *)(i % 3));
        if (i % 3 == 2) pthread_cancel(thread);
        pthread_join(thread, &result);
        results += result == (i % 3 == 2 ? PTHREAD_CANCELED : (void *)(i % 3));
    }
    timer_t timer;
    int left = 0;
    char line[99];
    FILE *list = fopen("/proc/self/timers", "r");
    while (list && fgets(line, sizeof line, list)) left += !strncmp(line, "ID:", 3);
    printf("%ld %d %d %d", results, cleaned, left > 1, timer_create(CLOCK_MONOTONIC, 0, &timer));
    work(100);
}

static void inheritance(void) {
    sigset_t mask;
    struct sigaction action;
    struct rlimit limit;
    sigprocmask(SIG_BLOCK, 0, &mask);
    for (int file = 0; file < 1024; file++)
        if (fcntl(file, F_GETFD) >= 0) printf("descriptor %d: %x\n", file, fcntl(file, F_GETFL));
    for (int number = 1; number < NSIG; number++)
        if (!sigaction(number, 0, &action)) printf("signal %d: %p %d\n", number, action.sa_handler, sigismember(&mask, number));
    for (int resource = 0; !getrlimit(resource, &limit); resource++) printf("limit %lu %lu\n", limit.rlim_cur, limit.rlim_max);
    printf("umask %o, children %d", umask(0), waitpid(-1, 0, WNOHANG));
}

int main(int, char **word) {
    alarm(100);
    if (!strcmp(word[1], "shares")) shares(word[0]);
    else if (!strcmp(word[1], "exec")) after_exec();
    else if (!strcmp(word[1], "handlers")) handlers();
    else if (!strcmp(word[1], "urgent")) urgent();
    else if (!strcmp(word[1], "timers")) timers();
    else if (!strcmp(word[1], "blocking")) blocking();
    else if (!strcmp(word[1], "waiting")) waiting();
    else if (!strcmp(word[1], "jumping")) blocking_all(1);
    else if (!strcmp(word[1], "deaf")) blocking_all(0);
    else if (!strcmp(word[1], "signal-stack")) signal_stack(atoi(word[2]));
    else if (!strcmp(word[1], "threads")) threads();
    else if (!strcmp(word[1], "inheritance")) inheritance();
#ifndef STATIC
    else if (!strcmp(word[1], "load")) printf("loaded %d", !!dlopen(word[2], RTLD_NOW)), work(100);
#endif
    else work(100), printf("worked");
}
