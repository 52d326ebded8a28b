//! Records another process into a file.
//!
//! A launch goes in this order, so that nothing of the program is missed and nothing is lost:
//!
//! 1. Check the options and the output, take over the signals, and make the journal.
//! 2. Fork a child that waits before its `exec`, and attach the sampler and the counters to it. If
//!    perf_event is refused, fork it again with the agent preloaded, to sample by CPU timers.
//! 3. Let it run. Until it ends, journal what is seen and pass on the signals that it missed. If
//!    the duration is up first, [save a draft](crate::early_save) of the trace meanwhile.
//! 4. Assemble and save the trace. Only then is the journal removed.

use std::{
    ffi::OsString,
    fs,
    os::fd::{AsFd, RawFd},
    path::{self, Path, PathBuf},
    thread,
};

use crosscut_counters::ProcessCounters;
use crosscut_journal::{Ending, Launch, Notice};
use crosscut_sampler::{Target, TimerSampler};
use rustix::process::{Resource, Rlimit};

use crate::{
    Error, Options, Saved,
    agent::Unpacked,
    child::{Child, Waiting},
    descriptors,
    early_save::{EarlySave, Listener},
    environment::Environment,
    host, job_control,
    monitor::Monitor,
    notices,
    options::Plan,
    output::{self, Draft, Output},
    perf_maps,
    processes::{self, is_running},
    rank, read_ahead,
    sampling::SamplerSetup,
    signals::{Arrival, Signals},
    storage::OwnedJournal,
    users::UserChanges,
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
    /// Whether to have Java and Python name their frames. That slows Python's calls, and only a
    /// Python whose frames cannot be read needs it.
    pub runtime_stacks: bool,
    /// Whether to record CUDA, through CUPTI. That takes the place of any other profiler in the
    /// program, and has not been tried on a GPU.
    pub cuda: bool,
    /// Whether to close the descriptors that the caller inherited, other than standard error, once
    /// the program has them. A pipe then ends when the program closes it, as it would bare.
    pub releases_descriptors: bool,
    /// Whether [`Saved::trace`] must have the events, however much memory they take. Otherwise a very
    /// large trace comes as [`Saved::copy`].
    pub keeps_events: bool,
}

/// What launching and attaching have in common.
struct Session {
    plan: Plan,
    output: Output,
    owned: OwnedJournal,
    signals: Signals,
    /// Those to close once the program has them.
    unwanted_descriptors: Vec<RawFd>,
    keeps_events: bool,
}

impl Job {
    /// A job with no other settings.
    pub fn new(options: Options, output: impl Into<PathBuf>) -> Self {
        Self {
            options,
            output: output.into(),
            journal_folder: None,
            runtime_stacks: false,
            cuda: false,
            releases_descriptors: false,
            keeps_events: true,
        }
    }

    /// Runs `command` to its end. `agent` is `crosscut-agent`, built as a shared library.
    ///
    /// # Errors
    ///
    /// If an option or the output is unfit, the program cannot be run, or the trace cannot be saved.
    /// What merely cannot be measured is a notice in the trace.
    pub fn launch(&self, command: &[OsString], agent: &[u8]) -> Result<Saved, Error> {
        self.run(command, agent, None)
    }

    /// The same, but if the program outlasts the options' duration, a trace is also saved as soon as that
    /// is up. `on_saved` is then called, on another thread, with its path or with why there is none.
    /// The trace that is saved at the program's end takes its place.
    ///
    /// # Errors
    ///
    /// As [`launch`](Self::launch).
    pub fn launch_and_save_early(
        &self,
        command: &[OsString],
        agent: &[u8],
        on_saved: impl Fn(Result<&Path, Error>) + Sync,
    ) -> Result<Saved, Error> {
        self.run(command, agent, Some(&on_saved))
    }

