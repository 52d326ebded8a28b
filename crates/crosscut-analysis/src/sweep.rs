//! Cuts a window into pieces, in each of which a device and its host do one thing.
//!
//! The sets of intervals are *layers*, in order of precedence. At each moment the first layer that
//! holds it gives the state, which lasts until that layer's interval ends or an earlier layer's
//! begins. Subtracting one set from another would give the same, but needs a copy of millions of
//! intervals at each step.

use super::{cause::Cause, host::Host};
use crate::intervals::{Cursor, Interval, Intervals, Iter};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    /// The device is running a command.
    Busy,
    /// It is idle, for a cause that is known to the nanosecond.
    Idle(Cause),
    /// It is idle, and the host is outside the device API.
    Stalled,
}

pub(super) struct Sweep<'a> {
    window: Iter<'a>,
    /// What is left of the window's present interval.
    now_ns: u64,
    end_ns: u64,
    layers: [(State, Cursor<Iter<'a>>); 7],
}

impl<'a> Sweep<'a> {
    pub(super) fn new(window: &'a Intervals, busy: &'a Intervals, host: &'a Host) -> Self {
        let layers = [
            (State::Busy, busy.cursor()),
            (State::Idle(Cause::OtherWork), host.other_work.cursor()),
            (State::Idle(Cause::NoProcess), host.absent.cursor()),
            (State::Idle(Cause::Build), host.calls.builds.cursor()),
            (State::Idle(Cause::Wait), host.calls.waits.cursor()),
            (State::Idle(Cause::Enqueue), host.calls.enqueues.cursor()),
            (State::Idle(Cause::Driver), host.calls.others.cursor()),
        ];
        Self { window: window.iter(), now_ns: 0, end_ns: 0, layers }
    }

    /// Only the pieces in which the device is stalled.
    pub(super) fn stalls(self) -> impl Iterator<Item = Interval> {
        self.filter(|&(state, _)| state == State::Stalled).map(|(_, piece)| piece)
    }
}

impl Iterator for Sweep<'_> {
    type Item = (State, Interval);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.now_ns >= self.end_ns {
            let (start_ns, end_ns) = self.window.next()?;
            self.now_ns = start_ns;
            self.end_ns = end_ns;
        }
        let from_ns = self.now_ns;
        let mut until_ns = self.end_ns;
        let mut state = State::Stalled;
        for (layer_state, cursor) in &mut self.layers {
            let Some((start_ns, end_ns)) = cursor.seek(from_ns) else { continue };
            if start_ns <= from_ns {
                until_ns = until_ns.min(end_ns);
                state = *layer_state;
                break;
            }
            until_ns = until_ns.min(start_ns);
        }
        self.now_ns = until_ns;
        Some((state, (from_ns, until_ns)))
    }
}
