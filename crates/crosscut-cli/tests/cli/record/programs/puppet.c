/* Obeys its arguments or, with none, each line of its input. It answers each order with one line. */
#include "device.h"
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

static sigset_t held;
static sem_t go, done;

NAMED void first(void) { burn(60); }
NAMED void second(void) { burn(60); }
NAMED void *on_new_thread(void *unused) { burn(60); return unused; }
NAMED void *on_old_thread(void *unused) {
    for (;; sem_post(&done)) {
        while (sem_wait(&go)) {}
        burn(60);
    }
    return unused;
}

NAMED void launch_many(int count) {
    static cl_command_queue queue;
    static cl_kernel kernel;
    if (!queue) set_up(), queue = new_queue(0), kernel = new_kernel("zebra_stripes", 0);
    for (int i = 1; i <= count; i++) {
        launch(queue, kernel, 0);
        if (i % 100 == 0 || i == count) OK(clFinish(queue));
    }
}

static void fill_disk(void) {
    static char block[4096];
    for (int file = creat("disk/filler", 0600); write(file, block, sizeof block) > 0;) {}
}

static long obey(const char *order) {
    pthread_t thread;
    int number = 0;
    if (!strcmp(order, "pid")) return getpid();
    else if (!strcmp(order, "first")) first();
    else if (!strcmp(order, "second")) second();
    else if (!strcmp(order, "new-thread")) pthread_create(&thread, 0, on_new_thread, 0), pthread_join(thread, 0);
    else if (!strcmp(order, "old-thread")) for (sem_post(&go); sem_wait(&done);) {}
    else if (sscanf(order, "launch=%d", &number)) launch_many(number);
    else if (sscanf(order, "file=%d", &number)) setrlimit(RLIMIT_FSIZE, &(struct rlimit){number, number});
    else if (!strcmp(order, "fill")) fill_disk();
    else if (!strcmp(order, "ctrl-c")) return write(9, "\3", 1);
    else if (!strcmp(order, "await-signal")) sigwait(&held, &number);
    else if (!strcmp(order, "be-mortal")) pthread_sigmask(SIG_UNBLOCK, &held, 0);
    else if (!strcmp(order, "leave-group")) return setpgid(0, 0);
    else if (!strcmp(order, "daemonise")) { if (fork()) _exit(0); }
    else exit(4);
    return number;
}

int main(int count, char **orders) {
    pthread_t thread;
    char line[64];
    sigemptyset(&held), sigaddset(&held, SIGINT), sigaddset(&held, SIGTERM), sigaddset(&held, SIGXCPU);
    pthread_sigmask(SIG_BLOCK, &held, 0);
    /* A test that fails must not leave it waiting for ever. */
    alarm(300);
    sem_init(&go, 0, 0), sem_init(&done, 0, 0);
    pthread_create(&thread, 0, on_old_thread, 0);
    setlinebuf(stdout);
    for (int i = 1; i < count; i++) printf("%ld\n", obey(orders[i]));
    while (count == 1 && scanf("%63s", line) == 1) printf("%ld\n", obey(line));
}
