/* ranges COUNT: pushes and pops that many NVTX ranges. */
#include "clock.h"
#include <nvtx3/nvToolsExt.h>

int main(int argc, char **argv) {
    long count = atol(argv[1]);
    nvtxMarkA("the first call loads the tool");
    double start = now_ns();
    for (long i = 0; i < count; i++) nvtxRangePushA("convolution 3"), nvtxRangePop();
    printf("ns %f\n", (now_ns() - start) / count);
}
