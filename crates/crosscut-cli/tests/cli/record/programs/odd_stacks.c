/* Spends its time beneath the kinds of frame that its arguments name. */
#include "work.h"

NAMED void leaf(void) { burn(100); }

/* This is how a function that signs its return address is described on AArch64. */
NAMED void signing(void) {
    __asm__(".cfi_escape 0x2d");
    leaf();
}

NAMED void large(void) {
    volatile char bytes[100000];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = 1;
    leaf();
}

NAMED void untouched(void) {
    volatile char bytes[4 << 20];
    __asm__("" : : "r"(bytes));
    leaf();
}

NAMED void recursive(int depth) { depth ? recursive(depth - 1) : leaf(); }

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        if (!strcmp(words[i], "plain")) leaf();
        if (!strcmp(words[i], "signing")) signing();
        if (!strcmp(words[i], "large")) large();
        if (!strcmp(words[i], "untouched")) untouched();
        if (!strcmp(words[i], "recursive")) recursive(1500);
    }
}
