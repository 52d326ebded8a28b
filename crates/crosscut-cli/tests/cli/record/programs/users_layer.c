/* A loader layer that prints a line for each clFinish. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <string.h>

static cl_icd_dispatch beneath, table;

static cl_int finish(cl_command_queue queue) {
    puts("the layer saw clFinish");
    return beneath.clFinish(queue);
}

cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *needed) {
    if (name != 0x4240) return CL_INVALID_VALUE;
    if (value) *(cl_uint *)value = 100;
    if (needed) *needed = sizeof(cl_uint);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *given, cl_uint *entries_out, const cl_icd_dispatch **out) {
    *entries_out = entries < sizeof table / sizeof(void *) ? entries : sizeof table / sizeof(void *);
    memcpy(&beneath, given, *entries_out * sizeof(void *));
    table.clFinish = finish, *out = &table;
    return CL_SUCCESS;
}

/* ocl-icd 2.3.5 takes no layer without these. */
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *given, cl_uint *entries_out,
                                 const cl_icd_dispatch **out, const cl_ulong *properties) {
    return clInitLayer(entries, given, entries_out, out);
}
cl_int clDeinitLayer(void) { return CL_SUCCESS; }
