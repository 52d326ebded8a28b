//! What the program asked NVTX for that the trace will lack.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crosscut_journal::{Notice, note};

pub(crate) static UNDECODED: OnceNotice = OnceNotice::new(
    "nvtx-undecoded-payload",
    "some NVTX payloads are shown as [not decoded]: their schema is not registered, has a union or \
     an offset, is nested over 4 deep, or does not fit their bytes",
);
pub(crate) static DEFERRED: OnceNotice = OnceNotice::new(
    "nvtx-deferred-events",
    "NVTX events that were submitted afterwards, with times of their own, are not recorded",
);
pub(crate) static UNKNOWN_COUNTER: OnceNotice = OnceNotice::new(
    "nvtx-unknown-counter",
    "samples of NVTX counters that were never registered are not recorded",
);
pub(crate) static UNKNOWN_VERSION: OnceNotice = OnceNotice::new(
    "nvtx-unknown-extension",
    "the program has a version of NVTX's payload or counter extension that is not known, so what \
     it passes to that is not recorded",
);

#[cold]
pub(crate) fn pushed_too_deep(depth: usize) -> Notice {
    let message = format!(
        "NVTX ranges were pushed over {depth} deep, so the oldest stay unfinished even if popped"
    );
    Notice::new("nvtx-too-deep", message).with_figure("depth", depth as u64)
}

/// A notice that a process gives once, however often it applies.
pub(crate) struct OnceNotice {
    code: &'static str,
    message: &'static str,
    is_given: AtomicBool,
}

impl OnceNotice {
    const fn new(code: &'static str, message: &'static str) -> Self {
        Self { code, message, is_given: AtomicBool::new(false) }
    }

    pub(crate) fn give(&self) {
        if !self.is_given.swap(true, Relaxed) {
            note(&Notice::new(self.code, self.message).into());
        }
    }
}
