mod grid {
    #[inline(always)]
    fn relax() {
        unsafe { std::arch::asm!(".globl probe", "probe: nop") } // line of relax
    }

    #[inline(never)]
    pub fn sweep() {
        relax(); // line of sweep
        std::hint::black_box(0);
    }
}

fn main() {
    grid::sweep();
}
