/* Turns each request for a hardware event into one for page faults. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>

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
    }
    return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}
