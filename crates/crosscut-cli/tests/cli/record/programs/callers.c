/* Spends its time in `leaf`, which the scene in its argument calls through `middle`. */
#include "work.h"
#include <pthread.h>
#include <signal.h>

/* It calls nothing, so it has no frame of its own unless the compiler is told to make one. */
NAMED void spin(void) {
    for (volatile int i = 0; i < 2000000; i = i + 1) {}
}

NAMED void leaf(void) {
    for (double end = thread_ms() + 300; thread_ms() < end;) spin();
}

NAMED void middle(void) { leaf(); }

NAMED void on_signal(int number) { middle(); }

NAMED void sender(int flags) {
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, 0);
    raise(SIGUSR2);
}

/* Like PoCL's kernels, it has a frame that is far larger than a sample's copy of the stack. */
NAMED void large(void) {
    volatile char bytes[1 << 20];
    __asm__("" : : "r"(bytes));
    middle();
}

NAMED void *worker(void *unused) {
    large();
    return 0;
}

NAMED void recursive(int depth) { depth ? recursive(depth - 1) : middle(); }

NAMED void *deep_worker(void *unused) {
    pthread_setname_np(pthread_self(), "deep worker");
    recursive(1500);
    return 0;
}

static void on_a_thread(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
}

int main(int count, char **words) {
    if (!strcmp(words[1], "plain")) middle();
    if (!strcmp(words[1], "signal")) sender(0);
    if (!strcmp(words[1], "signal-with-info")) sender(SA_SIGINFO);
    if (!strcmp(words[1], "signal-on-another-stack")) sender(SA_ONSTACK);
    if (!strcmp(words[1], "large")) on_a_thread(worker);
    if (!strcmp(words[1], "too-deep")) on_a_thread(deep_worker);
    return 0;
}
