// The user's own functions, with names that a library's might have.
#include "work.h"

void work_in_the_other_file();

NAMED static void work() { burn(30); }

namespace core {
NAMED void step() { burn(30); }
}

int main() {
    work();
    work_in_the_other_file();
    core::step();
}
