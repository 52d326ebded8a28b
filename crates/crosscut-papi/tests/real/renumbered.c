/* Makes the PAPI that this is linked with report version 7.MINOR. */
#define _GNU_SOURCE
#include <dlfcn.h>

enum { LIB_VERSION = 21, REPORTED = 7 << 24 | MINOR << 16 };

static int real_option(int option, void *value) {
    return ((int (*)(int, void *))dlsym(RTLD_NEXT, "PAPI_get_opt"))(option, value);
}

int PAPI_get_opt(int option, void *value) { return option == LIB_VERSION ? REPORTED : real_option(option, value); }

int PAPI_library_init(int version) {
    int result = ((int (*)(int))dlsym(RTLD_NEXT, "PAPI_library_init"))(real_option(LIB_VERSION, 0) & 0xffff0000);
    return result < 0 ? result : version;
}
