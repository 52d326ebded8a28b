//! Learns when a trace's events fall, so as to cut it into slices that each fit in memory.

use crosscut_trace::{Call, Class, Command, Id, Launch, Outcome, Site, ThreadState, Trace};

/// One node's time in this many is kept. It is odd, so that launches and runs are both met.
const STRIDE: u64 = 1023;
/// A slice has about this many times that many nodes, which take some 10 MB.
const STRIDES_PER_SLICE: usize = 64;
/// What a slice starts from takes 30 KB, and is kept. So a very long trace has longer slices.
const MOST_SLICES: usize = 1000;

#[derive(Default)]
pub(crate) struct Density {
    until_next: u64,
    times_ns: Vec<u64>,
    /// For each site, when its last launch began, if it made any.
    last_launches: Vec<Option<u64>>,
}

impl Density {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self { last_launches: vec![None; trace.sites.len()], ..Self::default() }
    }

    #[inline]
    pub(crate) fn add_command(&mut self, command: &Command) {
        if let Outcome::Timed(stages) = command.outcome {
            self.add(command.enqueue_ns);
            self.add(stages.start_ns);
        }
        if command.launch != Launch::Unknown {
            self.last_launches[command.site.index()] = Some(command.enqueue_ns);
        }
    }

    pub(crate) fn add_call(&mut self, trace: &Trace, call: &Call) {
        if trace.operations[trace.sites[call.site].operation].class == Class::Wait {
            self.add(call.end_ns);
        }
    }

    pub(crate) fn add_state(&mut self, state: &ThreadState) {
        if state.woken_by.is_some() {
            self.add(state.end_ns);
        }
    }

    #[inline]
    fn add(&mut self, time_ns: u64) {
        if self.until_next == 0 {
            self.times_ns.push(time_ns);
            self.until_next = STRIDE;
        }
        self.until_next -= 1;
    }

    /// Each site that launched anything, with when it last did.
    pub(super) fn last_launches(&self) -> impl Iterator<Item = (Id<Site>, u64)> {
        let sites = self.last_launches.iter().enumerate();
        sites.filter_map(|(site, time_ns)| Some((Id::at(site), (*time_ns)?)))
    }

    /// The times at which one slice ends and the next begins, in order.
    pub(super) fn boundaries(mut self) -> Vec<u64> {
        self.times_ns.sort_unstable();
        let strides = STRIDES_PER_SLICE.max(self.times_ns.len() / MOST_SLICES);
        let mut boundaries: Vec<_> = self.times_ns.into_iter().step_by(strides).skip(1).collect();
        boundaries.dedup();
        boundaries
    }
}
