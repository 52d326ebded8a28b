//! The part of a recording that a report covers.

use crosscut_trace::{Device, Id, Process, Thread, Trace};

use crate::intervals::{Interval, Intervals, ThreadTimes};

/// The part of the recording that a narrowed trace covers.
#[derive(Clone, Debug)]
pub struct Window {
    pub(crate) times: Intervals,
    /// How it was narrowed, in words; `None` if it was not.
    pub(crate) description: Option<String>,
    /// For each process, whether it was kept; `None` if all were.
    pub(crate) processes: Option<Vec<bool>>,
    /// For each thread, whether it was kept; `None` if all of those processes' were.
    pub(crate) threads: Option<Vec<bool>>,
    /// Commands that began before the range, and keep their device busy in it.
    pub(crate) already_running: Vec<(Id<Device>, Interval)>,
    /// For each device, when it ran commands of other spans, processes or threads; empty if there are none.
    pub(crate) other_work: Vec<Intervals>,
    /// When the span that it was narrowed to was open on each thread.
    pub(crate) span_times: Option<ThreadTimes>,
}

impl Window {
    /// All of `trace`.
    pub fn whole(trace: &Trace) -> Self {
        Self {
            times: Intervals::between(0, trace.run.duration_ns),
            description: None,
            processes: None,
            threads: None,
            already_running: Vec::new(),
            other_work: Vec::new(),
            span_times: None,
        }
    }

    pub(crate) fn shows(&self, process: Id<Process>) -> bool {
        self.processes.as_ref().is_none_or(|kept| kept[process.index()])
    }

    pub(crate) fn shows_thread(&self, trace: &Trace, thread: Id<Thread>) -> bool {
        self.shows(trace.threads[thread].process)
            && self.threads.as_ref().is_none_or(|kept| kept[thread.index()])
    }

    /// Of `rows`, which has one for each device, keeps those that are shown. A device that only other
    /// processes use is not idle, but not theirs.
    pub(crate) fn retain_shown_devices<T>(&self, trace: &Trace, rows: &mut Vec<T>) {
        let mut shown = vec![self.processes.is_none(); trace.devices.len()];
        for queue in trace.queues.rows().iter().filter(|queue| self.shows(queue.process)) {
            shown[queue.device.index()] = true;
        }
        let mut shown = shown.into_iter();
        rows.retain(|_| shown.next() == Some(true));
    }

    /// Keeps the threads that are marked, and their processes.
    pub(crate) fn keep_threads(&mut self, trace: &Trace, kept: Vec<bool>) {
        let mut processes = vec![false; trace.processes.len()];
        for (thread, &is_kept) in trace.threads.rows().iter().zip(&kept) {
            processes[thread.process.index()] |= is_kept;
        }
        self.processes = Some(processes);
        self.threads = Some(kept);
    }

    /// The whole trace clips nothing, since a clock's error can put a command just past its end.
    pub(crate) fn clip(&self, times: Intervals) -> Intervals {
        if self.description.is_some() { times.within(&self.times) } else { times }
    }
}
