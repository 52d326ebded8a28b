//! Sets up sampling through perf_event.

use std::{
    io,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
};

use crosscut_counters::{PerfEvent, explain_refusal, online_cpus};
use crosscut_journal::Notice;
use crosscut_journal::monotonic_ns;
use crosscut_unwind::Registers;
use perf_event::{Builder, Clock, SampleFlag, events::Software};
use rustix::{event::epoll, io::Errno};

use crate::{
    Change, Files, Observation, Sampler, notices,
    proc::{name_of, threads_of},
    rate::{Rate, SLOWDOWN},
    records::Reader,
    rings::Rings,
    switches::Switches,
    tree::ThreadAt,
    truncation::MOST_STACK_BYTES,
};

const MOST_CPUS: usize = 8192;
const CHANGE_RING_BYTES: usize = 128 << 10;
/// The most memory to ask for the sample rings of all CPUs, and of one.
const ALL_RINGS_BYTES: usize = 64 << 20;
const RING_BYTES: usize = 4 << 20;
/// It holds some 40,000 switches, which outlasts the copying of a large library's tables.
const SWITCH_RING_BYTES: usize = 1 << 20;

/// What to sample.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// A child that has forked and is waiting to `exec`, from that `exec` on.
    AtExec(u32),
    /// Running processes, except for the calling thread.
    Running(Vec<u32>),
}

/// What makes the kernel take a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// A thread has run this long.
    CpuTime {
        /// How long.
        period_ns: u64,
        /// Whether to take fewer samples, of more weight, while threads switch very often.
        adapts: bool,
    },
    /// An event has happened often enough to give about this many samples a second.
    Event(PerfEvent, u32),
}

/// Why perf_event cannot be used, and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    fn new(error: &io::Error, event: PerfEvent) -> Self {
        Self(match Errno::from_io_error(error) {
            Some(Errno::NOMEM) => "there is too little locked memory; raise \"ulimit -l\" or kernel.perf_event_mlock_kb".into(),
            _ => explain_refusal(error, event).to_string(),
        })
    }
}

/// Follows a process tree through perf_event and, once asked to, samples it.
pub struct PerfSampler {
    target: Target,
    threads: Vec<u32>,
    cpus: Vec<usize>,
    changes: Rings,
    samples: Rings,
    alarm: OwnedFd,
    reader: Reader,
    switches: Option<Switches>,
    is_sampling: bool,
    /// `None` if it cannot change.
    rate: Option<Rate>,
    /// The threads that were running already, and are yet to be described.
    unmet: Vec<ThreadAt>,
    notices: Vec<Notice>,
}

impl PerfSampler {
    /// Follows the target's processes, threads and code.
    pub fn watch(target: Target) -> Result<Self, Refusal> {
        let refused = |error| Refusal::new(&error, cpu_clock());
        let own_tid = rustix::thread::gettid().as_raw_nonzero().get().cast_unsigned();
        let (threads, unmet) = match &target {
            Target::AtExec(pid) => (vec![*pid], Vec::new()),
            Target::Running(pids) => {
                let time_ns = monotonic_ns();
                let of_process = |&pid: &u32| {
                    threads_of(pid).into_iter().map(move |tid| ThreadAt { time_ns, pid, tid })
                };
                let all = pids.iter().flat_map(of_process);
                let unmet: Vec<_> = all.filter(|thread| thread.tid != own_tid).collect();
                (unmet.iter().map(|thread| thread.tid).collect(), unmet)
            }
        };
        let alarm =
            epoll::create(epoll::CreateFlags::CLOEXEC).map_err(|errno| refused(errno.into()))?;
        let mut event = inherited(&target, true);
        // perf-event2 misreads the path of a plain MMAP record that ends in a time.
        event.event(Software::DUMMY).mmap(true).mmap2(true).comm(true).comm_exec(true).task(true);
        event.sample_id_all(true).wakeup_watermark(1);
        let (changes, cpus) = shrinking(CHANGE_RING_BYTES, 4 << 10, |ring_bytes| {
            let (mut rings, mut cpus) = (Rings::default(), Vec::new());
            // An event opens on an offline CPU too, but locked memory is allowed by the online
            // ones. Only where sysfs is hidden is each number tried.
            for cpu in online_cpus().unwrap_or_else(|| (0..MOST_CPUS).collect()) {
                match rings.add_cpu(&mut event, cpu, &threads, ring_bytes, &alarm) {
                    Ok(()) => cpus.push(cpu),
                    // The first is a CPU that is offline, and the second is one past the last.
                    Err(error) if Errno::from_io_error(&error) == Some(Errno::NODEV) => {}
                    Err(error)
                        if Errno::from_io_error(&error) == Some(Errno::INVAL)
                            && !cpus.is_empty() =>
                    {
                        break;
                    }
                    Err(error) => return Err(error),
                }
            }
            if cpus.is_empty() {
                return Err(Errno::NODEV.into());
            }
            Ok((rings, cpus))
        })
        .map_err(refused)?;
        let (samples, switches, reader, notices) = Default::default();
        Ok(Self {
            target,
            threads,
            cpus,
            changes,
            samples,
            switches,
            is_sampling: false,
            rate: None,
            alarm,
            reader,
            unmet,
            notices,
        })
    }

