/* Ways for a program to end. Each first waits for 100 zebras, and leaves 5 quokkas that cannot start. */
#include "scenes.h"
#include <sys/resource.h>
#include <sys/wait.h>

static cl_command_queue queue;

static void work(void) {
    TIMES(100) launch(queue = queue ?: new_queue(0), zebra, 0);
    OK(clFinish(queue));
}

static void leave_blocked(void) {
    cl_command_queue blocked = new_queue(0);
    cl_event gate = new_gate();
    TIMES(5) launch_after(blocked, quokka, gate);
}

static void begin(void) { work(), leave_blocked(); }

/* PoCL's compiler installs handlers from which a fatal signal can return. */
static void begin_to_die(int number) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    begin();
    signal(number, SIG_DFL);
}

SCENE(exits) { begin(); }
SCENE(aborts) { begin_to_die(SIGABRT), abort(); }
SCENE(faults) { begin_to_die(SIGSEGV), *(volatile int *)mmap(0, 4, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; }
SCENE(is_terminated) { begin_to_die(SIGTERM), raise(SIGTERM); }
SCENE(is_interrupted) { begin_to_die(SIGINT), raise(SIGINT); }
SCENE(is_killed) { begin_to_die(SIGKILL), raise(SIGKILL); }

SCENE(execs) { begin(), execl("/proc/self/exe", "endings", "exits", NULL); }

static void *work_on_a_thread(void *nothing) { return work(), nothing; }

SCENE(closes_descriptors) {
    begin();
    closefrom(3);
    FILE *own = tmpfile();
    /* A new thread needs a new journal file, and this many commands outgrow any first chunk. */
    pthread_t thread;
    pthread_create(&thread, 0, work_on_a_thread, 0);
    pthread_join(thread, 0);
    TIMES(1000) work();
    fseek(own, 0, SEEK_END);
    printf("descriptor %d\nbytes %ld\n", fileno(own), ftell(own));
}

/* The child goes on with its parent's queue, which only a driver without threads allows. */
SCENE(forks) {
    begin();
    if (fork() == 0) work(), exit(0);
    int status;
    wait(&status);
    OK(status);
    work();
}

static int is_late;
/* This handler is older than the profiler's own, so it runs after that. */
static void work_if_late(void) { if (is_late) work(), clReleaseKernel(quokka), clReleaseMemObject(buffer), buffer = 0; }
__attribute__((constructor)) static void first_of_all(void) { atexit(work_if_late); }
__attribute__((destructor)) static void last_of_all(void) { if (is_late) work(); }

SCENE(works_while_exiting) { begin(), atexit(work), is_late = 1; }
