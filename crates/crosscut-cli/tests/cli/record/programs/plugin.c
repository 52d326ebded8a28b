/* A plug-in. With LARGE, its unwind tables lie a megabyte further into its file. */
#include "work.h"

#ifdef LARGE
const char padding[1 << 20] = {1};
#define ENTRY first_version
#else
#define ENTRY second_version
#endif

NAMED void ENTRY(void (*callback)(void)) { burn(30), callback(); }
void run(void (*callback)(void)) { ENTRY(callback); }
