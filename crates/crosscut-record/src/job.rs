//! Records another process into a file.

use std::{
    ffi::OsString,
    fs,
    os::fd::AsFd,
    path::{self, PathBuf},
};

use crosscut_counters::ProcessCounters;
use crosscut_journal::{Ending, Launch, Note};
use crosscut_sampler::{Target, TimerSampler};
use rustix::process::{Resource, Rlimit};

use crate::{
    Error, Options, Saved,
    agent::Unpacked,
    child::{Child, Waiting},
    environment::Environment,
    host,
    monitor::Monitor,
    options::Plan,
    perf_maps, rank,
    sampling::Watch,
    signals::Signals,
    storage::{self, Held},
};

/// A recording of another process, as `crosscut record` makes it.
///
/// While it runs it takes over the signals that would end the caller, who should have no other threads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// What to record.
    pub options: Options,
    /// Where to save the trace. In a parallel job the rank is put before the extension.
    pub output: PathBuf,
    /// The folder in which to make the journal, if not the output's.
    pub journal_folder: Option<PathBuf>,
    /// Whether to have Python and Java name their frames, which slows Python's calls.
    pub runtime_stacks: bool,
}

/// What launching and attaching have in common.
struct Session {
    plan: Plan,
    output: PathBuf,
    held: Held,
    signals: Signals,
}

impl Job {
    /// A job with no other settings.
    pub fn new(options: Options, output: impl Into<PathBuf>) -> Self {
        Self { options, output: output.into(), journal_folder: None, runtime_stacks: false }
    }

    /// Runs `command` to its end. `agent` is `crosscut-agent`, built as a shared library.
    pub fn launch(&self, command: &[OsString], agent: &[u8]) -> Result<Saved, Error> {
        let mut session = Session::begin(self)?;
        let started = session.launch(command, agent, self.runtime_stacks);
        let (child, _agent, launch, mut monitor) =
            started.inspect_err(|_| session.held.discard())?;
        let (ending, cpu_time) = loop {
            monitor.tick(session.signals.as_fd());
            session.pass_signals_to(child);
            if let Some(end) = child.poll() {
                break end;
            }
        };
        monitor.stop(ending, Some(cpu_time));
        let survivors = monitor.notebook.living.iter().filter(|&&pid| is_running(pid)).count();
        if survivors > 0 {
            let text = format!(
                "processes that outlived the program, and are recorded only up to its end: {survivors}"
            );
            monitor.notebook.keep(Note::Warning(text));
        }
        session.finish(&launch, monitor)
    }

    /// Samples and counts a running process until it ends, the duration passes or the caller is
    /// sent a signal such as SIGINT. The process is left running.
    pub fn attach(&self, pid: u32) -> Result<Saved, Error> {
        let mut session = Session::begin(self)?;
        let (launch, mut monitor) = session.attach(pid).inspect_err(|_| session.held.discard())?;
        while !monitor.is_over() && is_running(pid) && session.signals.read().is_empty() {
            monitor.tick(session.signals.as_fd());
        }
        monitor.stop(Ending::Left, None);
        session.finish(&launch, monitor)
    }
}

impl Session {
    fn begin(job: &Job) -> Result<Self, Error> {
        let plan = Plan::new(job.options.clone())?;
        let output = rank::from_environment()
            .map_or(job.output.clone(), |(rank, _)| storage::numbered(&job.output, rank));
        storage::check_output(&output)?;
        let signals = Signals::take().map_err(|error| Error::System("take signals", error))?;
        let held = Held::create(&output, job.journal_folder.as_deref(), &plan.settings)?;
        Ok(Self { plan, output, held, signals })
    }

    fn pass_signals_to(&mut self, child: Child) {
        let missed = match child.has_own_group() {
            true => self.signals.read().into_iter().map(|(signal, _)| signal).collect(),
            false => self.signals.read_unshared(),
        };
        missed.into_iter().for_each(|signal| child.signal(signal));
    }

