//! Counters of the calling thread.

mod group;
mod papi_sets;

use crosscut_guest::{on_own_stack, preserving_errno, without_cancellation};

use self::group::Group;
use self::papi_sets::PapiSets;
use crate::explain::too_few_descriptors;
use crate::scale::never_scheduled;
use crate::{Cause, Event, Reading, Unavailable, guest, sys};

/// A guest looks at how many descriptors the program has left once in this many reads.
const READS_PER_LOOK: u32 = 64;

/// Running counters of the thread that opened them. Dropping them releases their descriptors.
///
/// No method panics or prints. In a forked child they count the child's thread, from zero.
pub struct ThreadCounters {
    /// Holds each event's failure, if it has one for good; the counts here are not kept up.
    readings: Vec<Reading>,
    groups: Vec<Group>,
    papi: PapiSets,
    guest: bool,
    forks: u32,
    reads: u32,
}

impl ThreadCounters {
    /// Starts counting each of `events` that can be counted.
    pub fn open(events: &[Event]) -> Self {
        Self::start(events.iter(), false)
    }

    /// As [`open`](Self::open), for code that was loaded into someone else's program.
    ///
    /// Descriptors move to high numbers and are checked before each use, which costs a system
    /// call. They are given up when the program runs low on descriptors. PAPI is a private copy,
    /// given up if the program has its own. `errno` is preserved.
    pub fn open_as_guest(events: &[Event]) -> Self {
        without_cancellation(|| Self::start(events.iter(), true))
    }

    fn start<'a>(events: impl Iterator<Item = &'a Event>, guest: bool) -> Self {
        sys::watch_forks();
        let mut readings: Vec<_> = events.map(Reading::new).collect();
        let turn = PapiSets::turn(&readings, guest);
        let papi = PapiSets::start(&mut readings, guest);
        let groups = Group::start_all(&mut readings, guest);
        drop(turn);
        Self { readings, groups, papi, guest, forks: sys::forks(), reads: 0 }
    }

    /// Writes each event's count so far into its place in `counts`, without allocating.
    ///
    /// Counts never fall. `None` means not counted, and [`unavailable`](Self::unavailable) says why.
    #[inline]
    pub fn read(&mut self, counts: &mut [Option<u64>]) {
        if self.guest {
            preserving_errno(|| {
                self.give_way_if_needed();
                self.read_into(counts);
            });
        } else {
            self.read_into(counts);
        }
    }

    #[inline]
    fn read_into(&mut self, counts: &mut [Option<u64>]) {
        if self.forks != sys::forks() {
            self.restart();
        }
        counts.fill(None);
        for group in &mut self.groups {
            group.read(counts, &mut self.readings);
        }
        self.papi.read(counts, &mut self.readings);
    }

    #[inline]
    fn give_way_if_needed(&mut self) {
        self.reads = self.reads.wrapping_add(1);
        if self.reads.is_multiple_of(READS_PER_LOOK) && guest::is_program_running_low() {
            on_own_stack(|| self.give_way());
        }
    }

    #[cold]
    fn give_way(&mut self) {
        self.groups.clear();
        self.papi = PapiSets::default();
        for reading in self.readings.iter_mut().filter(|reading| reading.count.is_ok()) {
            reading.count = Err(too_few_descriptors());
        }
    }

    /// The inherited descriptors count the parent's thread.
    #[cold]
    fn restart(&mut self) {
        on_own_stack(|| {
            self.groups.clear();
            *self = Self::start(self.readings.iter().map(|reading| &reading.event), self.guest);
        });
    }

    /// Why the event at `index` is no longer counted, or never was. An event that is only waiting
    /// for its first turn on the hardware has no such reason.
    pub fn unavailable(&self, index: usize) -> Option<&Unavailable> {
        self.readings.get(index)?.count.as_ref().err()
    }

    /// Whether any count of the event at `index` has been an estimate.
    pub fn is_estimated(&self, index: usize) -> bool {
        self.readings.get(index).is_some_and(|reading| reading.estimated)
            || self.missed_ns(index) > 0
    }

    /// Each event's count so far.
    pub fn readings(&mut self) -> Vec<Reading> {
        let mut counts = vec![None; self.readings.len()];
        self.read(&mut counts);
        let reading = |(index, count)| self.reading(index, count, self.is_estimated(index));
        counts.into_iter().enumerate().map(reading).collect()
    }

    /// Runs `region`, and gives its result with each event's count inside it.
    pub fn measure<T>(&mut self, region: impl FnOnce() -> T) -> (T, Vec<Reading>) {
        let slots = 0..self.readings.len();
        let (mut before, mut after) = (vec![None; slots.len()], vec![None; slots.len()]);
        let mut missed = Vec::with_capacity(slots.len());
        self.read(&mut before);
        missed.extend(slots.clone().map(|index| self.missed_ns(index)));
        let forks = self.forks;
        let result = std::hint::black_box(region());
        self.read(&mut after);

        let reading = |index: usize| {
            let estimated = self.readings[index].estimated || self.missed_ns(index) > missed[index];
            let count =
                after[index].zip(before[index]).and_then(|(end, start)| end.checked_sub(start));
            let mut reading = self.reading(index, count, estimated);
            if self.forks != forks {
                let message = "the region began in the parent process; measure after the fork";
                reading.count = Err(Unavailable::new(Cause::GivenUp, message));
            }
            reading
        };
        (result, slots.map(reading).collect())
    }

    fn reading(&self, index: usize, count: Option<u64>, estimated: bool) -> Reading {
        let known = &self.readings[index];
        let count = known.count.clone().and_then(|_| count.ok_or_else(never_scheduled));
        Reading { event: known.event.clone(), count, estimated }
    }

    fn missed_ns(&self, index: usize) -> u64 {
        self.groups.iter().find_map(|group| group.missed_ns(index)).unwrap_or(0)
    }
}

impl Drop for ThreadCounters {
    fn drop(&mut self) {
        without_cancellation(|| {
            self.groups.clear();
            self.papi = PapiSets::default();
        });
    }
}
