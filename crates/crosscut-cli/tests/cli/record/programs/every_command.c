/* Enqueues each kind of command once, asking for neither events nor profiling. */
#include "device.h"

static void CL_CALLBACK native(void *arguments) {}

int main(void) {
    set_up();
    static float host[ITEMS];
    cl_command_queue q = new_queue(0);
    cl_mem other = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, 0, 0);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, 0, 0);
    cl_mem copy = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, 0, 0);
    size_t zero[3] = {0}, area[3] = {8, 8, 1}, pitch;
    cl_int status;

    OK(clEnqueueWriteBuffer(q, buffer, CL_FALSE, 0, sizeof host, host, 0, 0, 0));
    launch(q, new_kernel("zebra_stripes", 7), 0);
    OK(clEnqueueTask(q, new_kernel("quokka_smile", 1), 0, 0, 0));
    OK(clEnqueueNativeKernel(q, native, &pitch, sizeof pitch, 0, 0, 0, 0, 0, 0));
    OK(clEnqueueCopyBuffer(q, buffer, other, 0, 0, 256, 0, 0, 0));
    OK(clEnqueueFillBuffer(q, other, zero, 4, 0, 512, 0, 0, 0));
    OK(clEnqueueWriteBufferRect(q, buffer, CL_FALSE, zero, zero, area, 0, 0, 0, 0, host, 0, 0, 0));
    OK(clEnqueueCopyBufferRect(q, buffer, other, zero, zero, area, 0, 0, 0, 0, 0, 0, 0));
    OK(clEnqueueReadBufferRect(q, other, CL_FALSE, zero, zero, area, 0, 0, 0, 0, host, 0, 0, 0));
    OK(clEnqueueMigrateMemObjects(q, 1, &other, 0, 0, 0, 0));
    void *mapped = clEnqueueMapBuffer(q, buffer, CL_TRUE, CL_MAP_READ, 0, 128, 0, 0, 0, &status);
    OK(status);
    OK(clEnqueueUnmapMemObject(q, buffer, mapped, 0, 0, 0));

    OK(clEnqueueWriteImage(q, image, CL_FALSE, zero, area, 0, 0, host, 0, 0, 0));
    OK(clEnqueueFillImage(q, copy, host, zero, area, 0, 0, 0));
    OK(clEnqueueCopyImage(q, image, copy, zero, zero, area, 0, 0, 0));
    OK(clEnqueueCopyImageToBuffer(q, image, other, zero, area, 0, 0, 0, 0));
    OK(clEnqueueCopyBufferToImage(q, other, copy, 0, zero, area, 0, 0, 0));
    OK(clEnqueueReadImage(q, copy, CL_FALSE, zero, area, 0, 0, host, 0, 0, 0));
    mapped = clEnqueueMapImage(q, image, CL_TRUE, CL_MAP_READ, zero, area, &pitch, 0, 0, 0, 0, &status);
    OK(status);
    OK(clEnqueueUnmapMemObject(q, image, mapped, 0, 0, 0));

    void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
    OK(clEnqueueSVMMemFill(q, shared, zero, 4, 1024, 0, 0, 0));
    OK(clEnqueueSVMMemcpy(q, CL_FALSE, host, shared, 1024, 0, 0, 0));
    OK(clEnqueueSVMMap(q, CL_FALSE, CL_MAP_READ, shared, 1024, 0, 0, 0));
    OK(clEnqueueSVMUnmap(q, shared, 0, 0, 0));
    OK(clEnqueueSVMFree(q, 1, &shared, 0, 0, 0, 0, 0));

    OK(clEnqueueMarkerWithWaitList(q, 0, 0, 0));
    OK(clEnqueueBarrierWithWaitList(q, 0, 0, 0));
    OK(clEnqueueBarrier(q));
    if (clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, 2 * sizeof host, host, 0, 0, 0) != CL_INVALID_VALUE) return 4;
    OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, sizeof host, host, 0, 0, 0));
    OK(clFinish(q));
}
