/* compute ROUNDS: a fixed amount of arithmetic, twelve calls deep. A round takes about a millisecond. */
#include "clock.h"

static __attribute__((noinline)) unsigned long stir(unsigned long state, int frames) {
    if (frames > 0) return stir(state, frames - 1) + 1;
    for (int i = 0; i < 600000; i++) state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9 + 1;
    return state;
}

int main(int argc, char **argv) {
    unsigned long state = 1;
    double start = now_ns();
    for (long round = atol(argv[1]); round > 0; round--) state = stir(state, 12);
    printf("ns %f\nstate %lu\n", now_ns() - start, state);
}
