/* turns ROUNDS: does equal steps of arithmetic in three functions, in the proportions 1 to 3 to 4.
 *
 * In each round two threads take turns at the first two, switching every few microseconds. Then one
 * thread does the third alone. */
#include "clock.h"
#include <pthread.h>
#include <semaphore.h>

enum { TURNS = 3000, STEPS = 8000 };

static sem_t first_may_go, second_may_go;
static long rounds;

static inline __attribute__((always_inline)) void stir(long steps) {
    unsigned long state = steps;
    for (long step = 0; step < steps; step++) {
        state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static __attribute__((noipa)) void short_turn(void) { stir(STEPS); }
static __attribute__((noipa)) void long_turn(void) { stir(3 * STEPS); }
static __attribute__((noipa)) void alone(void) { stir(4L * STEPS * TURNS); }

static void *second(void *unused) {
    for (long turn = 0; turn < rounds * TURNS; turn++) {
        sem_wait(&second_may_go);
        long_turn();
        sem_post(&first_may_go);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    rounds = atol(argv[1]);
    sem_init(&first_may_go, 0, 0);
    sem_init(&second_may_go, 0, 0);
    pthread_create(&thread, 0, second, 0);
    for (long round = 0; round < rounds; round++) {
        for (int turn = 0; turn < TURNS; turn++) {
            short_turn();
            sem_post(&second_may_go);
            sem_wait(&first_may_go);
        }
        alone();
    }
    pthread_join(thread, 0);
}
