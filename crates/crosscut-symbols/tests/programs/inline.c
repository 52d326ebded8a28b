#include <stdio.h>
#include <stdlib.h>

volatile int sink;

/* Labels let the tests find an instruction without reading DWARF. */
#define LABEL(name) __asm__ volatile(".globl " #name "\n" #name ": nop")

static inline __attribute__((always_inline)) void innermost(void) {
    LABEL(probe); /* line of innermost */
}

static inline __attribute__((always_inline)) void middle(void) {
    innermost(); /* line of middle */
    sink++;
}

void exported_before(void) { sink = 1; }

static __attribute__((noinline)) void outer(void) {
    sink = 2;
    middle(); /* line of outer */
    sink = 3;
}

void __exported_before(void) __attribute__((alias("exported_before")));

__asm__(".text\n.type sizeless, @function\nsizeless:\n.cfi_startproc\nnop\nnop\nret\n.cfi_endproc\n"
        ".globl nowhere\nnowhere: nop\n");

int main(int count, char **words) {
    outer();
    puts(words[0]);
    return getenv(words[count - 1]) != 0;
}
