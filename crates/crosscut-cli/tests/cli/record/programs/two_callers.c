/* Two functions enqueue different work, and each prints the device time that it measured. */
#include "device.h"

INLINED cl_ulong run(cl_command_queue queue, cl_kernel kernel, int times) {
    cl_event events[64];
    cl_ulong total = 0;
    for (int i = 0; i < times; i++) launch(queue, kernel, &events[i]);
    for (int i = 0; i < times; i++) total += running_ns(events[i]);
    return total;
}

NAMED cl_ulong heavy_caller(cl_command_queue queue) { return run(queue, new_kernel("zebra_stripes", 1500), 30); }
NAMED cl_ulong light_caller(cl_command_queue queue) { return run(queue, new_kernel("quokka_smile", 500), 20); }

int main(void) {
    set_up();
    cl_command_queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    printf("heavy_caller %lu\n", heavy_caller(queue));
    printf("light_caller %lu\n", light_caller(queue));
}