    fn launch(
        &mut self,
        command: &[OsString],
        agent: &[u8],
        runtime_stacks: bool,
    ) -> Result<(Child, Unpacked, Launch, Monitor), Error> {
        let (plan, folder) = (&self.plan, self.held.journal.folder());
        let agent = Unpacked::new(agent, folder)?;
        let mut environment = Environment::new(&self.held.unique_path(), &agent.path);
        if runtime_stacks {
            environment.name_runtime_frames();
        }
        let mut waiting = Waiting::fork(command, &environment, &self.signals)?;
        let inherited_limit = raise_descriptor_limit();
        let mut watch = match Watch::by_perf(plan, Target::AtExec(waiting.child.pid())) {
            Ok(watch) => watch,
            Err(why) => match plan.options.samples.then(|| TimerSampler::new(plan.period_ns())) {
                None => Watch::refused(plan, &why),
                Some(Err(error)) => Watch::refused(
                    plan,
                    &format!("CPU timers have no memory to share: {error}; and {why}"),
                ),
                Some(Ok(timers)) => {
                    let (name, value) = timers.variable();
                    environment.set(name, value);
                    environment.preload(&agent.path);
                    drop(waiting);
                    let _ = rustix::process::setrlimit(Resource::Nofile, inherited_limit);
                    waiting = Waiting::fork(command, &environment, &self.signals)?;
                    raise_descriptor_limit();
                    Watch::by_timers(plan, timers, &why)
                }
            },
        };
        watch.notes.extend(environment.warning.map(Note::Warning));
        let (pid, words) =
            (waiting.child.pid(), command.iter().map(|word| word.to_string_lossy().into()));
        let launch = Launch { runtime_stacks, ..self.describe(pid, words.collect()) };
        let monitor = self.monitor(&launch, watch, ProcessCounters::at_exec(pid, &plan.events))?;
        self.signals.post_witness();
        Ok((waiting.exec()?, agent, launch, monitor))
    }

    fn attach(&self, pid: u32) -> Result<(Launch, Monitor), Error> {
        if !is_running(pid) {
            return Err(Error::Attach(pid, "there is no such process".into()));
        }
        raise_descriptor_limit();
        let mut watch = Watch::by_perf(&self.plan, Target::Running(pid))
            .map_err(|why| Error::Attach(pid, why.to_string()))?;
        watch.notes.push(Note::Warning(
            "OpenCL commands and NVTX ranges are not recorded in a running process; for those, launch it under \"crosscut record\"".into(),
        ));
        let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let words =
            String::from_utf8_lossy(&words).split_terminator('\0').map(String::from).collect();
        let launch = Launch { was_running: true, ..self.describe(pid, words) };
        let monitor =
            self.monitor(&launch, watch, ProcessCounters::attach(pid, &self.plan.events))?;
        Ok((launch, monitor))
    }

    fn describe(&self, pid: u32, command: Vec<String>) -> Launch {
        let (rank, ranks) = rank::from_environment().unzip();
        let output =
            path::absolute(&self.output).unwrap_or_default().into_os_string().into_encoded_bytes();
        Launch { rank, ranks: ranks.flatten(), output, ..host::launch(pid, command) }
    }

    fn monitor(
        &self,
        launch: &Launch,
        mut watch: Watch,
        counters: ProcessCounters,
    ) -> Result<Monitor, Error> {
        watch.notes.extend(self.held.leftover.iter().map(|journal| {
            Note::Warning(format!("an earlier recording was left unfinished; run \"crosscut recover {}\", or delete it", journal.display()))
        }));
        Monitor::start(&self.held.journal, &self.plan, launch.clone(), watch, counters)
    }

    fn finish(self, launch: &Launch, monitor: Monitor) -> Result<Saved, Error> {
        let folder = self.held.journal.folder();
        if !folder.exists() {
            let why = "it was removed while the program ran; keep it out of the program's way with --journal-dir";
            return Err(Error::BadJournal(folder.into(), why.into()));
        }
        let saved = self.held.save(monitor.assemble(None)?, self.output)?;
        perf_maps::remove(launch, &saved.trace, self.held.journal.folder());
        self.held.discard();
        Ok(saved)
    }
}

/// A process that has ended but has not been waited for does not count.
pub(crate) fn is_running(pid: u32) -> bool {
    let Ok(status) = fs::read(format!("/proc/{pid}/status")) else { return false };
    let status = String::from_utf8_lossy(&status);
    !(status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n"))
}

/// There is a descriptor for each CPU, thread and library. Returns the limit as it was.
fn raise_descriptor_limit() -> Rlimit {
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let _ =
        rustix::process::setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    limit
}