    /// Follows the threads' states too, from the start if `is_on`. If it cannot, a notice says why.
    ///
    /// Call this after [`sample`](Self::sample), which has the greater need of locked memory.
    pub fn follow_states(&mut self, wants_stacks: bool, is_on: bool) {
        let mut event = inherited(&self.target, is_on);
        event.event(Software::DUMMY).context_switch(true).task(true).comm(true).comm_exec(true);
        event.sample_id_all(true);
        let opened = shrinking(SWITCH_RING_BYTES, 4 << 10, |ring_bytes| {
            event.wakeup_watermark(ring_bytes / 4);
            let mut rings = Rings::default();
            for &cpu in &self.cpus {
                rings.add_cpu(&mut event, cpu, &self.threads, ring_bytes, &self.alarm)?;
            }
            Ok(rings)
        });
        match opened {
            Ok(rings) => {
                let switches = self.switches.insert(Switches::new(rings, wants_stacks, is_on));
                if is_on {
                    switches.ask_states(self.unmet.iter().map(|thread| (thread.pid, thread.tid)));
                }
            }
            Err(error) => {
                let cause = Refusal::new(&error, cpu_clock());
                self.notices.push(notices::no_states(&cause.0));
            }
        }
    }

    /// Reports the samples and the changes up to `now_ns`, which must have passed.
    fn report_samples(&mut self, now_ns: u64, sink: &mut dyn FnMut(Observation<'_>)) {
        self.meet_threads(sink);
        self.reader.read_changes(&mut self.changes.rings, &mut self.samples.rings);
        self.reader.report(&mut self.samples.rings, now_ns, sink);
    }

    /// Describes the threads that were running before the sampler was.
    fn meet_threads(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        for threads in std::mem::take(&mut self.unmet).chunk_by(|a, b| a.pid == b.pid) {
            let first = ThreadAt { tid: threads[0].pid, ..threads[0] };
            name_of(first.pid, first.tid).inspect(|name| first.report(sink, Change::Runs(name)));
            for thread in threads {
                let name = name_of(thread.pid, thread.tid);
                if let Some(name) = &name {
                    thread.report(sink, Change::Named(name));
                }
                self.reader.tree.set_name(*thread, name);
            }
            self.reader.tree.read_maps(first, sink);
            let process = self.reader.tree.processes.entry(first.pid).or_default();
            process.threads.extend(threads.iter().map(|thread| thread.tid));
        }
    }

    /// Takes samples too, from the start if `is_on`. The result is whether time in the kernel is among them.
    pub fn sample(&mut self, trigger: Trigger, is_on: bool) -> Result<bool, Refusal> {
        let mut event = inherited(&self.target, is_on);
        event
            .sample(SampleFlag::REGS_USER | SampleFlag::STACK_USER | SampleFlag::PERIOD)
            .sample_regs_user(Registers::PERF_MASK);
        let (what, kernel_choices) = match trigger {
            Trigger::CpuTime { period_ns, .. } => {
                event.sample_period(period_ns);
                self.reader.waiting.period_ns = Some(period_ns);
                self.reader.tree.pace.period_ns = period_ns;
                (cpu_clock(), vec![true, false])
            }
            Trigger::Event(what, hertz) => {
                event.sample_frequency(hertz.into()).exclude_user(!what.user);
                (what, vec![what.kernel])
            }
        };
        let largest =
            RING_BYTES.min((ALL_RINGS_BYTES / self.cpus.len()).next_power_of_two()).max(512 << 10);
        let mut outcome = Err(Errno::INVAL.into());
        for includes_kernel in kernel_choices {
            event.exclude_kernel(!includes_kernel);
            outcome = outcome.or_else(|_| {
                shrinking(largest, 16 << 10, |bytes| self.open_samples(&mut event, what, bytes))
                    .map(|()| includes_kernel)
            });
        }
        let includes_kernel = outcome.map_err(|error| Refusal::new(&error, what))?;
        self.is_sampling = is_on;
        if let Trigger::CpuTime { period_ns, adapts: true } = trigger {
            event.sample_period(period_ns * SLOWDOWN).exclude_kernel(!includes_kernel);
            event.enabled(false).enable_on_exec(false);
            // Without the slow timer, the rate stays as it is.
            let added = self.samples.add_substitute(&mut event, &self.cpus, &self.threads);
            self.rate = added.ok().map(|()| Rate::Full);
        }
        Ok(includes_kernel)
    }

    fn adapt_rate(&mut self, now_ns: u64) {
        let Some((rate, switches)) = self.rate.zip(self.switches.as_mut()) else { return };
        let chosen = switches.load.choose(now_ns, self.reader.tree.pace.period_ns);
        if chosen.is_some_and(|chosen| chosen != rate) {
            self.rate = chosen;
            self.enable_timers();
        }
    }

    fn enable_timers(&mut self) {
        let is_reduced = self.rate == Some(Rate::Reduced);
        self.samples.set_enabled(self.is_sampling && !is_reduced);
        self.samples.set_substitute_enabled(self.is_sampling && is_reduced);
    }

    fn open_samples(
        &mut self,
        event: &mut Builder<'_>,
        what: PerfEvent,
        ring_bytes: usize,
    ) -> io::Result<()> {
        // A sample takes its whole size in the ring, however short the stack is.
        let stack_bytes = (ring_bytes / 16).clamp(4 << 10, MOST_STACK_BYTES);
        event.sample_stack_user(stack_bytes as u32).wakeup_watermark(ring_bytes / 4);
        let (mut rings, mut lacking) = (Rings::default(), 0);
        for &cpu in &self.cpus {
            let here = what.on_cpu(cpu);
            event.attrs_mut().type_ = here.kind;
            event.attrs_mut().config = here.config;
            match rings.add_cpu(event, cpu, &self.threads, ring_bytes, &self.alarm) {
                // A processor with two kinds of core may have an event on only one of them.
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && lacking + 1 < self.cpus.len() =>
                {
                    lacking += 1
                }
                other => other?,
            }
        }
        if lacking > 0 {
            self.notices.push(notices::cpus_lack_event(lacking, self.cpus.len()));
        }
        self.samples = rings;
        self.reader.stack_bytes = stack_bytes;
        Ok(())
    }
}

fn cpu_clock() -> PerfEvent {
    use perf_event_open_sys::bindings::{PERF_COUNT_SW_CPU_CLOCK, PERF_TYPE_SOFTWARE};
    PerfEvent::new(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK.into())
}

fn inherited(target: &Target, is_on: bool) -> Builder<'static> {
    let waits = matches!(target, Target::AtExec(_));
    let mut event = Builder::new(Software::CPU_CLOCK);
    event.inherit(true).enable_on_exec(is_on && waits).enabled(is_on && !waits);
    event.clockid(Clock::MONOTONIC).sample(SampleFlag::TID | SampleFlag::TIME);
    event
}

