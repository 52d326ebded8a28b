//! Spans that are written to the journal.

use crosscut_ranges::{Label, LabelCache, SpanId};
pub(crate) use crosscut_ranges::{describe, is_on, wants_fields, wants_ranges};

#[derive(Debug)]
pub struct Site {
    name: &'static str,
    cache: LabelCache,
}

impl Site {
    pub const fn new(name: &'static str) -> Self {
        Self { name, cache: LabelCache::new() }
    }

    pub(crate) fn begin(&self) -> Open {
        Open(crosscut_ranges::begin(Label::new(self.name), Some(&self.cache)))
    }

    pub(crate) fn resume(&self) -> Open {
        Open(crosscut_ranges::resume(Label::new(self.name), Some(&self.cache)))
    }
}

#[derive(Debug)]
pub(crate) struct Open(Option<SpanId>);

impl Open {
    pub(crate) const NONE: Self = Self(None);

    #[inline(always)]
    pub(crate) fn is_recorded(&self) -> bool {
        self.0.is_some()
    }
}

impl Drop for Open {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn end(span: SpanId) {
            crosscut_ranges::end(span);
        }
        if let Some(span) = self.0 {
            end(span);
        }
    }
}

pub(crate) fn begin(name: &str) -> Open {
    Open(crosscut_ranges::begin(Label::new(name), None))
}

pub(crate) fn mark(name: &str) -> bool {
    crosscut_ranges::mark(Label::new(name), None).is_some()
}
