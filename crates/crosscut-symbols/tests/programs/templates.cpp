volatile int sink;

namespace grid {
template <typename T> struct Cell {
    __attribute__((always_inline)) void relax(T) {
        __asm__ volatile(".globl probe\nprobe: nop"); // line of relax
    }
};

static __attribute__((noinline)) void sweep(int steps) {
    sink = steps;
    Cell<float>().relax(1); // line of sweep
    sink = 0;
}
} // namespace grid

int main(int count, char **) { grid::sweep(count); }
