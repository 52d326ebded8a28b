//! `crosscut record`, run on real programs and drivers. Each subject is a module.

mod commands;
mod findings;
mod mistakes;
mod programs;
mod real_programs;
mod recorded;
mod samples;
mod verbosity;

use crate::{profiler_cli, support};
