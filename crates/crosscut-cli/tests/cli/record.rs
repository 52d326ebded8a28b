//! `crosscut record`, run on real programs and drivers. Each subject is a module.

mod commands;
mod confined;
mod findings;
mod full_disk;
mod machines;
mod counters;
mod doctor;
mod findings;
mod in_process;
mod mistakes;
mod nvtx;
mod programs;
mod ranks;
mod drivers;
mod endings;
mod findings;
mod invisible;
mod loaders;
mod mistakes;
mod platforms;
mod programs;
mod queues;
mod real_programs;
mod recorded;
mod runtimes;
mod samples;
mod signals;
mod timers;
mod spans;
mod verbosity;
mod windows;

use crate::{profiler_cli, support};
