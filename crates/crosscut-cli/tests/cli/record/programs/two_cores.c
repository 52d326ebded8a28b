/* Computes on CPU 0, and then causes 20,000 page faults on CPU 1, inside one range. */
#include "work.h"
#include <nvtx3/nvToolsExt.h>
#include <sched.h>

static void move_to(int cpu) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only)) exit(3);
}

int main(void) {
    move_to(0);
    nvtxRangePushA("both");
    burn(50);
    move_to(1);
    touch(20000);
    nvtxRangePop();
}
