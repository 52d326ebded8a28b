/* Opens each loader that is named, launches 10 kernels on every device through it, and closes it.
   At the word "then" it becomes a new process for the rest. */
#include "work.h"
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>

#define CL(name) ((typeof(&name))dlsym(loader, #name))

static void use(void *loader, cl_device_id device) {
    const char *source = "kernel void idle() {}";
    size_t items = 1;
    cl_context context = CL(clCreateContext)(0, 1, &device, 0, 0, 0);
    cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, 0, 0);
    CL(clBuildProgram)(program, 0, 0, 0, 0, 0);
    cl_kernel kernel = CL(clCreateKernel)(program, "idle", 0);
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, 0);
    for (int i = 0; i < 10; i++)
        if (CL(clEnqueueNDRangeKernel)(queue, kernel, 1, 0, &items, 0, 0, 0, 0)) exit(3);
    CL(clFinish)(queue);
}

int main(int count, char **words) {
    setbuf(stdout, 0);
    for (int w = 1; w < count; w++) {
        if (!strcmp(words[w], "then")) return words[w] = words[0], execv(words[0], words + w);
        void *loader = dlopen(words[w], RTLD_NOW);
        if (!loader) return puts(dlerror()), 2;
        cl_platform_id platforms[8];
        cl_device_id devices[8];
        cl_uint platform_count = 0, device_count;
        CL(clGetPlatformIDs)(8, platforms, &platform_count);
        for (cl_uint p = 0; p < platform_count; p++) {
            char name[256];
            CL(clGetPlatformInfo)(platforms[p], CL_PLATFORM_NAME, sizeof name, name, 0);
            CL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_ALL, 8, devices, &device_count);
            for (cl_uint d = 0; d < device_count; d++) printf("device on %s\n", name), use(loader, devices[d]);
        }
        printf("PoCL is %s\n", dlopen("libpocl.so.2", RTLD_LAZY | RTLD_NOLOAD) ? "open" : "closed");
        /* If the loader goes away, the next one must not land in its place. */
        Dl_info old;
        dladdr(dlsym(loader, "clFinish"), &old);
        dlclose(loader);
        mmap(old.dli_fbase, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}
