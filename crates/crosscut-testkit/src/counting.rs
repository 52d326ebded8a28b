//! For tests of performance counters: known work, a process of one's own, and a stand-in PMU.

#![allow(unsafe_code)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, ptr};

const INSIDE: &str = "CROSSCUT_TEST_ALONE";

/// Runs `body` in a fresh process that runs only the calling test, set up by `prepare`.
pub fn alone(prepare: impl FnOnce(&mut Command), body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return body();
    }
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread has the test's name");
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([name, "--exact", "--include-ignored", "--nocapture"]).env(INSIDE, "1");
    prepare(&mut command);
    let output = command.output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.contains(" 1 passed"), "{}\n{out}{err}", output.status);
}

/// Runs `child` in a forked child, and panics unless it returns.
pub fn forked(child: impl FnOnce()) {
    // SAFETY: callers run `alone`, so no other thread holds a lock; the child never returns.
    unsafe {
        let pid = libc::fork();
        if pid == 0 {
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
            libc::_exit(result.is_err().into());
        }
        let mut status = -1;
        libc::waitpid(pid, &mut status, 0);
        assert_eq!(status, 0, "the forked child failed");
    }
}

/// Causes exactly `pages` page faults.
pub fn touch_pages(pages: usize) {
    // SAFETY: every write is inside the new mapping, which nothing else knows of.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let bytes = (pages + 1) * page;
        let memory = libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0);
        assert_ne!(memory, libc::MAP_FAILED);
        libc::madvise(memory, bytes, libc::MADV_NOHUGEPAGE);
        (0..pages).for_each(|index| memory.cast::<u8>().add(index * page).write_volatile(1));
        libc::munmap(memory, bytes);
    }
}

/// Panics unless `count` is within 1% of `expected`.
#[track_caller]
pub fn assert_within_a_percent(count: u64, expected: u64) {
    assert!(count.abs_diff(expected) <= expected / 100, "counted {count}, not {expected}");
}

/// Whether the kernel opens its instruction counter, asked without the code under test.
pub fn has_pmu() -> bool {
    const EXCLUDE_KERNEL_AND_HYPERVISOR: u64 = 0b110_0000;
    let attribute: [u64; 8] = [0, 1, 0, 0, 0, EXCLUDE_KERNEL_AND_HYPERVISOR, 0, 0];
    // SAFETY: a size of 0 stands for the first, 64-byte version of the attribute.
    unsafe {
        let fd = libc::syscall(libc::SYS_perf_event_open, &attribute, 0, -1, -1, 0_u64);
        fd >= 0 && libc::close(fd as i32) == 0
    }
}

/// A library for `LD_PRELOAD`, built in `folder`, under which every hardware event counts page
/// faults. It takes code that needs a PMU down its real path on any machine.
pub fn stand_in_pmu(folder: &str) -> PathBuf {
    let library = Path::new(folder).join("stand_in_pmu.so");
    let name = format!("{}-{:?}.so", std::process::id(), std::thread::current().id());
    let fresh = Path::new(folder).join(name);
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/stand_in_pmu.c");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"]).arg(&fresh).arg(source).arg("-ldl");
    assert!(cc.status().unwrap().success());
    fs::rename(fresh, &library).unwrap();
    library
}
