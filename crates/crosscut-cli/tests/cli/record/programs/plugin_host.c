/* plugin_host ROUNDS FIRST SECOND: copies each of two plug-ins over one file in turn, as cp does, and runs it. */
#include "device.h"
#include <dlfcn.h>

static cl_command_queue queue;
static cl_kernel kernel;

NAMED static void enqueue(void) { launch(queue, kernel, 0); }

static void copy_in_place(const char *from) {
    static char bytes[4 << 20];
    FILE *source = fopen(from, "rb"), *target = fopen("plugin.so", "wb");
    /* The file stays empty for a while, in which a profiler may still be reading about the last round. */
    burn(20);
    fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, source), target);
    fclose(source), fclose(target);
}

int main(int, char **words) {
    set_up();
    queue = new_queue(0), kernel = new_kernel("zebra_stripes", 1);
    for (int round = 0; round < atoi(words[1]); round++) {
        copy_in_place(words[2 + round % 2]);
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        ((void (*)(void (*)(void)))dlsym(plugin, "run"))(enqueue);
        OK(clFinish(queue));
        dlclose(plugin);
    }
}
