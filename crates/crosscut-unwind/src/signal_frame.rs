//! Steps from a signal's handler to the code that the signal interrupted, on x86.
//!
//! A handler returns to a *trampoline*, which has the kernel restore the registers that it saved
//! just above. Unwind tables describe that with expressions that framehop cannot evaluate, and some
//! C libraries have no tables. So such a frame is known by what the kernel saved, which costs one
//! read to rule out, and then by the trampoline's instructions.
//!
//! On AArch64 the kernel links a frame record there, which an ordinary walk follows.

use crate::Registers;

/// Offsets from the stack pointer with which a trampoline starts, in one kind of frame.
struct Layout {
    frame_pointer: u64,
    stack_pointer: u64,
    instruction_pointer: u64,
    code_segment: u64,
    /// What a program of its word size has there.
    user_code_segment: u16,
}

/// A `ucontext`, which begins with a few flags and a null link.
const OF_64_BITS: Layout = Layout {
    frame_pointer: 120,
    stack_pointer: 160,
    instruction_pointer: 168,
    code_segment: 184,
    user_code_segment: 0x33,
};
const ALL_FLAGS: u64 = 7;

/// Without `SA_SIGINFO`, and with it.
const OF_32_BITS: [Layout; 2] = [of_32_bits(4), of_32_bits(160)];

const fn of_32_bits(sigcontext: u64) -> Layout {
    Layout {
        frame_pointer: sigcontext + 24,
        stack_pointer: sigcontext + 28,
        instruction_pointer: sigcontext + 56,
        code_segment: sigcontext + 60,
        user_code_segment: 0x23,
    }
}

const TRAMPOLINES: [&[u8]; 4] = [
    // The system call `rt_sigreturn`, with its number put in `rax` or in `eax`.
    &[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05],
    &[0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05],
    // In 32 bits: `sigreturn` after a `pop`, and `rt_sigreturn`.
    &[0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80],
    &[0xb8, 0xad, 0, 0, 0, 0xcd, 0x80],
];

/// The registers that a signal interrupted, if what lies at `sp` can be those.
#[inline]
pub(crate) fn saved_registers(
    sp: u64,
    word_bytes: u64,
    read: impl Fn(u64) -> Option<u64>,
) -> Option<Registers> {
    cfg!(target_arch = "x86_64").then_some(())?;
    let field = |offset: u64| read(sp.wrapping_add(offset));
    let registers = |layout: &Layout| {
        (field(layout.code_segment)? as u16 == layout.user_code_segment).then_some(())?;
        Some(Registers {
            ip: field(layout.instruction_pointer)?,
            sp: field(layout.stack_pointer)?,
            fp: field(layout.frame_pointer)?,
            lr: 0,
        })
    };
    if word_bytes == 4 {
        return OF_32_BITS.iter().find_map(registers);
    }
    (field(0)? <= ALL_FLAGS && field(8)? == 0).then_some(())?;
    registers(&OF_64_BITS)
}

pub(crate) fn is_trampoline(code: &[u8]) -> bool {
    TRAMPOLINES.iter().any(|trampoline| code.starts_with(trampoline))
}
