import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
source = "kernel void saxpy(global float *y) { y[get_global_id(0)] += 2 * get_global_id(0); }"
saxpy = cl.Program(context, source).build().saxpy
y = np.zeros(1024, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, y.nbytes)
cl.enqueue_copy(queue, buffer, y)
for _ in range(25):
    saxpy(queue, y.shape, None, buffer)
cl.enqueue_copy(queue, y, buffer)
print("sum", int(y.sum(dtype=np.float64)))
