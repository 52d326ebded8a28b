//! What the kernel tells of a blocked thread without stopping it.

use std::{fs, io};

use crosscut_journal::Wakers;
use syscalls::Sysno;

const FUTEX_PRIVATE: u64 = 128;

/// The calls that only a timer or a disk ends.
const UNWAKEABLE: [&str; 14] = [
    "clock_nanosleep",
    "fallocate",
    "fdatasync",
    "fsync",
    "io_getevents",
    "msync",
    "nanosleep",
    "pread64",
    "preadv",
    "pwrite64",
    "pwritev",
    "sync",
    "sync_file_range",
    PAGE_FAULT,
];
/// Stands for the call of a thread that is blocked outside any.
const PAGE_FAULT: &str = "page_fault";

#[derive(Debug, PartialEq)]
pub(crate) struct SystemCall {
    pub(crate) name: &'static str,
    pub(crate) wakers: Wakers,
    pub(crate) sp: u64,
    pub(crate) ip: u64,
}

impl SystemCall {
    /// `None` if the thread is not blocked. This needs the right to trace it.
    pub(crate) fn read(pid: u32, tid: u32, is_32_bit: bool) -> io::Result<Option<Self>> {
        let line = fs::read_to_string(format!("/proc/{pid}/task/{tid}/syscall"))?;
        Ok(Self::parse(&line, is_32_bit))
    }

    /// The line has the call's number and six arguments, or else -1, and then the two registers.
    fn parse(line: &str, is_32_bit: bool) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let number: i64 = words.next()?.parse().ok()?;
        let values = words.map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        let values: Vec<u64> = values.collect::<Option<_>>()?;
        // A thread that has ended has no registers.
        let &[ref arguments @ .., sp @ (1..), ip] = &values[..] else { return None };
        let name = match usize::try_from(number) {
            Ok(number) if is_32_bit => name_in_32_bits(number).unwrap_or("unknown"),
            Ok(number) => Sysno::new(number).map_or("unknown", |call| call.name()),
            Err(_) => PAGE_FAULT,
        };
        Some(Self { name, wakers: wakers(name, arguments), sp, ip })
    }
}

/// x86 numbers its calls differently, and has a second form of those that take a time.
fn name_in_32_bits(number: usize) -> Option<&'static str> {
    let call = syscalls::x86::Sysno::new(number).filter(|_| cfg!(target_arch = "x86_64"))?;
    Some(call.name().trim_end_matches("_time64"))
}

fn wakers(name: &str, arguments: &[u64]) -> Wakers {
    match (name, arguments) {
        ("futex", &[_, operation, _, 0, ..]) if operation & FUTEX_PRIVATE != 0 => Wakers::Sibling,
        ("futex", &[_, _, _, 0, ..]) => Wakers::AnyThread,
        ("wait4" | "waitid", _) => Wakers::Child,
        // With no descriptor to watch, these are sleeps.
        ("select" | "pselect6", [0, ..]) | ("poll" | "ppoll", [_, 0, ..]) => Wakers::Nobody,
        _ if UNWAKEABLE.contains(&name) => Wakers::Nobody,
        _ => Wakers::Anyone,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_futex_without_a_timeout_needs_another_thread() {
        let wakers = |operation: u64, timeout: u64| {
            let number = Sysno::futex.id();
            let line =
                format!("{number} 0x10 {operation:#x} 0x0 {timeout:#x} 0x0 0x0 0x7ff0 0x401\n");
            SystemCall::parse(&line, false).unwrap().wakers
        };
        assert_eq!([wakers(0x80, 0), wakers(0, 0)], [Wakers::Sibling, Wakers::AnyThread]);
        assert_eq!(wakers(0x80, 0x7ff8), Wakers::Anyone);
    }

    #[test]
    fn a_thread_may_be_running_gone_or_outside_any_call() {
        assert_eq!(
            ["running\n", "-1 0x0 0x0\n"].map(|line| SystemCall::parse(line, false)),
            [None, None]
        );
        let faulted = SystemCall::parse("-1 0x7ff0 0x401\n", false).unwrap();
        assert_eq!((faulted.name, faulted.sp, faulted.ip), (PAGE_FAULT, 0x7ff0, 0x401));
    }
}
