// Spends its CPU time in known shares: on the main thread, in a thread and in a child.
#include "work.h"
#include <sys/wait.h>
#include <thread>

namespace model {
INLINED void inlined_step(double ms) { burn(ms); }
template <class T> struct Solver {
    NAMED static void iterate() { inlined_step(100); }
};
}

extern "C" NAMED void three_quarters() { burn(30); }
extern "C" NAMED void one_quarter() { burn(10); }
extern "C" NAMED void in_child() { burn(100); }

int main(int argc, char **) {
    if (argc > 1) {
        if (fork() == 0) return in_child(), 0;
        std::thread(model::Solver<float>::iterate).join();
        return wait(0) < 0;
    }
    for (int round = 0; round < 30; round++) three_quarters(), one_quarter();
}
