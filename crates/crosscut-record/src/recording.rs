//! Records the program that holds it.

use std::{
    io::{self, PipeWriter},
    os::fd::AsFd,
    process,
    sync::{
        Arc,
        atomic::{
            AtomicBool,
            Ordering::{AcqRel, Acquire, Release},
        },
        mpsc,
    },
    thread::{self, JoinHandle},
};

use crosscut_counters::ProcessCounters;
use crosscut_journal::{Ending, Journal, Launch};
use crosscut_layer::HandedQueue;
use crosscut_sampler::Target;
use crosscut_trace::Trace;
use tempfile::TempDir;

use crate::{
    Error, Options, assembly::Assembly, host, monitor::Monitor, options::Plan,
    sampling::SamplerSetup, signals,
};

static IS_RECORDING: AtomicBool = AtomicBool::new(false);

/// A recording of this process: its spans, CPU samples and counters, and the OpenCL commands that
/// it hands over. Dropping it throws the recording away.
///
/// Under `crosscut record` it gives its own interval, with the commands, ranges and span counters
/// that the recorder asked for.
#[derive(Debug)]
pub struct Recording {
    monitor: Option<JoinHandle<Result<Trace, Error>>>,
    /// Set, and then closing `wake`, ends the monitor. It holds whether a trace is wanted.
    wants_trace: Arc<std::sync::OnceLock<bool>>,
    wake: Option<PipeWriter>,
    /// `None` under `crosscut record`.
    own_journal: Option<&'static Journal>,
    /// Taken only in a forked child, which must leave the parent's journal alone.
    folder: Option<TempDir>,
    pid: u32,
    _exclusive: Exclusive,
}

/// The right to be this process's one recording.
#[derive(Debug)]
struct Exclusive;

impl Drop for Exclusive {
    fn drop(&mut self) {
        IS_RECORDING.store(false, Release);
    }
}

impl Recording {
    /// Starts recording every thread of this process.
    ///
    /// # Errors
    ///
    /// If an option is unfit, a recording is under way, or no journal can be made.
    pub fn start(options: Options) -> Result<Self, Error> {
        let plan = Plan::new(options)?;
        IS_RECORDING
            .compare_exchange(false, true, AcqRel, Acquire)
            .or(Err(Error::AlreadyRecording))?;
        let exclusive = Exclusive;
        let no_journal = |why: String| Error::NewJournal(std::env::temp_dir(), why);
        let folder =
            TempDir::with_prefix("crosscut-").map_err(|error| no_journal(error.to_string()))?;
        let journal = Journal::create(&folder.path().join("journal"), &plan.settings);
        let journal = journal.map_err(|error| no_journal(error.to_string()))?;

        let (outer, wants_trace) =
            (crosscut_journal::current(), Arc::new(std::sync::OnceLock::new()));
        let (alarm, wake) = io::pipe().map_err(|error| Error::System("make a pipe", error))?;
        let (ready, started) = mpsc::channel();
        let (watched, is_wanted) = (journal.clone(), wants_trace.clone());
        // The sampler leaves out the thread that opens it.
        let work = move || {
            let mut monitor = watch_this_process(&watched, &plan)?;
            let _ = ready.send(());
            while is_wanted.get().is_none() {
                monitor.tick(alarm.as_fd());
            }
            monitor.stop(Ending::Left, None);
            if is_wanted.get() == Some(&true) {
                let assembly = Assembly { spare_folder: None, keeps_events: true };
                monitor.assemble(outer, assembly).map(|made| made.trace)
            } else {
                Ok(Trace::default())
            }
        };
        let monitor = signals::with_all_blocked(|| {
            thread::Builder::new().name("crosscut".into()).spawn(work)
        });
        let monitor = Some(monitor.map_err(|error| Error::System("start a thread", error))?);
        let (wake, folder, pid) = (Some(wake), Some(folder), process::id());
        let mut recording = Self {
            monitor,
            wants_trace,
            wake,
            own_journal: None,
            folder,
            pid,
            _exclusive: exclusive,
        };
        if started.recv().is_err() {
            recording.stop(false)?;
        }
        if outer.is_none() {
            crosscut_journal::install(Some(journal));
            recording.own_journal = crosscut_journal::current();
        }
        Ok(recording)
    }

    /// A way to hand over the commands of one OpenCL queue on the device of this name.
    ///
    /// Under `crosscut record`, which sees every command anyway, it only makes the calls.
    pub fn queue(&self, device: &str) -> HandedQueue {
        HandedQueue::new(self.own_journal, device)
    }

    /// Stops, and makes the trace.
    ///
    /// # Errors
    ///
    /// In a forked child, or if the journal cannot be read.
    pub fn finish(mut self) -> Result<Trace, Error> {
        self.stop(true)
    }

    fn stop(&mut self, is_wanted: bool) -> Result<Trace, Error> {
        self.wants_trace.get_or_init(|| is_wanted);
        self.wake = None;
        let monitor = self.monitor.take();
        let outcome = match monitor {
            Some(monitor) if self.pid == process::id() => {
                monitor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            _ => {
                std::mem::forget((monitor, self.folder.take_if(|_| self.pid != process::id())));
                Err(Error::InvalidOption(
                    "only the process that started a recording can finish it".into(),
                ))
            }
        };
        if self.own_journal.take().is_some() {
            crosscut_journal::install(None);
        }
        outcome
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = self.stop(false);
    }
}

fn watch_this_process(journal: &Journal, plan: &Plan) -> Result<Monitor, Error> {
    let pid = process::id();
    let setup = SamplerSetup::by_perf(plan, Target::Running(vec![pid]))
        .unwrap_or_else(|why| SamplerSetup::refused(plan, &why));
    let command = std::env::args_os().map(|word| word.to_string_lossy().into()).collect();
    let launch = Launch { was_running: true, ..host::launch(pid, command) };
    Monitor::start(journal, plan, launch, setup, ProcessCounters::this_process(&plan.events))
}
