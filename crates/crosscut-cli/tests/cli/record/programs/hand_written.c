/* Spends its time beneath assembly that finds its frame as OpenSSL's does: by a stack pointer that it
 * has stored, while the frame pointer's register points at a table of constants. */
#include "work.h"

NAMED void leaf(void) {
    for (double end = thread_ms() + 300; thread_ms() < end;) {
        for (volatile int i = 0; i < 200000; i = i + 1) {}
    }
}

void hand_written(void);

__asm__(".text\n"
        ".type hand_written, @function\n"
        "hand_written:\n"
        ".cfi_startproc\n"
        "    mov %rsp, %rax\n"
        ".cfi_def_cfa_register %rax\n"
        "    push %rbp\n"
        ".cfi_offset %rbp, -16\n"
        "    sub $16, %rsp\n"
        "    and $-16, %rsp\n"
        "    mov %rax, 8(%rsp)\n"
        /* The frame's address is 8 more than the word at 8(%rsp). */
        ".cfi_escape 0x0f, 0x05, 0x77, 0x08, 0x06, 0x23, 0x08\n"
        "    lea -256(%rsp), %rsp\n"
        ".cfi_escape 0x0f, 0x06, 0x77, 0x88, 0x02, 0x06, 0x23, 0x08\n"
        /* Nothing that earlier calls left may pass for a caller. */
        "    mov %rsp, %rdi\n"
        "    mov $256, %ecx\n"
        "    mov $0x5a, %al\n"
        "    rep stosb\n"
        "    lea 64(%rsp), %rbp\n"
        "    call leaf\n"
        "    mov 264(%rsp), %rsi\n"
        ".cfi_def_cfa %rsi, 8\n"
        "    mov -8(%rsi), %rbp\n"
        "    mov %rsi, %rsp\n"
        ".cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        ".cfi_endproc\n"
        ".size hand_written, . - hand_written\n");

NAMED void caller(void) { hand_written(); }

int main(void) {
    caller();
    return 0;
}
