//! Holds samples between the kernel's rings and the unwinder.
//!
//! A sample takes its largest size in a ring, so a ring fills in well under a tenth of a second.
//! Copying from the files of a program that loads hundreds of libraries takes longer than that.
//! So the rings are emptied between such steps, into memory where a sample takes only its own size.

use std::collections::VecDeque;

use crosscut_journal::monotonic_ns;
use crosscut_unwind::Registers;
use perf_event::data::{self, Record};

use crate::tree::ThreadAt;

/// Past this, samples stay in the rings, and the kernel counts those that it cannot add.
const MOST_BYTES: usize = 64 << 20;
/// How long the rings are left alone while there is other work.
const LONGEST_NEGLECT_NS: u64 = 2_000_000;

/// A sample that has not been unwound yet.
pub(crate) struct RawSample {
    pub(crate) thread: ThreadAt,
    pub(crate) weight: u32,
    pub(crate) registers: Option<Registers>,
    pub(crate) stack: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Waiting {
    /// For each ring, oldest first.
    samples: Vec<VecDeque<RawSample>>,
    bytes: usize,
    /// When the rings were last read, and whether that may have left samples in them.
    collected_ns: u64,
    was_full: bool,
    /// The CPU time that one unit of weight stands for, if samples are taken on a clock.
    pub(crate) period_ns: Option<u64>,
    pub(crate) lost: u64,
    pub(crate) was_throttled: bool,
}

impl Waiting {
    /// Empties the rings, as far as there is room.
    pub(crate) fn collect(&mut self, rings: &mut [perf_event::Sampler]) {
        self.samples.resize_with(rings.len(), VecDeque::new);
        for (ring, samples) in rings.iter_mut().zip(&mut self.samples) {
            // However full this is, each ring's oldest sample is at hand.
            while (self.bytes < MOST_BYTES || samples.is_empty())
                && let Some(record) = ring.next_record()
            {
                match record.parse_record() {
                    Ok(Record::Sample(sample)) => match RawSample::of(&sample, self.period_ns) {
                        Some(sample) => {
                            self.bytes += sample.bytes();
                            samples.push_back(sample);
                        }
                        None => self.lost += 1,
                    },
                    Ok(Record::Lost(lost)) => self.lost += lost.lost,
                    Ok(Record::Throttle(_)) => self.was_throttled = true,
                    Ok(_) => {}
                    Err(_) => self.lost += 1,
                }
            }
        }
        self.was_full = self.bytes >= MOST_BYTES;
        self.collected_ns = monotonic_ns();
    }

    /// Call this after each step that can be slow.
    pub(crate) fn collect_if_due(&mut self, rings: &mut [perf_event::Sampler]) {
        if monotonic_ns() >= self.collected_ns + LONGEST_NEGLECT_NS {
            self.collect(rings);
        }
    }

    /// The oldest sample of the ring at `index`, if it was taken by `until_ns`.
    pub(crate) fn next(
        &mut self,
        rings: &mut [perf_event::Sampler],
        index: usize,
        until_ns: u64,
    ) -> Option<RawSample> {
        self.collect_if_due(rings);
        if self.was_full && self.samples[index].is_empty() {
            self.collect(rings);
        }
        let samples = &mut self.samples[index];
        if samples.front()?.thread.time_ns > until_ns {
            return None;
        }
        samples.pop_front().inspect(|sample| self.bytes -= sample.bytes())
    }
}

impl RawSample {
    fn of(sample: &data::Sample<'_>, period_ns: Option<u64>) -> Option<Self> {
        let weight = sample.period()? / period_ns.unwrap_or(1);
        let registers = sample.regs_user();
        Some(Self {
            thread: ThreadAt { time_ns: sample.time()?, pid: sample.pid()?, tid: sample.tid()? },
            weight: weight.try_into().unwrap_or(u32::MAX),
            registers: registers.and_then(|registers| Registers::from_perf(&registers.regs)),
            stack: sample.stack_user().unwrap_or_default().to_vec(),
        })
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.stack.len()
    }
}
