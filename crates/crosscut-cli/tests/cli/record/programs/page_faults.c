/* Touches the given number of pages: a third itself, a third in a thread and a third in a child. */
#include "work.h"
#include <pthread.h>
#include <sys/wait.h>

NAMED void *faulting(void *pages) { return touch((size_t)pages), NULL; }
NAMED void computing(void) { burn(100); }

int main(int argc, char **argv) {
    size_t pages = atol(argv[1]), third = pages / 3;
    pthread_t thread;
    if (fork() == 0) _exit(faulting((void *)third) != NULL);
    pthread_create(&thread, 0, faulting, (void *)third);
    faulting((void *)(pages - 2 * third));
    computing();
    pthread_join(thread, 0);
    return wait(0) < 0;
}
