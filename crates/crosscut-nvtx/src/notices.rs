//! What the program asked NVTX for that the trace will lack.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crosscut_journal::{Record, current, with_stream};

pub(crate) static UNDECODED: Warning = Warning::new(
    "some NVTX payloads are shown as [not decoded]: their schema is not registered, has a union or \
     an offset, is nested over 4 deep, or does not fit their bytes",
);
pub(crate) static DEFERRED: Warning = Warning::new(
    "NVTX events that were submitted afterwards, with times of their own, are not recorded",
);
pub(crate) static UNKNOWN_COUNTER: Warning =
    Warning::new("samples of NVTX counters that were never registered are not recorded");
pub(crate) static UNKNOWN_VERSION: Warning = Warning::new(
    "the program has a version of NVTX's payload or counter extension that is not known, so what \
     it passes to that is not recorded",
);

/// A warning that a process gives once, however often it applies.
pub(crate) struct Warning {
    text: &'static str,
    is_given: AtomicBool,
}

impl Warning {
    const fn new(text: &'static str) -> Self {
        Self { text, is_given: AtomicBool::new(false) }
    }

    pub(crate) fn give(&self) {
        if !self.is_given.swap(true, Relaxed) {
            note(&Record::Warning(self.text));
        }
    }
}

pub(crate) fn note(record: &Record<'_>) {
    current().and_then(|journal| with_stream(journal, |stream| stream.record(record)));
}
