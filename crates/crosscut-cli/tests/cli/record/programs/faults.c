/* `faults FAULT planted` has one of the faults that findings name, and `faults FAULT mended` does
 * without it. `faults healthy N` has none, and runs a kernel whose length grows with N. */
#include "device.h"
#include <signal.h>

/* Rounds that keep a kernel running for some milliseconds. */
enum { LONG = 40000, UPLOAD_BYTES = 16 << 20 };

static cl_command_queue queue;

NAMED static void step(cl_kernel kernel) {
    size_t items = 64;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, &items, 0, 0, 0));
}

NAMED static void await_step(void) { OK(clFinish(queue)); }

NAMED static void upload(cl_mem to, const void *data) {
    OK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, UPLOAD_BYTES, data, 0, 0, 0));
}

NAMED static void compile(void) {
    const char *source = "kernel void clear(global float *x) { x[0] = 0; }";
    OK(clBuildProgram(clCreateProgramWithSource(context, 1, &source, 0, 0), 1, &device, "", 0, 0));
}

/* No cache has this source, since it holds the process's ID and the time. */
NAMED static void compile_afresh(int number) {
    char source[128];
    const char *text = source;
    sprintf(source, "kernel void k%d_%d_%ld(global float *x) { x[0] = 0; }", number, getpid(), (long)time(0));
    OK(clBuildProgram(clCreateProgramWithSource(context, 1, &text, 0, 0), 1, &device, "", 0, 0));
}

NAMED static cl_mem create_with_copy(void *data) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, UPLOAD_BYTES, data, 0);
}

NAMED static void fetch(int blocks, float *to) {
    OK(clEnqueueReadBuffer(queue, buffer, blocks, 0, sizeof *to, to, 0, 0, 0));
}

NAMED static void fetch_batch(void) { usleep(30000); }

NAMED static void prepare(double ms) { burn(ms); }

static cl_kernel stir(int rounds) { return new_kernel("zebra_stripes", rounds); }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *fault = argv[1];
    int planted = !strcmp(argv[2], "planted");
    set_up();
    queue = new_queue(0);
    float zero = 0;
    OK(clEnqueueFillBuffer(queue, buffer, &zero, sizeof zero, 0, ITEMS * sizeof zero, 0, 0, 0));

    if (!strcmp(fault, "sync-after-every-launch")) {
        cl_kernel kernel = stir(10);
        for (int i = 0; i < 5000; i++) {
            step(kernel);
            if (planted) await_step();
        }
    } else if (!strcmp(fault, "tiny-kernels")) {
        cl_kernel kernel = stir(planted ? 0 : LONG);
        for (int i = 0; i < (planted ? 40000 : 4); i++) step(kernel);
    } else if (!strcmp(fault, "transfer-bound")) {
        cl_mem table = clCreateBuffer(context, CL_MEM_READ_WRITE, UPLOAD_BYTES, 0, 0);
        void *data = calloc(UPLOAD_BYTES, 1);
        cl_kernel kernel = stir(planted ? 1 : 2 * LONG);
        for (int i = 0; i < 80; i++) {
            if (planted || i == 0) upload(table, data);
            step(kernel);
        }
    } else if (!strcmp(fault, "repeated-build")) {
        for (int i = 0; i < 6; i++) {
            if (planted || i == 0) compile();
            step(stir(LONG));
        }
    } else if (!strcmp(fault, "host-bound")) {
        for (int i = 0; i < 15; i++) {
            step(stir(planted ? LONG / 10 : 4 * LONG));
            if (planted) await_step();
            prepare(planted ? 60 : 1);
        }
    } else if (!strcmp(fault, "build-bound")) {
        for (int i = 0; i < (planted ? 12 : 0); i++) compile_afresh(i);
        for (int i = 0; i < (planted ? 4 : 400); i++) step(stir(2 * LONG));
    } else if (!strcmp(fault, "copy-at-creation")) {
        void *data = calloc(UPLOAD_BYTES, 1);
        for (int i = 0; i < 40; i++) {
            if (planted || i == 0) OK(clReleaseMemObject(create_with_copy(data)));
            step(stir(planted ? 1 : 2 * LONG));
        }
    } else if (!strcmp(fault, "blocking-copy")) {
        static float results[30];
        for (int i = 0; i < 30; i++) {
            step(stir(4 * LONG));
            fetch(planted, &results[i]);
            usleep(5000);
        }
    } else if (!strcmp(fault, "bystander")) {
        pid_t bystander = fork();
        if (bystander == 0) {
            prepare(600);
            _exit(0);
        }
        for (int i = 0; i < 20; i++) {
            step(stir(planted ? LONG / 10 : 4 * LONG));
            if (planted) await_step(), fetch_batch();
        }
        kill(bystander, SIGKILL);
    } else {
        cl_kernel kernel = stir(LONG * atoi(argv[2]));
        for (int i = 0; i < 40; i++) step(kernel);
    }
    OK(clFinish(queue));
}
