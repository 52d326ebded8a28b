/* A library that waits for a thread as it loads, and wraps a function that the agent wraps too. */
#include "work.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument) {
    printf("wrapped ");
    return ((typeof(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, routine, argument);
}

static void *greet(void *unused) { printf("greeted "); return unused; }

__attribute__((constructor)) static void on_load(void) {
    pthread_t thread;
    if (strcmp(program_invocation_short_name, "habits")) return;
    pthread_create(&thread, 0, greet, 0);
    pthread_join(thread, 0);
}
