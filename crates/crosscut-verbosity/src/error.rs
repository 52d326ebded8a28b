//! The error for input that names no level.

use alloc::string::{String, ToString};
use core::fmt;

/// A name or number that is no [`ProfilingVerbosity`](crate::ProfilingVerbosity).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownVerbosity {
    input: String,
}

impl UnknownVerbosity {
    pub(crate) fn new(input: impl ToString) -> Self {
        Self { input: input.to_string() }
    }
}

impl fmt::Display for UnknownVerbosity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = &self.input;
        write!(f, "unknown verbosity {input:?}; the levels are none, layer_names_only and detailed")
    }
}

impl core::error::Error for UnknownVerbosity {}
