/* A library that launches one kernel for each call. */
#include "device.h"

NAMED void launch_one(void) {
    static cl_command_queue queue;
    static cl_kernel kernel;
    if (!queue) {
        set_up();
        queue = new_queue(0);
        kernel = new_kernel("zebra_stripes", 1);
    }
    launch(queue, kernel, 0);
    OK(clFinish(queue));
}