/// Halves a ring's size until it fits the locked memory that the user is allowed.
fn shrinking<T>(
    mut bytes: usize,
    least: usize,
    mut open: impl FnMut(usize) -> io::Result<T>,
) -> io::Result<T> {
    loop {
        match open(bytes) {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory && bytes > least => bytes /= 2,
            outcome => return outcome,
        }
    }
}

impl Sampler for PerfSampler {
    fn drain(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        let mut edges = Vec::with_capacity(256);
        let _ = epoll::wait(
            &self.alarm,
            rustix::buffer::spare_capacity(&mut edges),
            Some(&Default::default()),
        );
        let now_ns = monotonic_ns();
        self.report_samples(now_ns, sink);
        if let Some(switches) = &mut self.switches {
            switches.report(now_ns, sink);
            switches.report_stacks(&mut self.reader.tree, sink);
        }
        self.adapt_rate(now_ns);
        self.reader.tree.files.catch_up(now_ns);
    }

    fn glance_within_ns(&mut self) -> Option<u64> {
        self.reader.tree.pace.sleep_ns(monotonic_ns())
    }

    fn glance(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        self.report_samples(monotonic_ns(), sink);
    }

    fn alarm(&self) -> Option<BorrowedFd<'_>> {
        Some(self.alarm.as_fd())
    }

    fn set_sampling(&mut self, is_on: bool) {
        self.is_sampling = is_on;
        self.enable_timers();
        if let Some(switches) = &mut self.switches {
            switches.set_enabled(is_on, self.reader.tree.threads());
        }
    }

    fn finish(mut self: Box<Self>) -> (Files, Vec<Notice>) {
        let changes_lost = self.reader.changes_lost;
        let unwatched = online_cpus().into_iter().flatten().filter(|cpu| !self.cpus.contains(cpu));
        if let count @ 1.. = unwatched.count() {
            self.notices.push(notices::cpus_came_online(count));
        }
        if changes_lost > 0 {
            self.notices.push(notices::changes_lost(changes_lost));
        }
        if self.reader.waiting.was_throttled {
            self.notices.push(notices::throttled());
        }
        self.notices.extend(self.switches.iter().flat_map(Switches::notices));
        let (files, of_python) = self.reader.tree.finish();
        self.notices.extend(of_python);
        (files, self.notices)
    }
}
