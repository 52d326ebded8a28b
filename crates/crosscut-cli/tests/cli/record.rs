//! `crosscut record`, run on real programs and drivers. Each subject is a module.

mod commands;
mod confined;
mod counters;
mod doctor;
mod drivers;
mod endings;
mod findings;
mod full_disk;
mod in_process;
mod invisible;
mod loaders;
mod machines;
mod mistakes;
mod nvtx;
mod platforms;
mod programs;
mod queues;
mod ranks;
mod real_programs;
mod recorded;
mod runtimes;
mod samples;
mod signals;
mod spans;
mod timers;
mod verbosity;
mod windows;

use crate::{profiler_cli, support};
