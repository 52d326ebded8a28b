//! Kernel events of one thread that a single system call reads.
//!
//! A group cannot span kinds of core. On a processor with several, each hardware group is really
//! one for each kind, with the same members, and a read adds them up.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

use crate::guest::{self, Descriptor};
use crate::scale::{Raw, Scaler};
use crate::sys::{self, Scope};
use crate::{PerfEvent, Reading, Unavailable, cores, explain_refusal};

/// A group runs whole or not at all, so a larger one could wait for ever behind the NMI watchdog.
const MOST_HARDWARE: usize = 3;
const MOST_SOFTWARE: usize = 13;
/// The number of events, the time enabled and the time running.
const HEADER: usize = 3;

struct Member {
    slot: usize,
    /// One for each kind of core.
    descriptors: Vec<Descriptor>,
    /// The sum of its parts that have been read so far.
    raw: Raw,
    scaler: Scaler,
}

/// Software events are kept apart from hardware ones, so that they are always exact.
pub(super) struct Group {
    hardware: bool,
    /// The leader is first. Empty once the group has been given up.
    members: Vec<Member>,
    buffer: [u64; HEADER + MOST_SOFTWARE],
}

impl Group {
    /// Starts every kernel event among `readings`, and marks those that cannot be counted.
    pub(super) fn start_all(readings: &mut [Reading], guest: bool) -> Vec<Self> {
        let mut groups = Vec::new();
        for (slot, reading) in readings.iter_mut().enumerate() {
            if let Some(event) = reading.event.perf_event() {
                reading.count = Self::place(&mut groups, slot, event, guest).map(|()| 0);
            }
        }
        for group in &mut groups {
            // The first to be read starts last, so that the others cover all of its time.
            let start = |kind| group.leader(kind).is_some_and(|fd| sys::enable(fd).is_ok());
            if !(0..group.kinds()).rev().all(start) {
                group.give_up(readings);
            }
        }
        groups
    }

    fn place(
        groups: &mut Vec<Self>,
        slot: usize,
        event: PerfEvent,
        guest: bool,
    ) -> Result<(), Unavailable> {
        event.check()?;
        let hardware = event.is_hardware();
        let room = if hardware { MOST_HARDWARE } else { MOST_SOFTWARE };
        let parts = cores::parts(event, None)?;
        let member = |opened: Vec<OwnedFd>| {
            let hold =
                |fd| if guest { Descriptor::guarded(fd) } else { Ok(Descriptor::trusted(fd)) };
            let descriptors = opened.into_iter().map(hold).collect::<Result<_, _>>()?;
            Ok(Member { slot, descriptors, raw: Raw::default(), scaler: Scaler::default() })
        };
        let has_room = |group: &&mut Self| {
            group.hardware == hardware && group.members.len() < room && group.kinds() == parts.len()
        };
        for group in groups.iter_mut().filter(has_room) {
            if let Some(opened) = group.open_beside(&parts) {
                group.members.push(member(opened)?);
                return Ok(());
            }
        }
        let lead = |part: &PerfEvent| sys::open(*part, Scope::Group { leader: None });
        let opened: io::Result<Vec<_>> = parts.iter().map(lead).collect();
        let members = vec![member(opened.map_err(|error| explain_refusal(&error, event))?)?];
        groups.push(Self { hardware, members, buffer: Default::default() });
        Ok(())
    }

    /// Opens an event's parts in this group; `None` if they do not fit there.
    fn open_beside(&self, parts: &[PerfEvent]) -> Option<Vec<OwnedFd>> {
        let open = |(kind, part): (usize, &PerfEvent)| {
            sys::open(*part, Scope::Group { leader: Some(self.leader(kind)?) }).ok()
        };
        parts.iter().enumerate().map(open).collect()
    }

    /// How many kinds of core it counts on.
    fn kinds(&self) -> usize {
        self.members.first().map_or(0, |leader| leader.descriptors.len())
    }

    fn leader(&self, kind: usize) -> Option<BorrowedFd<'_>> {
        self.members.first()?.descriptors.get(kind)?.get()
    }

    #[inline]
    pub(super) fn read(&mut self, counts: &mut [Option<u64>], readings: &mut [Reading]) {
        for kind in 0..self.kinds() {
            let leader = self.members[0].descriptors[kind].get();
            let words = leader.and_then(|leader| sys::read(leader, &mut self.buffer).ok());
            // A shorter answer means that a member's descriptor was closed.
            if words != Some(HEADER + self.members.len()) {
                return self.give_up(readings);
            }
            let [_, enabled_ns, running_ns, ref values @ ..] = self.buffer;
            for (member, &count) in self.members.iter_mut().zip(values) {
                let part = Raw { count, enabled_ns, running_ns };
                member.raw = if kind == 0 { part } else { member.raw.join(part) };
            }
        }
        for member in &mut self.members {
            let total = member.scaler.advance(member.raw);
            if let Some(place) = counts.get_mut(member.slot) {
                *place = total;
            }
        }
    }

    #[cold]
    fn give_up(&mut self, readings: &mut [Reading]) {
        for member in self.members.drain(..) {
            readings[member.slot].count = Err(guest::closed());
        }
    }

    pub(super) fn missed_ns(&self, slot: usize) -> Option<u64> {
        let member = self.members.iter().find(|member| member.slot == slot)?;
        Some(member.scaler.missed_ns())
    }
}
