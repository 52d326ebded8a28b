//! The `crosscut` binary, run as users run it. Each subject is a module.

mod support;
mod usage;
