/* A program made of scenes, of which its argument names one. */
#pragma once
#include "device.h"
#include <pthread.h>
#include <signal.h>

#define SCENE(name) __attribute__((visibility("default"))) void name(void)
#define TIMES(count) for (int i_ = 0; i_ < (count); i_++)
#define EXTENSION(name) clGetExtensionFunctionAddressForPlatform(platform, name)

#include <dlfcn.h>

static cl_kernel zebra, quokka;

static inline cl_event launch_after(cl_command_queue queue, cl_kernel kernel, cl_event first) {
    size_t items = ITEMS;
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 1, &first, &event));
    return event;
}

static inline cl_event new_gate(void) { return clCreateUserEvent(context, 0); }

/* Leaves the profiler no later chance to look at events. */
static inline void vanish(void) { _exit(0); }

int main(int count, char **words) {
    setbuf(stdout, 0);
    set_up();
    zebra = new_kernel("zebra_stripes", 1), quokka = new_kernel("quokka_smile", 1);
    ((void (*)(void))dlsym(RTLD_DEFAULT, words[1]))();
}
