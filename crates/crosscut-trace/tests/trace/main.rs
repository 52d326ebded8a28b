//! The trace and its file, through the public API.

mod bad_files;
mod everything;
mod framing;
mod lowering;
mod replacing;
mod round_trip;
