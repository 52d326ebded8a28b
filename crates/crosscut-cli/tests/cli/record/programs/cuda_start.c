/* Starts CUDA's driver, if there is one, after loading the libraries on the command line. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words) {
    for (int i = 1; i < count; i++) printf("loaded %d\n", dlopen(words[i], RTLD_NOW) != 0);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver) printf("cuInit %d\n", ((int (*)(unsigned))dlsym(driver, "cuInit"))(0));
    puts("done");
    return 3;
}
