/* `faults FAULT planted` has one of the faults that findings name, and `faults FAULT mended` does
 * without it. `faults healthy N` has none, and runs a kernel whose length grows with N. */
#include "device.h"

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
    } else {
        cl_kernel kernel = stir(LONG * atoi(argv[2]));
        for (int i = 0; i < 40; i++) step(kernel);
    }
    OK(clFinish(queue));
}