    fn run(
        &self,
        command: &[OsString],
        agent: &[u8],
        listener: Option<Listener>,
    ) -> Result<Saved, Error> {
        let mut session = Session::begin(self, true)?;
        let started = session.launch(self, command, agent);
        let (child, _agent, launch, mut monitor) =
            started.inspect_err(|_| _ = session.owned.discard())?;
        // If this recorder is itself being recorded, the other trace must say why it lacks so much.
        crosscut_journal::note(&notices::nested_recording().into());
        let Session { owned, output, signals, .. } = &mut session;
        let (users, draft) = thread::scope(|scope| {
            let mut early = listener.map(|it| EarlySave::new(scope, &owned.journal, output, it));
            let follow = || follow(child, signals, &mut monitor, early.as_mut());
            let users = read_ahead::during(&owned.journal, follow);
            (users, early.and_then(EarlySave::finish))
        });
        let (ending, cpu_time) = child.reap();
        // The program's end can be seen before the signal that caused it.
        session.signals.read();
        let died_of_interrupt =
            session.signals.was_interrupted && ending == Ending::Killed(libc::SIGINT);
        monitor.stop(ending, Some(cpu_time));
        for notice in users.notice().into_iter().chain(session.survivors_notice(&monitor)) {
            monitor.notes.write_essential(notice.into());
        }

        let mut saved = session.finish(&launch, monitor, draft.as_ref())?;
        // Bare, a Ctrl-C at this point would have met the shell's next command.
        let is_ctrl_c = |it: &Arrival| it.signal == libc::SIGINT && it.is_from_terminal;
        saved.was_interrupted = died_of_interrupt || session.signals.read().iter().any(is_ctrl_c);
        Ok(saved)
    }

    /// Samples and counts a running process and its descendants until it ends, the duration passes or the caller is
    /// sent a signal such as SIGINT. The process is left running.
    ///
    /// # Errors
    ///
    /// As [`launch`](Self::launch), and if the process cannot be watched.
    pub fn attach(&self, pid: u32) -> Result<Saved, Error> {
        let mut session = Session::begin(self, false)?;
        let (launch, mut monitor) =
            session.attach(pid).inspect_err(|_| _ = session.owned.discard())?;
        while !monitor.is_over() && is_running(pid) && session.signals.read().is_empty() {
            monitor.tick(session.signals.as_fd());
        }
        monitor.stop(Ending::Left, None);
        session.finish(&launch, monitor, None)
    }
}

impl Session {
    fn begin(job: &Job, launches: bool) -> Result<Self, Error> {
        let unwanted_descriptors =
            if job.releases_descriptors { descriptors::inherited() } else { Vec::new() };
        let plan = Plan::new(job.options.clone())?;
        let path = rank::from_environment()
            .map_or(job.output.clone(), |(rank, _)| output::numbered(&job.output, rank));
        let output = Output::check(path)?;
        let signals =
            Signals::take(launches).map_err(|error| Error::System("take signals", error))?;
        let owned =
            OwnedJournal::create(&output.path, job.journal_folder.as_deref(), &plan.settings)?;
        Ok(Self {
            plan,
            output,
            owned,
            signals,
            unwanted_descriptors,
            keeps_events: job.keeps_events,
        })
    }

    fn survivors_notice(&self, monitor: &Monitor) -> Option<Notice> {
        let mut survivors = monitor.notes.living.clone();
        if !monitor.sees_every_process {
            survivors.extend(processes::writers_of(self.owned.journal.folder()));
        }
        let count = survivors.into_iter().filter(|&pid| is_running(pid)).count();
        (count > 0).then(|| notices::surviving_processes(count))
    }

    fn launch(
        &mut self,
        job: &Job,
        command: &[OsString],
        agent: &[u8],
    ) -> Result<(Child, Unpacked, Launch, Monitor), Error> {
        let (plan, folder) = (&self.plan, self.owned.journal.folder());
        let agent = Unpacked::new(agent, folder)?;
        let mut environment = Environment::new(&self.owned.unique_path(), &agent.path);
        if job.runtime_stacks {
            environment.name_runtime_frames();
        }
        if job.cuda {
            environment.inject_into_cuda(&agent.path);
        }
        let mut waiting = Waiting::fork(command, &environment, &self.signals)?;
        let inherited_limit = raise_descriptor_limit();
        let mut setup = match SamplerSetup::by_perf(plan, Target::AtExec(waiting.child.pid())) {
            Ok(setup) => setup,
            Err(why) => match plan.options.samples.then(|| TimerSampler::new(plan.period_ns())) {
                None => SamplerSetup::refused(plan, &why),
                Some(Err(error)) => SamplerSetup::refused(
                    plan,
                    &format!("CPU timers have no memory to share: {error}; and {why}"),
                ),
                Some(Ok(mut timers)) => {
                    let (name, value) = timers.variable();
                    environment.set(name, value);
                    environment.preload(&agent.path);
                    drop(waiting);
                    let _ = rustix::process::setrlimit(Resource::Nofile, inherited_limit);
                    waiting = Waiting::fork(command, &environment, &self.signals)?;
                    raise_descriptor_limit();
                    timers.follow_states(waiting.child.pid(), plan.options.delay.is_zero());
                    SamplerSetup::by_timers(plan, timers, &why)
                }
            },
        };
        setup.notes.extend(environment.notes);
        let (pid, words) =
            (waiting.child.pid(), command.iter().map(|word| word.to_string_lossy().into()));
        let launch =
            Launch { runtime_stacks: job.runtime_stacks, ..self.describe(pid, words.collect()) };
        descriptors::release(&self.unwanted_descriptors, &self.output.path);
        let monitor = self.monitor(&launch, setup, ProcessCounters::at_exec(pid, &plan.events))?;
        self.signals.post_witness();
        Ok((waiting.exec()?, agent, launch, monitor))
    }

