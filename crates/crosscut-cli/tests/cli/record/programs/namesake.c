/* A function whose name is also one in namesakes.cc. */
#include "work.h"

NAMED static void work() { burn(90); }

void work_in_the_other_file() { work(); }
