//! Kernel events of one thread that a single system call reads.

use crate::guest::{self, Descriptor};
use crate::scale::{Raw, Scaler};
use crate::sys::{self, Scope};
use crate::{PerfEvent, Reading, Unavailable, explain_refusal};

/// A group runs whole or not at all, so a larger one could wait for ever behind the NMI watchdog.
const MOST_HARDWARE: usize = 3;
const MOST_SOFTWARE: usize = 13;
/// The number of events, the time enabled and the time running.
const HEADER: usize = 3;

struct Member {
    slot: usize,
    descriptor: Descriptor,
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
            if group.leader().is_none_or(|leader| sys::enable(leader).is_err()) {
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
        let member = |fd| {
            let descriptor = if guest { Descriptor::guarded(fd)? } else { Descriptor::trusted(fd) };
            Ok(Member { slot, descriptor, scaler: Scaler::default() })
        };
        for group in
            groups.iter_mut().filter(|it| it.hardware == hardware && it.members.len() < room)
        {
            if let Some(leader) = group.leader()
                && let Ok(fd) = sys::open(event, Scope::Group { leader: Some(leader) })
            {
                group.members.push(member(fd)?);
                return Ok(());
            }
        }
        let fd = sys::open(event, Scope::Group { leader: None });
        let members = vec![member(fd.map_err(|error| explain_refusal(&error, event))?)?];
        groups.push(Self { hardware, members, buffer: Default::default() });
        Ok(())
    }

    fn leader(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        self.members.first()?.descriptor.get()
    }

    #[inline]
    pub(super) fn read(&mut self, counts: &mut [Option<u64>], readings: &mut [Reading]) {
        let leader = self.members.first().and_then(|leader| leader.descriptor.get());
        let words = leader.and_then(|leader| sys::read(leader, &mut self.buffer).ok());
        // A shorter answer means that a member's descriptor was closed.
        if words != Some(HEADER + self.members.len()) {
            return self.give_up(readings);
        }
        let [_, enabled_ns, running_ns, values @ ..] = &self.buffer;
        for (member, count) in self.members.iter_mut().zip(values) {
            let raw = Raw { count: *count, enabled_ns: *enabled_ns, running_ns: *running_ns };
            let total = member.scaler.advance(raw);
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