    fn attach(&self, pid: u32) -> Result<(Launch, Monitor), Error> {
        if !is_running(pid) {
            return Err(Error::Attach(pid, "there is no such process".into()));
        }
        raise_descriptor_limit();
        let tree = processes::with_descendants(pid);
        let mut setup = SamplerSetup::by_perf(&self.plan, Target::Running(tree.watchable.clone()))
            .map_err(|why| Error::Attach(pid, why.to_string()))?;
        setup.notes.push(notices::attached().into());
        if tree.foreign > 0 {
            setup.notes.push(notices::descendants_refused(tree.foreign).into());
        }
        let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let words =
            String::from_utf8_lossy(&words).split_terminator('\0').map(String::from).collect();
        let launch = Launch { was_running: true, ..self.describe(pid, words) };
        let counters = ProcessCounters::attach_all(&tree.watchable, &self.plan.events);
        let monitor = self.monitor(&launch, setup, counters)?;
        Ok((launch, monitor))
    }

    fn describe(&self, pid: u32, command: Vec<String>) -> Launch {
        let (rank, ranks) = rank::from_environment().unzip();
        let output = path::absolute(&self.output.path)
            .unwrap_or_default()
            .into_os_string()
            .into_encoded_bytes();
        Launch { rank, ranks: ranks.flatten(), output, ..host::launch(pid, command) }
    }

    fn monitor(
        &self,
        launch: &Launch,
        mut setup: SamplerSetup,
        counters: ProcessCounters,
    ) -> Result<Monitor, Error> {
        if let Some(journal) = &self.owned.leftover {
            setup.notes.push(notices::leftover_journal(journal).into());
        }
        Monitor::start(&self.owned.journal, &self.plan, launch.clone(), setup, counters)
    }

    fn finish(
        &self,
        launch: &Launch,
        monitor: Monitor,
        draft: Option<&Draft>,
    ) -> Result<Saved, Error> {
        let folder = self.owned.journal.folder();
        if !folder.exists() {
            let why = "it was removed while the program ran; keep it out of the program's way with --journal-dir";
            return Err(Error::BadJournal(folder.into(), why.into()));
        }
        let made = monitor.assemble(None, self.output.assembly(self.keeps_events))?;
        let is_damaged = made.is_damaged;
        let saved = self.owned.save(made, &self.output, draft)?;
        if !is_damaged {
            perf_maps::remove(launch, &saved.trace, folder);
            self.owned.discard();
        }
        Ok(saved)
    }
}

/// Records until the program has ended.
fn follow(
    child: Child,
    signals: &mut Signals,
    monitor: &mut Monitor,
    mut early: Option<&mut EarlySave>,
) -> UserChanges {
    let mut users = UserChanges::default();
    loop {
        monitor.tick(signals.as_fd());
        while let Some(pid) = monitor.notes.lately_ended.pop_first() {
            users.look_at(pid);
        }
        users.look_at_some(&monitor.notes.living);
        let missed = signals.read_missed(|| child.own_group().is_some());
        missed.into_iter().for_each(|arrival| child.signal(arrival.signal));
        if let Some(signal) = child.new_stop() {
            job_control::stop_with(child, signal, signals);
        }
        if child.has_ended() {
            users.look_at(child.pid());
            return users;
        }
        if let Some(early) = &mut early {
            early.poll(monitor);
        }
    }
}

/// There is a descriptor for each CPU and thread. Returns the limit as it was.
fn raise_descriptor_limit() -> Rlimit {
    let limit = rustix::process::getrlimit(Resource::Nofile);
    let _ =
        rustix::process::setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    limit
}
