//! What the journal holds of one process's CUDA. Times are on the host's clock.

use std::collections::BTreeMap;

use crosscut_journal::{
    Device,
    cuda::{Activity, Cuda, StreamCall},
};
use crosscut_trace::{Id, Thread};
use itertools::Itertools;

use crate::notices::WhyUntimed;

#[derive(Default)]
pub(crate) struct ProcessCuda {
    pub(super) calls: Vec<CudaCall>,
    pub(super) commands: Vec<Delivered<Activity>>,
    pub(super) loads: Vec<Delivered<Loading>>,
    /// By ordinal.
    pub(super) devices: BTreeMap<u32, Device>,
    pub(super) dropped: u64,
    /// When recording began. It does so again after each `exec`.
    beginnings_ns: Vec<u64>,
    /// When CUPTI had delivered everything, as the process exited.
    finishes_ns: Vec<u64>,
    /// The thread that began the recording, which stands for the process.
    pub(super) first_thread: Option<Id<Thread>>,
}

/// A call that does something to a stream.
#[derive(Clone, Copy)]
pub(super) struct CudaCall {
    pub(super) thread: Id<Thread>,
    /// The journal's stream that has its row, and that row's index.
    pub(super) written_in: u32,
    pub(super) row: usize,
    pub(super) start_ns: u64,
    pub(super) effect: StreamCall,
}

/// A record of CUPTI's.
#[derive(Clone, Copy)]
pub(super) struct Delivered<T> {
    pub(super) record: T,
    pub(super) arrival_ns: u64,
    /// The index of its launch among the process's calls, once that has been found.
    pub(super) launch: Option<usize>,
}

/// Code that the driver loaded on demand.
#[derive(Clone, Copy)]
pub(super) struct Loading {
    pub(super) correlation: u32,
    pub(super) start_ns: u64,
    pub(super) end_ns: u64,
}

impl ProcessCuda {
    /// Adds any fact but a call's. `None` if it is not known.
    pub(crate) fn add(&mut self, fact: Cuda, thread: Id<Thread>, time_ns: u64) -> Option<()> {
        self.first_thread.get_or_insert(thread);
        match fact {
            Cuda::Began => {
                self.first_thread = Some(thread);
                self.beginnings_ns.push(time_ns);
            }
            Cuda::Refused => {}
            Cuda::Finished => self.finishes_ns.push(time_ns),
            Cuda::Dropped(count) => self.dropped = self.dropped.saturating_add(count),
            Cuda::Device(ordinal, device) => _ = self.devices.insert(ordinal, device),
            Cuda::Activities(activities) => {
                let delivered = |record| Delivered { record, arrival_ns: time_ns, launch: None };
                self.commands.extend(activities.into_iter().map(delivered));
            }
            Cuda::Loading { correlation, start_ns, end_ns } => {
                let record = Loading { correlation, start_ns, end_ns };
                self.loads.push(Delivered { record, arrival_ns: time_ns, launch: None });
            }
            _ => return None,
        }
        Some(())
    }

    /// Adds the call whose row has the index `row` in the journal's stream `written_in`.
    pub(crate) fn add_call(
        &mut self,
        effect: StreamCall,
        thread: Id<Thread>,
        (written_in, row): (u32, usize),
        start_ns: u64,
    ) {
        self.calls.push(CudaCall { thread, written_in, row, start_ns, effect });
    }

    /// The ordinals of the devices that ran a command.
    pub(super) fn used_ordinals(&self) -> impl Iterator<Item = u32> {
        self.commands.iter().map(|command| command.record.device).dedup().unique()
    }

    pub(super) fn has_begun(&self) -> bool {
        !self.beginnings_ns.is_empty()
    }

    /// When the recording began that was under way at `time_ns`.
    pub(super) fn beginning_before(&self, time_ns: u64) -> Option<u64> {
        self.beginnings_ns.iter().copied().filter(|&ns| ns <= time_ns).max()
    }

    /// Why a launch at `launch_ns` has no record.
    pub(super) fn why_undelivered(&self, launch_ns: u64) -> WhyUntimed {
        let beginning_ns = self.beginning_before(launch_ns);
        let is_its_finish =
            |&ns: &u64| ns >= launch_ns && self.beginning_before(ns) == beginning_ns;
        if !self.finishes_ns.iter().any(is_its_finish) {
            WhyUntimed::CutShort
        } else if self.dropped > 0 {
            WhyUntimed::Dropped
        } else {
            WhyUntimed::NoRecord
        }
    }
}
