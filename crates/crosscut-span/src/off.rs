//! Spans that compile to nothing.

#[derive(Debug)]
pub struct Site;

impl Site {
    pub const fn new(_name: &'static str) -> Self {
        Self
    }

    #[inline(always)]
    pub(crate) fn begin(&self) -> Open {
        Open
    }

    #[inline(always)]
    pub(crate) fn resume(&self) -> Open {
        Open
    }
}

#[derive(Debug)]
pub(crate) struct Open;

impl Open {
    pub(crate) const NONE: Self = Self;

    #[inline(always)]
    pub(crate) fn is_recorded(&self) -> bool {
        false
    }
}

// Code that compiles with spans off must still compile when another crate turns them on.
impl Drop for Open {
    #[inline(always)]
    fn drop(&mut self) {}
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    false
}

pub(crate) use {is_on as wants_fields, is_on as wants_ranges};

#[inline(always)]
pub(crate) fn describe(_fields: impl FnOnce() -> Vec<(String, String)>) {}

pub(crate) fn begin(_name: &str) -> Open {
    Open
}

pub(crate) fn mark(_name: &str) -> bool {
    false
}
