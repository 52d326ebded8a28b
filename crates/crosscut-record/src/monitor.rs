//! Keeps samples and counts flowing into the journal for as long as a recording lasts.

use std::{os::fd::BorrowedFd, time::Duration};

use crosscut_assemble::{Assembled, Sources, assemble};
use crosscut_counters::ProcessCounters;
use crosscut_journal::{Ending, Journal, Launch, Note, monotonic_ns};
use crosscut_sampler::Sampler;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    time::{ClockId, clock_gettime},
};

use crate::{Error, child::CpuTime, host, notebook::Notebook, options::Plan, sampling::Watch};

const TICK_NS: u64 = 10_000_000;
/// Counters are read at every tick at first, and later at this share of the time so far.
const READINGS_PER_ELAPSED: u64 = 1000;
/// A reading visits every thread, under a lock that the program needs to start or end one. So the
/// pause after a reading is at least this many times its cost.
const PAUSE_PER_READING_COST: u64 = 50;

pub(crate) struct Monitor {
    journal: Journal,
    pub(crate) notebook: Notebook,
    sampler: Option<Box<dyn Sampler>>,
    pub(crate) sees_every_process: bool,
    /// The CPU time that one unit of weight stands for, and whether the kernel's is included.
    coverage: Option<(u64, bool)>,
    counters: ProcessCounters,
    /// What each had counted when recording began, with the last that was said of it.
    baselines: Vec<(u64, Option<Note>)>,
    phase: Phase,
    duration: Option<Duration>,
    next_reading_ns: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting { until_ns: u64 },
    Recording { until_ns: u64 },
    Over,
}

fn after(time_ns: u64, wait: Duration) -> u64 {
    time_ns.saturating_add(wait.as_nanos().try_into().unwrap_or(u64::MAX))
}

/// The calling thread's CPU time.
fn own_cpu_ns() -> u64 {
    after(0, clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default())
}

impl Monitor {
    pub(crate) fn start(
        journal: &Journal,
        plan: &Plan,
        launch: Launch,
        watch: Watch,
        counters: ProcessCounters,
    ) -> Result<Self, Error> {
        let stream = journal
            .new_stream()
            .map_err(|error| Error::NewJournal(journal.folder().into(), error.to_string()))?;
        let (mut notebook, mut coverage) = (Notebook::new(stream), None);
        notebook.keep(Note::Launch(launch.into()));
        notebook.keep(Note::Ticks(journal.now()));
        for note in watch.notes {
            if let Note::Sampling { period_ns, includes_kernel, .. } = note {
                coverage = period_ns
                    .map(|ns| (ns, includes_kernel))
                    .filter(|_| plan.options.delay.is_zero());
            }
            notebook.keep(note);
        }
        journal.set_paused(true);
        let mut monitor = Self {
            journal: journal.clone(),
            notebook,
            sampler: watch.sampler,
            sees_every_process: watch.sees_every_process,
            coverage,
            counters,
            baselines: vec![(0, None); plan.events.len()],
            phase: Phase::Waiting { until_ns: after(monotonic_ns(), plan.options.delay) },
            duration: plan.options.duration,
            next_reading_ns: 0,
        };
        monitor.read_counters(None);
        if plan.options.delay.is_zero() {
            monitor.open(monotonic_ns());
        }
        Ok(monitor)
    }

    /// Whether the duration that was asked for has passed.
    pub(crate) fn is_over(&self) -> bool {
        self.phase == Phase::Over
    }

    /// Waits until there is work or `alarm` is readable, and does the work.
    pub(crate) fn tick(&mut self, alarm: BorrowedFd<'_>) {
        let alarms =
            self.sampler.as_ref().and_then(|sampler| sampler.alarm()).into_iter().chain([alarm]);
        let mut alarms: Vec<_> =
            alarms.map(|alarm| PollFd::from_borrowed_fd(alarm, PollFlags::IN)).collect();
        let _ = poll(&mut alarms, Some(&Timespec { tv_sec: 0, tv_nsec: TICK_NS as _ }));
        self.drain();

        let now_ns = monotonic_ns();
        match self.phase {
            Phase::Waiting { until_ns } if now_ns >= until_ns => {
                self.read_counters(None);
                self.sampler.iter_mut().for_each(|sampler| sampler.set_sampling(true));
                self.open(now_ns);
            }
            Phase::Recording { until_ns } if now_ns >= until_ns => {
                self.close(until_ns);
                self.coverage = None;
            }
            Phase::Recording { .. } if now_ns >= self.next_reading_ns => self.take_reading(now_ns),
            _ => {}
        }
    }

