//! `crosscut record`: runs a program, or attaches to one, and saves its trace.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, anyhow};
use crosscut_export::text;
use crosscut_record::{Error, Job, Options, Saved};
use crosscut_trace::{Exit, Lost, ProfilingVerbosity};

use crate::{ending, files, stored::Stored, time, view::Viewer};

pub(crate) const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcrosscut_agent.so"));

/// The status of a failure that is the recorder's own, which few programs use.
pub(crate) const OWN_FAILURE: u8 = 125;

/// Run a program and record it
#[derive(clap::Args)]
#[command(
    override_usage = "crosscut record [OPTIONS] -- COMMAND...\n       crosscut record [OPTIONS] --pid PID"
)]
pub(crate) struct Args {
    /// Where to save the trace; an earlier one is kept as FILE.old
    #[arg(short, long, value_name = "FILE", default_value = "run.crosscut")]
    output: PathBuf,
    /// Also record CUDA's kernels, copies and calls, through CUPTI; untried on a GPU so far
    #[arg(long, conflicts_with = "pid")]
    cuda: bool,
    /// Count these over the program and in each span, by perf's or PAPI's names
    #[arg(short, long = "events", alias = "event", value_name = "EVENT", value_delimiter = ',')]
    events: Vec<String>,
    /// Sample stacks on this event instead of CPU time
    #[arg(long, value_name = "EVENT", conflicts_with = "no_samples")]
    sample_on: Option<String>,
    /// Samples a second [default: 1000, or 125 while threads switch thousands of times a second]
    #[arg(short = 'F', long, value_name = "HZ")]
    frequency: Option<u32>,
    /// How much to record of kernels and spans: none, layer_names_only or detailed
    #[arg(long, value_name = "LEVEL", default_value_t)]
    verbosity: ProfilingVerbosity,
    /// Leave out the host stack of each enqueue, which is most of its cost
    #[arg(long)]
    no_enqueue_stacks: bool,
    /// Take no CPU samples, and read no blocked thread's stack
    #[arg(long)]
    no_samples: bool,
    /// Begin recording after this long, such as 30s
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    delay: Option<Duration>,
    /// Stop recording after this long, and save the trace; the program runs on
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    duration: Option<Duration>,
    /// Name Java methods in stacks; Python 3.9 to 3.14 needs no flag
    #[arg(long, conflicts_with = "pid")]
    runtime_stacks: bool,
    /// Keep the Python interpreter's own frames, whose time otherwise goes to the Python function
    #[arg(long)]
    interpreter_frames: bool,
    /// Keep the journal in this folder instead of beside the trace
    #[arg(long, value_name = "DIR")]
    journal_dir: Option<PathBuf>,
    /// Then open the trace in the Firefox Profiler
    #[arg(long)]
    open: bool,
    /// Sample and count this running process and its children instead, and leave them running
    #[arg(long, conflicts_with = "command")]
    pid: Option<u32>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "pid")]
    command: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let job = self.job();
        let saved = match self.pid.map_or_else(
            || job.launch_and_save_early(&self.command, AGENT, announce_early),
            |pid| job.attach(pid),
        ) {
            Ok(saved) => saved,
            Err(error) => {
                files::remark(&error.to_string());
                return Ok(ExitCode::from(match error {
                    Error::ProgramNotFound { .. } => 127,
                    Error::ProgramRefused { .. } => 126,
                    _ => OWN_FAILURE,
                }));
            }
        };
        let status = match saved.trace.run.exit {
            Some(Exit::Code(code)) => code as u8,
            Some(Exit::Signal(signal)) => 128 + signal as u8,
            None => 0,
        };
        let was_interrupted = saved.was_interrupted;
        // Of a parallel job's ranks, only the first speaks, unless another lost data.
        let rank = saved.trace.processes.rows().first().and_then(|process| process.rank);
        if rank.is_none_or(|rank| rank == 0) {
            let stored = summarise(saved, rank.is_some());
            if self.open
                && !was_interrupted
                && let Err(error) = stored.and_then(|it| Viewer::default().show(it.load_to_draw()?))
            {
                files::remark(&format!("{error:#}"));
            }
        } else {
            saved.remarks.iter().for_each(|remark| files::remark(remark));
            if saved.trace.run.lost != Lost::default() {
                let path = saved.path.display();
                files::remark(&format!("events were lost; see \"crosscut report {path}\""));
            }
        }
        if was_interrupted {
            ending::die_of_interrupt();
        }
        Ok(ExitCode::from(status))
    }

    fn job(&self) -> Job {
        let mut options = Options::default();
        options.events = self.events.clone();
        options.sample_on = self.sample_on.clone();
        options.frequency_hz = self.frequency.unwrap_or(options.frequency_hz);
        options.fixed_frequency = self.frequency.is_some();
        options.verbosity = self.verbosity;
        options.samples = !self.no_samples;
        options.enqueue_stacks = !self.no_enqueue_stacks;
        options.interpreter_frames = self.interpreter_frames;
        options.delay = self.delay.unwrap_or_default();
        options.duration = self.duration;
        let mut job = Job::new(options, &self.output);
        job.journal_folder = self.journal_dir.clone();
        job.cuda = self.cuda;
        job.runtime_stacks = self.runtime_stacks;
        // The viewer prints its address on standard output.
        job.releases_descriptors = !self.open;
        job.keeps_events = false;
        job
    }
}

fn announce_early(outcome: Result<&Path, Error>) {
    files::remark(&match outcome {
        Ok(path) => {
            format!("the time is up, and {} can be read now; the program runs on", path.display())
        }
        Err(error) => format!("the trace will be saved only when the program ends: {error}"),
    });
}

/// Prints one screen on standard error, since standard output is the program's. It gives the trace in the
/// form that it read it in.
pub(crate) fn summarise(saved: Saved, is_one_rank: bool) -> Result<Stored> {
    let Saved { path, trace, copy, remarks, .. } = saved;
    // The trace's own file may be a pipe, or be replaced by now.
    let stored = match copy {
        Some(file) => Ok(Stored::in_file(file, &path)),
        None => Stored::copy_of(&trace, &path),
    };
    drop(trace);
    let print = || match stored.as_ref().map_err(|error| anyhow!("{error}")).and_then(summary) {
        Ok(summary) => _ = writeln!(io::stderr(), "\n{summary}"),
        Err(error) => files::remark(&format!("the summary failed: {error:#}")),
    };
    if !ending::in_child(print) {
        files::remark("the summary failed, perhaps for lack of memory; the trace is whole");
    }
    remarks.iter().for_each(|remark| files::remark(remark));
    let path = path.display();
    files::remark(&match is_one_rank {
        true => {
            format!("wrote {path}, and each other rank its own; join them with \"crosscut merge\"")
        }
        false => {
            format!("wrote {path}; see \"crosscut report {path}\" or \"crosscut view {path}\"")
        }
    });
    Ok(stored?)
}

fn summary(stored: &Stored) -> Result<String> {
    Ok(text::summary(&stored.report(&stored.costliest(&[])?.0)?))
}
