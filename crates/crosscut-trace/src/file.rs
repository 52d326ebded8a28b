//! The trace file: a header, then checksummed, compressed sections.

mod condense;
mod decode;
mod error;
mod format1;
mod load;
mod ranking;
mod reader;
mod recent;
mod replace;
mod section;
mod write;

pub use condense::{OTHER_KERNELS, OTHER_SPANS};
pub use error::ReadError;
pub use ranking::Ranking;
pub use reader::Reader;
pub use replace::{check_replaceable, holds_trace, replace_file};
pub use write::Writer;

/// The version of the format that this crate writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// The tag of the empty section with which a file ends.
const END: crate::wire::Tag = *b"END ";
