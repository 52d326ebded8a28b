//! Why a file cannot be imported.

use std::io;

/// Why a file cannot be imported. Its message names the file and the place in it.
#[derive(Debug, thiserror::Error)]
#[error("cannot import {file}: {fault}")]
pub struct ImportError {
    pub(crate) file: String,
    pub(crate) fault: Fault,
}

impl ImportError {
    /// Whether nothing in the file is trtexec's, so that it may be some other tool's.
    pub fn is_unrecognised(&self) -> bool {
        matches!(self.fault, Fault::Unrecognised)
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is past the limit of 256 MiB in one file")]
    TooLarge,
    #[error("it is empty; check that the program that writes it ran to its end")]
    Empty,
    #[error(
        "it holds no layer information, profile or inference times; give what trtexec writes with \
         --exportLayerInfo, --exportProfile or --exportTimes, or its log with --dumpProfile or --verbose"
    )]
    Unrecognised,
    #[error("{0}{advice}", advice = if .0.is_eof() { "; the file is cut short" } else { "" })]
    Json(#[from] serde_json::Error),
    #[error(
        "line {0} begins a second {1}, so the file holds several runs; split it there, import each \
         run by itself, and compare them with `crosscut diff`"
    )]
    SecondRun(usize, &'static str),
    #[error("entry {0} {1}")]
    Entry(usize, &'static str),
    #[error("line {0} {1}")]
    Line(usize, &'static str),
    #[error(
        "it and {other} hold different {what}; import each run by itself, and compare them with \
         `crosscut diff`"
    )]
    Conflict { what: &'static str, other: String },
}
