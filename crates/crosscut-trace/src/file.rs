//! The trace file: a header, then checksummed, compressed sections.

mod error;
mod read;
mod replace;
mod section;
mod write;

pub use error::ReadError;
pub use replace::{check_replaceable, holds_trace, replace_file};
pub use write::Writer;

/// The version of the format that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const RUN: &[u8; 4] = b"RUN ";
const END: &[u8; 4] = b"END ";

/// Expands `$each` once for every table, with its section's tag and its field in the trace.
macro_rules! for_each_table {
    ($each:ident) => {
        $each!(b"PROC", processes);
        $each!(b"THRD", threads);
        $each!(b"DEVC", devices);
        $each!(b"QUEU", queues);
        $each!(b"FUNC", functions);
        $each!(b"STAK", stacks);
        $each!(b"LABL", labels);
        $each!(b"SCOP", scopes);
        $each!(b"OPER", operations);
        $each!(b"SITE", sites);
        $each!(b"DETL", details);
        $each!(b"CNTR", counters);
        $each!(b"LAYR", layers);
    };
}

/// The same for every series.
macro_rules! for_each_series {
    ($each:ident) => {
        $each!(b"CMDS", commands);
        $each!(b"CALL", calls);
        $each!(b"SMPL", samples);
        $each!(b"SPAN", spans);
        $each!(b"MARK", marks);
        $each!(b"READ", readings);
    };
}

use {for_each_series, for_each_table};
