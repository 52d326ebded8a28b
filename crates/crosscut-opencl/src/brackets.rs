//! Collects the evidence for a clock fit.

use std::collections::BTreeMap;

use crate::{ClockFit, DeviceNanos, HostNanos};

/// Only the tightest few brackets of each 2^24 ns (17 ms) are kept.
const WINDOW_BITS: u32 = 24;
const KEPT_PER_WINDOW: usize = 4;
/// A bracket is judged by this many neighbours on each side.
const NEIGHBOURS: usize = 4;
/// The most that an `f64` holds exactly: 104 days.
const WIDEST_NS: u64 = 1 << 53;

/// A reading of the device's clock that was taken between two readings of the host's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bracket {
    pub(crate) before: u64,
    pub(crate) device: u64,
    pub(crate) after: u64,
}

impl Bracket {
    /// Whether both could come from one clock, with room for far worse drift than any seen.
    fn agrees_with(&self, other: &Self, resolution_ns: u64) -> bool {
        let on_device = i128::from(other.device) - i128::from(self.device);
        let least = i128::from(other.before) - i128::from(self.after);
        let most = i128::from(other.after) - i128::from(self.before);
        let slack = 1_000_000 + i128::from(resolution_ns) + most.abs() / 100;
        (least - slack..=most + slack).contains(&on_device)
    }
}

/// Readings of one device's clock, from which a [`ClockFit`] is made.
///
/// It takes them in any order, and keeps about 6 KB for each second that they cover.
#[derive(Clone, Debug)]
pub struct Brackets {
    windows: BTreeMap<u64, Vec<Bracket>>,
    resolution_ns: u64,
}

/// Why a device's times cannot be put on the host's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoClock {
    /// There was no bracket.
    #[error("its driver gave no QUEUED time")]
    NoReadings,
    /// Every reading was the same.
    #[error("its driver gives the same times for every command")]
    Stopped,
    /// Most readings contradict each other.
    #[error("its clock does not keep pace with the host's")]
    Erratic,
}

impl Brackets {
    /// For a clock that advances in steps of `CL_DEVICE_PROFILING_TIMER_RESOLUTION`.
    pub fn new(resolution_ns: u64) -> Self {
        Self { windows: BTreeMap::new(), resolution_ns }
    }

    /// Notes that the device's clock read `device` at some moment from `before` to `after`.
    ///
    /// A reading of 0 is ignored, because drivers give that for a time that they did not take.
    pub fn push(&mut self, before: HostNanos, device: DeviceNanos, after: HostNanos) {
        if device.0 == 0 || after.0.checked_sub(before.0).is_none_or(|width| width > WIDEST_NS) {
            return;
        }
        let bracket = Bracket { before: before.0, device: device.0, after: after.0 };
        let width = |bracket: &Bracket| bracket.after - bracket.before;
        let kept = self.windows.entry(before.0 >> WINDOW_BITS).or_default();
        let place = kept.partition_point(|other| width(other) <= width(&bracket));
        if place < KEPT_PER_WINDOW {
            kept.truncate(KEPT_PER_WINDOW - 1);
            kept.insert(place, bracket);
        }
    }

    /// Fits offset and drift, leaving out stray readings.
    pub fn fit(&self) -> Result<ClockFit, NoClock> {
        let mut all: Vec<Bracket> = self.windows.values().flatten().copied().collect();
        all.sort_by_key(|bracket| bracket.before);
        let (first, last) = all.first().zip(all.last()).ok_or(NoClock::NoReadings)?;
        let should_have_moved = last.before.saturating_sub(first.after) > self.resolution_ns;
        if should_have_moved && all.iter().all(|bracket| bracket.device == first.device) {
            return Err(NoClock::Stopped);
        }
        let has_support = |&(at, bracket): &(usize, &Bracket)| {
            let around = &all[at.saturating_sub(NEIGHBOURS)..all.len().min(at + NEIGHBOURS + 1)];
            let agreeing = around.iter().filter(|o| bracket.agrees_with(o, self.resolution_ns));
            2 * agreeing.count() > around.len()
        };
        let sound: Vec<Bracket> =
            all.iter().enumerate().filter(has_support).map(|b| *b.1).collect();
        if 2 * sound.len() <= all.len() {
            return Err(NoClock::Erratic);
        }
        Ok(ClockFit::through(&sound, self.resolution_ns))
    }
}
