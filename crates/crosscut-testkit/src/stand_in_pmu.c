/* Turns each request for a hardware event into one for page faults.
 *
 * With STAND_IN_HYBRID set, an event counts only on one kind of core: CPU 1 if it names the PMU of
 * type 10, which lacks ref-cycles, and otherwise CPU 0. With STAND_IN_POSSIBLE_CPUS, events also open on
 * the offline CPUs up to that number, as the kernel's do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

enum { SMALL_CORES = 10 };

long syscall(long number, ...) {
    static long (*real)(long, ...);
    if (!real) real = dlsym(RTLD_NEXT, "syscall");

    long a[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++) a[i] = va_arg(list, long);
    va_end(list);

    struct perf_event_attr faults = {0}, *asked = (struct perf_event_attr *)a[0];
    if (number == SYS_perf_event_open && asked->type != PERF_TYPE_SOFTWARE) {
        memcpy(&faults, asked, PERF_ATTR_SIZE_VER0);
        faults.size = PERF_ATTR_SIZE_VER0;
        faults.type = PERF_TYPE_SOFTWARE;
        faults.config = PERF_COUNT_SW_PAGE_FAULTS;
        a[0] = (long)&faults;
        if (getenv("STAND_IN_HYBRID")) {
            int is_small = asked->config >> 32 == SMALL_CORES;
            if (is_small && (unsigned)asked->config == PERF_COUNT_HW_REF_CPU_CYCLES) return errno = ENOENT, -1;
            a[2] = is_small;
        }
    }
    const char *possible = number == SYS_perf_event_open ? getenv("STAND_IN_POSSIBLE_CPUS") : NULL;
    if (possible && (int)a[2] >= get_nprocs() && (int)a[2] < atoi(possible)) a[2] = 0;
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
