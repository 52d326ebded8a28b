//! The trace and its file, through the public API.

mod bad_files;
mod building;
mod condensing;
mod everything;
mod framing;
mod functions;
mod lowering;
mod reader;
mod replacing;
mod round_trip;
