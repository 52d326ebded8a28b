//! The registers from which a walk starts, on each processor.

use std::arch::asm;

use framehop::UnwindRegsNative;

/// What a walk needs of a thread's registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// The instruction pointer.
    pub ip: u64,
    /// The stack pointer.
    pub sp: u64,
    /// The frame pointer, whether or not the code uses it as one.
    pub fp: u64,
    /// The link register, where there is one.
    pub lr: u64,
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    /// The `sample_regs_user` that asks perf_event for these.
    pub const PERF_MASK: u64 = 0b111 << 6;

    /// The bits of a stored return address that are the address.
    pub(crate) const ADDRESS_MASK: u64 = u64::MAX;

    /// From the values that [`PERF_MASK`](Self::PERF_MASK) selects.
    pub fn from_perf(values: &[u64]) -> Option<Self> {
        let &[fp, sp, ip] = values else { return None };
        Some(Self { ip, sp, fp, lr: 0 })
    }

    /// Those of the code that a signal interrupted.
    pub fn from_signal(context: &libc::ucontext_t) -> Self {
        let [ip, sp, fp] = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP]
            .map(|index| context.uc_mcontext.gregs[index as usize].cast_unsigned());
        Self { ip, sp, fp, lr: 0 }
    }

    #[inline(always)]
    pub(crate) fn here() -> Self {
        let (ip, sp, fp);
        // SAFETY: this only copies registers, into fixed ones so that `rbp` is not among them.
        unsafe {
            asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") ip, out("rcx") sp, out("rdx") fp, options(nomem, preserves_flags));
        }
        Self { ip, sp, fp, lr: 0 }
    }

    #[inline]
    pub(crate) fn for_framehop(self) -> UnwindRegsNative {
        UnwindRegsNative::new(self.ip, self.sp, self.fp)
    }

    pub(crate) fn of_framehop(ip: u64, registers: &UnwindRegsNative) -> Self {
        Self { ip, sp: registers.sp(), fp: registers.bp(), lr: 0 }
    }

    #[inline]
    pub(crate) fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
        registers.bp()
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    /// The `sample_regs_user` that asks perf_event for these.
    pub const PERF_MASK: u64 = 0b1111 << 29;

    /// Linux gives programs 48 bits of address, and signs return addresses in those above.
    pub(crate) const ADDRESS_MASK: u64 = u64::MAX >> 16;

    /// From the values that [`PERF_MASK`](Self::PERF_MASK) selects.
    pub fn from_perf(values: &[u64]) -> Option<Self> {
        let &[fp, lr, sp, ip] = values else { return None };
        Some(Self { ip, sp, fp, lr })
    }

    /// Those of the code that a signal interrupted.
    pub fn from_signal(context: &libc::ucontext_t) -> Self {
        let machine = &context.uc_mcontext;
        Self { ip: machine.pc, sp: machine.sp, fp: machine.regs[29], lr: machine.regs[30] }
    }

    #[inline(always)]
    pub(crate) fn here() -> Self {
        let (ip, sp, fp, lr);
        // SAFETY: this only copies registers, into fixed ones so that none is among its sources.
        unsafe {
            asm!("adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30",
                out("x0") ip, out("x1") sp, out("x2") fp, out("x3") lr,
                options(nomem, preserves_flags));
        }
        Self { ip, sp, fp, lr }
    }

    #[inline]
    pub(crate) fn for_framehop(self) -> UnwindRegsNative {
        let mask = framehop::aarch64::PtrAuthMask(Self::ADDRESS_MASK);
        UnwindRegsNative::new_with_ptr_auth_mask(mask, self.lr, self.sp, self.fp)
    }

    pub(crate) fn of_framehop(ip: u64, registers: &UnwindRegsNative) -> Self {
        Self { ip, sp: registers.sp(), fp: registers.fp(), lr: registers.lr() }
    }

    #[inline]
    pub(crate) fn frame_pointer(registers: &UnwindRegsNative) -> u64 {
        registers.fp()
    }
}
