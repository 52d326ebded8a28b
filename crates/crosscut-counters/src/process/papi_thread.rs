//! A thread that owns a process tree's PAPI sets, which cannot move between threads.

use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use crate::guest::Claim;
use crate::papi::{self, Set, Subject};
use crate::{Cause, Reading, Unavailable, sys};

pub(super) struct PapiThread {
    pub tid: u32,
    slots: Vec<usize>,
    /// Each message asks for a read. Hanging up ends the thread.
    requests: Option<Sender<()>>,
    answers: Receiver<Vec<Reading>>,
    thread: Option<JoinHandle<()>>,
}

impl PapiThread {
    /// Starts the events among `readings` that need PAPI, if there are any.
    pub(super) fn start(tids: &[u32], readings: &mut [Reading]) -> Option<Self> {
        let slots = papi::slots(readings);
        if slots.is_empty() {
            return None;
        }
        let ((requests, requested), (answer, answers), (tell_tid, told_tid)) =
            (channel(), channel(), channel());
        let (tids, mut own) = (tids.to_vec(), readings.to_vec());
        let thread = std::thread::Builder::new().name("crosscut-papi".into()).spawn(move || {
            let mut sets = attach(&tids, &mut own);
            let _ = tell_tid.send(rustix::thread::gettid().as_raw_nonzero().get().cast_unsigned());
            for () in requested {
                sum(&mut sets, &mut own);
                let _ = answer.send(own.clone());
            }
        });
        let (requests, thread, tid) = (Some(requests), thread.ok(), told_tid.recv().unwrap_or(0));
        Some(Self { tid, slots, requests, answers, thread })
    }

    pub(super) fn read(&self, readings: &mut [Reading]) {
        let asked = self.requests.as_ref().and_then(|requests| requests.send(()).ok());
        let Some(answer) = asked.and_then(|()| self.answers.recv().ok()) else {
            let message = "cannot start a thread for PAPI; raise the limit with \"ulimit -u\"";
            return papi::fail(readings, &self.slots, &Unavailable::new(Cause::Other, message));
        };
        for &slot in &self.slots {
            readings[slot].count = answer[slot].count.clone();
            readings[slot].estimated |= answer[slot].estimated;
        }
    }
}

impl Drop for PapiThread {
    /// Waits for the sets to stop, because a thread can be counted by only one at a time.
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn attach(tids: &[u32], readings: &mut [Reading]) -> Vec<Set> {
    let papi = match papi::shared() {
        Ok(papi) => papi,
        Err(error) => {
            papi::fail(readings, &papi::slots(readings), &papi::explain(&error));
            return Vec::new();
        }
    };
    let (mut sets, before) = (Vec::new(), Claim::all());
    for (place, &tid) in tids.iter().enumerate() {
        let mut outcome = readings.to_vec();
        sets.extend(papi::start(papi, &mut outcome, Subject::Tree(tid)));
        // A thread that has just ended is no reason to give up on the others.
        let others = !sets.is_empty() || place + 1 < tids.len();
        if !others || Path::new(&format!("/proc/{tid}")).exists() {
            readings.clone_from_slice(&outcome);
        }
    }
    let opened = Claim::all().into_iter().filter(|claim| !before.contains(claim));
    opened.for_each(|claim| sys::close_on_exec(claim.fd));
    sets
}

fn sum(sets: &mut [Set], readings: &mut [Reading]) {
    for slot in papi::slots(readings) {
        readings[slot].count = Ok(0);
    }
    for set in sets {
        let added = set.read().map(|counts| {
            for (slot, count) in counts {
                let total = &mut readings[slot].count;
                *total = total.clone().and_then(|total| Ok(total + count?));
            }
        });
        if let Err(why) = added {
            papi::fail(readings, &set.slots, &why);
        }
    }
}
