/* vanishing deleted|memory PLUGIN: calls back through a library that has no file by then. */
#include "work.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>

NAMED void called_back(void) { burn(300); }

int main(int count, char **words) {
    char path[64] = "./copy.so";
    int is_in_memory = !strcmp(words[1], "memory");
    int copy = is_in_memory ? memfd_create("plugin", 0) : open(path, O_CREAT | O_WRONLY, 0755);
    if (sendfile(copy, open(words[2], O_RDONLY), 0, 1 << 30) <= 0) return 1;
    if (is_in_memory) sprintf(path, "/proc/self/fd/%d", copy);
    void (*run)(void (*)(void)) = dlsym(dlopen(path, RTLD_NOW), "run");
    close(copy);
    if (!is_in_memory) unlink(path);
    run(called_back);
    return 0;
}
