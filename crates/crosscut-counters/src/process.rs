//! Counters of a whole process tree.

mod papi_thread;

use std::os::fd::{AsFd, OwnedFd};
use std::{fs, io};

use self::papi_thread::PapiThread;
use crate::scale::{Raw, Scaler, never_scheduled};
use crate::sys::{self, Scope};
use crate::{Event, PerfEvent, Reading, Unavailable, cores, explain_refusal};

/// How often to attach afresh when a thread appears in the middle of attaching.
const ATTEMPTS: usize = 10;

/// Running counters of a process, its threads, and every thread and process that they start.
///
/// They can be read at any time, from any thread, and keep their totals after the process exits.
pub struct ProcessCounters {
    readings: Vec<Reading>,
    kernel: Vec<KernelCounter>,
    papi: Option<PapiThread>,
}

impl ProcessCounters {
    /// Counts the child `pid`, which has forked and is waiting to `exec`, from that `exec` on.
    ///
    /// PAPI cannot wait for an `exec`, so its events include the child's last steps before it.
    pub fn at_exec(pid: u32, events: &[Event]) -> Self {
        Self::start(&[pid], events, true)
    }

    /// Counts the running process `pid` from now on. Children that it already has are left out.
    ///
    /// If it starts threads so fast that some may have been missed, the counts are estimates.
    pub fn attach(pid: u32, events: &[Event]) -> Self {
        Self::attach_all(&[pid], events)
    }

    /// As [`attach`](Self::attach), with one total for several running processes.
    pub fn attach_all(pids: &[u32], events: &[Event]) -> Self {
        let all_threads = || pids.iter().flat_map(|&pid| threads(pid));
        let mut attempt = 1;
        loop {
            let before: Vec<_> = all_threads().collect();
            let mut counters = Self::start(&before, events, false);
            // There is no telling whether a new thread inherited the counters or came too early.
            let known = |tid| {
                before.contains(&tid) || counters.papi.as_ref().is_some_and(|it| it.tid == tid)
            };
            let settled = all_threads().all(known);
            if settled || attempt == ATTEMPTS {
                counters.readings.iter_mut().for_each(|reading| reading.estimated |= !settled);
                return counters;
            }
            attempt += 1;
        }
    }

    /// Counts the calling process from now on.
    pub fn this_process(events: &[Event]) -> Self {
        Self::attach(std::process::id(), events)
    }

    fn start(tids: &[u32], events: &[Event], at_exec: bool) -> Self {
        let mut readings: Vec<_> = events.iter().map(Reading::new).collect();
        let papi = PapiThread::start(tids, &mut readings);
        let mut kernel = Vec::new();
        for (slot, reading) in readings.iter_mut().enumerate() {
            let Some(event) = reading.event.perf_event() else { continue };
            match KernelCounter::open(slot, event, tids, at_exec) {
                Ok(counter) => kernel.push(counter),
                Err(why) => reading.count = Err(why),
            }
        }
        Self { readings, kernel, papi }
    }

    /// Each event's total so far, in the order given, with threads and children that still run.
    pub fn read(&mut self) -> &[Reading] {
        for counter in &mut self.kernel {
            let reading = &mut self.readings[counter.slot];
            reading.count = counter.read();
            reading.estimated |= counter.scaler.missed_ns() > 0;
        }
        if let Some(papi) = &self.papi {
            papi.read(&mut self.readings);
        }
        &self.readings
    }
}

/// One event, opened on each thread that existed at the start.
struct KernelCounter {
    slot: usize,
    event: PerfEvent,
    /// For each thread, one for each kind of core, in the order in which they are read.
    descriptors: Vec<Vec<OwnedFd>>,
    scaler: Scaler,
}

impl KernelCounter {
    fn open(
        slot: usize,
        event: PerfEvent,
        tids: &[u32],
        at_exec: bool,
    ) -> Result<Self, Unavailable> {
        event.check()?;
        let parts = cores::parts(event, tids.first().copied())?;
        let mut descriptors = Vec::new();
        for &tid in tids {
            let open = |part: &PerfEvent| sys::open(*part, Scope::Tree { tid, at_exec });
            match parts.iter().map(open).collect::<io::Result<Vec<_>>>() {
                // The last to start is read first, so that the others cover all of its time.
                Ok(opened) => descriptors.push(opened.into_iter().rev().collect()),
                Err(error) if error.raw_os_error() == Some(libc::ESRCH) => {}
                Err(error) => {
                    // The explanation reads files, and the error may be a lack of descriptors.
                    drop(descriptors);
                    return Err(explain_refusal(&error, event));
                }
            }
        }
        if descriptors.is_empty() {
            return Err(explain_refusal(&io::Error::from_raw_os_error(libc::ESRCH), event));
        }
        Ok(Self { slot, event, descriptors, scaler: Scaler::default() })
    }

    fn read(&mut self) -> Result<u64, Unavailable> {
        let mut sum = Raw::default();
        for parts in &self.descriptors {
            let mut thread: Option<Raw> = None;
            for fd in parts {
                let part = self.read_part(fd)?;
                thread = Some(thread.map_or(part, |earlier| earlier.join(part)));
            }
            let thread = thread.unwrap_or_default();
            sum.count += thread.count;
            sum.enabled_ns += thread.enabled_ns;
            sum.running_ns += thread.running_ns;
        }
        self.scaler.advance(sum).ok_or_else(never_scheduled)
    }

    fn read_part(&self, fd: &OwnedFd) -> Result<Raw, Unavailable> {
        let mut words = [0; 3];
        sys::read(fd.as_fd(), &mut words).map_err(|error| explain_refusal(&error, self.event))?;
        let [count, enabled_ns, running_ns] = words;
        // Software events never take turns, though their two times can be read a moment apart.
        let running_ns = if self.event.is_hardware() { running_ns } else { enabled_ns };
        Ok(Raw { count, enabled_ns, running_ns })
    }
}

/// The threads of `pid`, or just `pid` if they cannot be listed, so that opening says why.
fn threads(pid: u32) -> Vec<u32> {
    let Ok(tasks) = fs::read_dir(format!("/proc/{pid}/task")) else { return vec![pid] };
    tasks.flatten().filter_map(|task| task.file_name().to_str()?.parse().ok()).collect()
}