    fn take_reading(&mut self, now_ns: u64) {
        let started_ns = own_cpu_ns();
        if let Some(counts) = self.read_counters(Some(now_ns)) {
            self.notebook.jot(counts);
        }
        let cost_ns = own_cpu_ns() - started_ns;
        self.notebook.jot(Note::Ticks(self.journal.now()));
        let elapsed_ns = now_ns - self.notebook.window_ns.start;
        let pause_ns = (TICK_NS * 9 / 10).max(elapsed_ns / READINGS_PER_ELAPSED);
        self.next_reading_ns = now_ns + pause_ns.max(cost_ns * PAUSE_PER_READING_COST);
    }

    fn drain(&mut self) {
        self.sampler
            .iter_mut()
            .for_each(|sampler| sampler.drain(&mut |seen| self.notebook.observe(seen)));
    }

    fn open(&mut self, time_ns: u64) {
        let until_ns = self.duration.map_or(u64::MAX, |duration| after(time_ns, duration));
        self.notebook.keep(Note::Opened { time_ns, unix_ns: host::unix_ns() });
        self.notebook.jot(Note::Counts(time_ns, vec![Some(0); self.baselines.len()]));
        (self.notebook.window_ns, self.phase) = (time_ns..until_ns, Phase::Recording { until_ns });
        self.journal.set_paused(false);
    }

    fn close(&mut self, time_ns: u64) {
        self.journal.set_paused(true);
        self.sampler.iter_mut().for_each(|sampler| sampler.set_sampling(false));
        self.read_counters(Some(time_ns)).into_iter().for_each(|counts| self.notebook.keep(counts));
        self.notebook.keep(Note::Closed(time_ns));
        self.phase = Phase::Over;
    }

    /// Gives the counts at `time_ns` or, with `None`, makes the present ones the baseline.
    fn read_counters(&mut self, time_ns: Option<u64>) -> Option<Note> {
        let mut counts = Vec::new();
        for (reading, (baseline, said)) in self.counters.read().iter().zip(&mut self.baselines) {
            let state = Note::Counter {
                name: reading.event.name().into(),
                source: reading.source().to_string(),
                unavailable: reading.count.as_ref().err().map(ToString::to_string),
                estimated: reading.estimated,
            };
            if said.replace(state.clone()).as_ref() != Some(&state) {
                self.notebook.keep(state);
            }
            let count = reading.count.as_ref().ok().copied();
            *baseline = count.filter(|_| time_ns.is_none()).unwrap_or(*baseline);
            counts.push(count.map(|count| count.saturating_sub(*baseline)));
        }
        time_ns.map(|time_ns| Note::Counts(time_ns, counts))
    }

    /// Stops recording.
    pub(crate) fn stop(&mut self, ending: Ending, cpu_time: Option<CpuTime>) {
        let time_ns = monotonic_ns();
        if let Phase::Recording { until_ns } = self.phase {
            self.close(time_ns.min(until_ns));
        }
        self.drain();
        self.notebook.note_truncations();
        self.notebook.keep(Note::Ticks(self.journal.now()));
        self.notebook.keep(Note::Ended(time_ns, ending));
        if let Some(((period_ns, includes_kernel), time)) = self.coverage.zip(cpu_time) {
            let used_ns =
                after(0, time.user + if includes_kernel { time.system } else { Duration::ZERO });
            let percent = (self.notebook.sampled_weight * period_ns * 100)
                .checked_div(used_ns)
                .unwrap_or(100);
            // The kernel measures CPU time exactly, but only estimates how much of it was the user's.
            let least_percent = if includes_kernel { 90 } else { 70 };
            if used_ns > 300 * period_ns && percent < least_percent {
                self.notebook.keep(Note::Warning(format!(
                    "samples cover only {percent}% of the program's CPU time; threads that live for less than \
                     one period get none, and nor, under CPU timers, do static programs or threads that block SIGURG"
                )));
            }
        }
    }

    /// Makes the trace. `outer` is the journal that the process's threads wrote to, if not this one.
    pub(crate) fn assemble(mut self, outer: Option<&Journal>) -> Result<Assembled, Error> {
        let (files, warnings) = self.sampler.map(Sampler::finish).unwrap_or_default();
        warnings.into_iter().for_each(|text| self.notebook.keep(Note::Warning(text)));
        let mut sources = Sources::new(&self.journal);
        (sources.outer, sources.unwritten) = (outer, self.notebook.unwritten);
        sources.symbols = files.into_symbols();
        assemble(sources)
            .map_err(|error| Error::BadJournal(self.journal.folder().into(), error.to_string()))
    }
}
