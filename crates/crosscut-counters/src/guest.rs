//! Holding descriptors in a program that may need, close or reuse any of them.
//!
//! The kernel gives a program the lowest free number, so a guest moves its descriptors to a band of
//! high ones. All guests together hold at most a sixteenth of the limit. Once the program has used
//! three quarters of it, they open no more, and each gives up its own when it next looks.

use std::fs;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::process::{Resource, getrlimit};

use crate::explain::too_few_descriptors;
use crate::{Cause, Unavailable, sys};

/// Above this, the table of descriptors would be slow to copy at each `fork`.
const HIGHEST_FLOOR: u64 = 4096;

/// The part of the limit that guests may hold.
const SHARE: u64 = 16;

/// How many descriptors guests hold.
static HELD: AtomicU64 = AtomicU64::new(0);

/// The right to hold some of the guests' share of descriptors.
#[derive(Default)]
pub(crate) struct Allowance(u64);

impl Allowance {
    pub(crate) fn take(count: u64) -> Result<Self, Unavailable> {
        let held = HELD.fetch_add(count, Relaxed) + count;
        let allowance = Self(count);
        if held > limit() / SHARE || is_program_running_low() {
            return Err(too_few_descriptors());
        }
        Ok(allowance)
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        HELD.fetch_sub(self.0, Relaxed);
    }
}

/// Whether the program's descriptors have reached three quarters of its limit.
pub(crate) fn is_program_running_low() -> bool {
    let mark = limit() / 4 * 3;
    let mark = if band().contains(&mark) { band().end } else { mark };
    sys::is_open(mark as RawFd)
}

/// The numbers to which descriptors are moved.
fn band() -> Range<u64> {
    let limit = limit();
    let floor = (limit - limit / SHARE).min(HIGHEST_FLOOR);
    floor..floor + limit / SHARE
}

/// Proof that a descriptor's number still means the event that it did.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Claim {
    pub fd: RawFd,
    id: u64,
}

impl Claim {
    fn of(fd: RawFd) -> Option<Self> {
        sys::event_id(fd).map(|id| Self { fd, id })
    }

    /// A claim on each event that the process has open.
    pub(crate) fn all() -> Vec<Self> {
        let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
        let events = entries.filter(|entry| {
            fs::read_link(entry.path()).is_ok_and(|to| to.as_os_str() == "anon_inode:[perf_event]")
        });
        events.filter_map(|entry| Self::of(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    #[inline]
    pub(crate) fn holds(self) -> bool {
        sys::event_id(self.fd) == Some(self.id)
    }
}

/// An event's descriptor. With a claim, it is used and closed only while that holds.
pub(crate) struct Descriptor {
    fd: Option<OwnedFd>,
    claim: Option<Claim>,
    _allowance: Allowance,
}

impl Descriptor {
    pub(crate) fn trusted(fd: OwnedFd) -> Self {
        Self { fd: Some(fd), claim: None, _allowance: Allowance::default() }
    }

    /// Moves `fd` out of the program's way.
    pub(crate) fn guarded(fd: OwnedFd) -> Result<Self, Unavailable> {
        let _allowance = Allowance::take(1)?;
        let moved = rustix::io::fcntl_dupfd_cloexec(fd, band().start as RawFd);
        let moved = moved.map_err(|_| too_few_descriptors())?;
        let claim = Claim::of(moved.as_raw_fd()).ok_or_else(closed)?;
        Ok(Self { fd: Some(moved), claim: Some(claim), _allowance })
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<BorrowedFd<'_>> {
        self.fd.as_ref().filter(|_| self.claim.is_none_or(Claim::holds)).map(AsFd::as_fd)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.get().is_none() {
            // The number is the program's now.
            let _ = self.fd.take().map(IntoRawFd::into_raw_fd);
        }
    }
}

/// How many descriptors the process may have.
fn limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(RawFd::MAX as u64)
}

pub(crate) fn closed() -> Unavailable {
    let message = "the program closed the counter's file descriptor; \
                   threads that it starts afterwards are counted again";
    Unavailable::new(Cause::GivenUp, message)
}
