//! Keeps samples and counts flowing into the journal for as long as a recording lasts.
//!
//! Its owner calls [`Monitor::tick`] in a loop. Each tick waits up to 10 ms, drains the sampler, and
//! moves through three phases:
//!
//! 1. *Waiting*, during `--delay`. The journal is paused, and the counts so far become the baseline.
//! 2. *Recording*. Counters are read at intervals that grow with the time so far.
//! 3. *Over*, after `--duration` or the program's end. The journal is paused again.

use std::{os::fd::BorrowedFd, time::Duration};

use crosscut_assemble::Sources;
use crosscut_counters::ProcessCounters;
use crosscut_journal::{Ending, Journal, Launch, Note, monotonic_ns};
use crosscut_sampler::Sampler;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    time::{ClockId, clock_gettime},
};

use crate::{
    Error,
    assembly::{Assembly, MadeTrace},
    child::CpuTime,
    host,
    note_writer::NoteWriter,
    notices,
    options::Plan,
    sampling::SamplerSetup,
};

const TICK_NS: u64 = 10_000_000;
/// Counters are read at every tick at first, and later at this share of the time so far.
const READINGS_PER_ELAPSED: u64 = 1000;
/// A reading visits every thread, under a lock that the program needs to start or end one. So the
/// pause after a reading is at least this many times its cost.
const PAUSE_PER_READING_COST: u64 = 50;

pub(crate) struct Monitor {
    journal: Journal,
    pub(crate) notes: NoteWriter,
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
        setup: SamplerSetup,
        counters: ProcessCounters,
    ) -> Result<Self, Error> {
        let stream = journal
            .new_stream()
            .map_err(|error| Error::NewJournal(journal.folder().into(), error.to_string()))?;
        let mut notes = NoteWriter::new(stream);
        let mut coverage = None;
        notes.write_essential(Note::Launch(launch.into()));
        notes.write_essential(Note::Ticks(journal.now()));
        if plan.options.interpreter_frames {
            notes.write_essential(Note::InterpreterFramesWanted);
        }
        for note in setup.notes {
            if let Note::Sampling { period_ns, includes_kernel, .. } = note {
                coverage = period_ns
                    .map(|ns| (ns, includes_kernel))
                    .filter(|_| plan.options.delay.is_zero());
            }
            notes.write_essential(note);
        }
        journal.set_paused(true);
        let mut monitor = Self {
            journal: journal.clone(),
            notes,
            sampler: setup.sampler,
            sees_every_process: setup.sees_every_process,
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
        self.wait(alarm);
        self.drain();

        let now_ns = monotonic_ns();
        match self.phase {
            Phase::Waiting { until_ns } if now_ns >= until_ns => {
                self.read_counters(None);
                self.set_sampling(true);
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

    /// Sleeps for a tick at most, and meanwhile takes the samples that cannot wait that long.
    fn wait(&mut self, alarm: BorrowedFd<'_>) {
        let deadline_ns = monotonic_ns() + TICK_NS;
        loop {
            let left_ns = deadline_ns.saturating_sub(monotonic_ns());
            let glance_ns = self.sampler.as_mut().and_then(|sampler| sampler.glance_within_ns());
            let sleep_ns = glance_ns.unwrap_or(left_ns).min(left_ns);
            let alarms = self.sampler.as_ref().and_then(|it| it.alarm()).into_iter().chain([alarm]);
            let mut alarms: Vec<_> =
                alarms.map(|alarm| PollFd::from_borrowed_fd(alarm, PollFlags::IN)).collect();
            let woken = poll(&mut alarms, Some(&Timespec { tv_sec: 0, tv_nsec: sleep_ns as _ }));
            match &mut self.sampler {
                Some(sampler) if woken == Ok(0) && sleep_ns < left_ns => {
                    sampler.glance(&mut |seen| self.notes.observe(seen));
                }
                _ => return,
            }
        }
    }

    fn take_reading(&mut self, now_ns: u64) {
        let started_ns = own_cpu_ns();
        if let Some(counts) = self.read_counters(Some(now_ns)) {
            self.notes.write(counts);
        }
        let cost_ns = own_cpu_ns() - started_ns;
        self.notes.write(Note::Ticks(self.journal.now()));
        let elapsed_ns = now_ns - self.notes.window_ns.start;
        let pause_ns = (TICK_NS * 9 / 10).max(elapsed_ns / READINGS_PER_ELAPSED);
        self.next_reading_ns = now_ns + pause_ns.max(cost_ns * PAUSE_PER_READING_COST);
    }

    fn drain(&mut self) {
        if let Some(sampler) = &mut self.sampler {
            sampler.drain(&mut |seen| self.notes.observe(seen));
            self.notes.write_switches();
        }
    }

    fn set_sampling(&mut self, is_on: bool) {
        if let Some(sampler) = &mut self.sampler {
            sampler.set_sampling(is_on);
        }
    }

    fn open(&mut self, time_ns: u64) {
        let until_ns = self.duration.map_or(u64::MAX, |duration| after(time_ns, duration));
        self.notes.write_essential(Note::Opened { time_ns, unix_ns: host::unix_ns() });
        self.notes.write(Note::Counts(time_ns, vec![Some(0); self.baselines.len()]));
        self.notes.window_ns = time_ns..until_ns;
        self.phase = Phase::Recording { until_ns };
        self.journal.set_paused(false);
    }

    fn close(&mut self, time_ns: u64) {
        self.journal.set_paused(true);
        self.set_sampling(false);
        if let Some(counts) = self.read_counters(Some(time_ns)) {
            self.notes.write_essential(counts);
        }
        self.notes.write_essential(Note::Closed(time_ns));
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
                self.notes.write_essential(state);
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
        self.notes.write_essential(self.notes.truncations());
        self.notes.write_essential(Note::Ticks(self.journal.now()));
        self.notes.write_essential(Note::Ended(time_ns, ending));
        if let Some(((period_ns, includes_kernel), time)) = self.coverage.zip(cpu_time) {
            let used_ns =
                after(0, time.user + if includes_kernel { time.system } else { Duration::ZERO });
            let percent =
                (self.notes.sampled_weight * period_ns * 100).checked_div(used_ns).unwrap_or(100);
            // The kernel measures CPU time exactly, but only estimates how much of it was the user's.
            let least_percent = if includes_kernel { 90 } else { 70 };
            if used_ns > 300 * period_ns && percent < least_percent {
                self.notes.write_essential(notices::low_sample_coverage(percent).into());
            }
        }
    }

    /// The notes that would end the journal, if the recorder were to leave the program now.
    pub(crate) fn notes_for_now(&self) -> Vec<Note> {
        let last = [
            self.notes.truncations(),
            Note::Ticks(self.journal.now()),
            Note::Ended(monotonic_ns(), Ending::Left),
        ];
        self.notes.unwritten.iter().cloned().chain(last).collect()
    }

    /// Makes the trace. `outer` is the journal that the process's threads wrote to, if not this one.
    pub(crate) fn assemble(
        mut self,
        outer: Option<&Journal>,
        assembly: Assembly,
    ) -> Result<MadeTrace, Error> {
        let (files, unsampled) = self.sampler.map(Sampler::finish).unwrap_or_default();
        for notice in unsampled {
            self.notes.write_essential(notice.into());
        }
        let mut sources = Sources::new(&self.journal);
        sources.outer = outer;
        sources.unwritten = self.notes.unwritten;
        sources.symbols = files.into_symbols();
        assembly.run(sources, None)
    }
}
