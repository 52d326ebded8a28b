//! Holding descriptors in a program that may need, close or reuse any of them.

use std::fs;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};

use rustix::process::{Resource, getrlimit};

use crate::explain::too_few_descriptors;
use crate::{Cause, Unavailable, sys};

/// Above this, the table of descriptors would be slow to copy at each `fork`.
const HIGHEST_FLOOR: u64 = 4096;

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
}

impl Descriptor {
    pub(crate) fn trusted(fd: OwnedFd) -> Self {
        Self { fd: Some(fd), claim: None }
    }

    /// Moves `fd` out of the program's way, into a band of at most a quarter of its allowance.
    pub(crate) fn guarded(fd: OwnedFd) -> Result<Self, Unavailable> {
        let limit = limit();
        let floor = (limit / 4 * 3).min(HIGHEST_FLOOR);
        let fd = rustix::io::fcntl_dupfd_cloexec(fd, floor as RawFd).ok();
        let fd = fd.filter(|fd| (fd.as_raw_fd() as u64) < floor + limit / 4);
        let fd = fd.ok_or_else(too_few_descriptors)?;
        Ok(Self { claim: Some(Claim::of(fd.as_raw_fd()).ok_or_else(closed)?), fd: Some(fd) })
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
pub(crate) fn limit() -> u64 {
    getrlimit(Resource::Nofile).current.unwrap_or(RawFd::MAX as u64)
}

pub(crate) fn closed() -> Unavailable {
    let message = "the program closed the counter's file descriptor; \
                   threads that it starts afterwards are counted again";
    Unavailable::new(Cause::GivenUp, message)
}
