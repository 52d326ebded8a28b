#![doc = include_str!("../README.md")]

#[cfg_attr(all(feature = "enabled", target_os = "linux"), path = "on.rs")]
#[cfg_attr(not(all(feature = "enabled", target_os = "linux")), path = "off.rs")]
#[allow(missing_docs)]
mod backend;
mod each_poll;
mod macros;

use std::marker::PhantomData;

pub use crosscut_macros::instrument;

/// An open span, which ends when this is dropped.
///
/// It is not `Send`, because a span belongs to its thread. Around `.await`, use [`instrument`].
#[derive(Debug)]
#[must_use = "the span ends at once unless it is bound, as in `let _span = span!(…)`"]
pub struct Span {
    open: backend::Open,
    this_thread: PhantomData<*const ()>,
}

impl Span {
    #[inline(always)]
    fn new(open: backend::Open) -> Self {
        Self { open, this_thread: PhantomData }
    }
}

/// What the macros expand to. It is not for other use.
#[doc(hidden)]
pub mod __private {
    use super::*;
    use backend::is_on;
    pub use {backend::Site, each_poll::span_each_poll};

    #[inline(always)]
    pub fn wants_names() -> bool {
        is_on() && backend::wants_ranges()
    }

    #[inline(always)]
    pub fn wants_fields() -> bool {
        wants_names() && backend::wants_fields()
    }

    #[inline(always)]
    pub fn describe(is_recorded: bool, fields: Option<Vec<(String, String)>>) {
        if let Some(fields) = fields.filter(|fields| is_recorded && !fields.is_empty()) {
            backend::describe(|| fields);
        }
    }

    #[inline(always)]
    pub fn span(site: &'static Site) -> Span {
        if is_on() { Span::new(site.begin()) } else { no_span() }
    }

    #[inline(always)]
    pub fn span_named(name: &str) -> Span {
        Span::new(backend::begin(name))
    }

    #[inline(always)]
    pub fn no_span() -> Span {
        Span::new(backend::Open::NONE)
    }

    #[inline(always)]
    pub fn is_recorded(span: &Span) -> bool {
        span.open.is_recorded()
    }

    #[inline(always)]
    pub fn mark(name: &str) -> bool {
        backend::mark(name)
    }
}
