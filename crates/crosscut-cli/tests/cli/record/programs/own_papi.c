/* Counts with PAPI itself, inside an NVTX range. */
#include "work.h"
#include <nvtx3/nvToolsExt.h>
#include <papi.h>

#define PAPI(call) do { int s_ = (call); if (s_ < 0) { printf("%s: %d\n", #call, s_); return 3; } } while (0)

int main(void) {
    int set = PAPI_NULL;
    long long faults;
    nvtxRangePushA("counted twice");
    PAPI(PAPI_library_init(PAPI_VER_CURRENT));
    PAPI(PAPI_create_eventset(&set));
    PAPI(PAPI_add_named_event(set, "perf::PAGE-FAULTS"));
    PAPI(PAPI_start(set));
    nvtxRangePushA("touch"), touch(5000), nvtxRangePop();
    PAPI(PAPI_stop(set, &faults));
    nvtxRangePop();
    printf("faults %lld\n", faults);
}
