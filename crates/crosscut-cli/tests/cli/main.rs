//! The `crosscut` binary, run as users run it. Each subject is a module.

mod import;
mod merge;
mod support;
mod usage;
