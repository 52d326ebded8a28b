//! `crosscut record`, run on real programs and drivers. Each subject is a module.

mod absences;
mod commands;
mod confined;
mod counters;
mod doctor;
mod drivers;
mod endings;
mod findings;
mod full_disk;
mod harmless;
mod in_process;
mod invisible;
mod loaders;
mod machines;
mod mistakes;
mod nvtx;
mod outputs;
mod payloads;
mod platforms;
mod processors;
mod programs;
mod queues;
mod ranks;
mod real_programs;
mod recorded;
mod recovery;
mod runtimes;
mod samples;
mod signals;
mod spans;
mod terminal;
mod timers;
mod vendors;
mod verbosity;
mod windows;

use crate::{profiler_cli, support};
