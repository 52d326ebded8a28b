//! Estimating a count from the turns that its event had on the hardware.

use crate::{Cause, Unavailable};

/// What the kernel reports for one event.
#[derive(Clone, Copy, Default)]
pub(crate) struct Raw {
    pub count: u64,
    pub enabled_ns: u64,
    pub running_ns: u64,
}

impl Raw {
    /// One event of one thread or tree, from its parts on each kind of core.
    ///
    /// Each part is enabled all the time, but runs only while its kind of core does. They are
    /// started and read one after another, so the shortest time enabled is the one that all cover.
    pub(crate) fn join(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            enabled_ns: self.enabled_ns.min(other.enabled_ns),
            running_ns: self.running_ns + other.running_ns,
        }
    }
}

/// Scales each interval between reads by itself, so that the total never falls.
#[derive(Default)]
pub(crate) struct Scaler {
    last: Raw,
    total: u64,
}

impl Scaler {
    /// The total so far, or `None` while the event has been waiting for its first turn.
    #[inline]
    pub(crate) fn advance(&mut self, now: Raw) -> Option<u64> {
        // Parts that are read a moment apart can seem to have run for longer than they were enabled.
        let missed_ns = now.enabled_ns.saturating_sub(now.running_ns).max(self.missed_ns());
        let now = Raw { enabled_ns: now.running_ns + missed_ns, ..now };
        let count = now.count.saturating_sub(self.last.count);
        let enabled = now.enabled_ns.saturating_sub(self.last.enabled_ns);
        let running = now.running_ns.saturating_sub(self.last.running_ns);
        let scaled = |count: u64, running: u64| {
            let scaled = (u128::from(count) * u128::from(enabled)).checked_div(running.into())?;
            Some(u64::try_from(scaled).unwrap_or(u64::MAX))
        };
        let more = match running {
            _ if running >= enabled => count,
            // It had no turn in this interval, so its rate so far stands in.
            0 => scaled(now.count, now.running_ns)?,
            _ => scaled(count, running)?,
        };
        self.last = now;
        self.total = self.total.saturating_add(more);
        Some(self.total)
    }

    /// The time so far in which the event was not on the hardware.
    pub(crate) fn missed_ns(&self) -> u64 {
        self.last.enabled_ns.saturating_sub(self.last.running_ns)
    }
}

pub(crate) fn never_scheduled() -> Unavailable {
    let message = "it has had no turn on the hardware; count fewer events, or for longer";
    Unavailable::new(Cause::Busy, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(reads: &[(u64, u64, u64)]) -> (Vec<Option<u64>>, u64) {
        let mut scaler = Scaler::default();
        let raw = |&(count, enabled_ns, running_ns)| Raw { count, enabled_ns, running_ns };
        (reads.iter().map(|read| scaler.advance(raw(read))).collect(), scaler.missed_ns())
    }

    #[test]
    fn an_event_that_always_ran_is_exact() {
        assert_eq!(totals(&[(0, 0, 0), (7, 10, 10)]), (vec![Some(0), Some(7)], 0));
    }

    #[test]
    fn an_event_that_ran_a_quarter_of_the_time_counts_fourfold() {
        assert_eq!(totals(&[(100, 40, 10)]), (vec![Some(400)], 30));
    }

    #[test]
    fn the_total_does_not_fall_when_the_share_of_time_rises() {
        assert_eq!(totals(&[(100, 40, 10), (101, 80, 50)]).0, [Some(400), Some(401)]);
    }

    #[test]
    fn time_without_a_turn_is_never_counted_as_zero() {
        let reads = [(0, 10, 0), (50, 20, 10), (50, 30, 10)];
        assert_eq!(totals(&reads).0, [None, Some(100), Some(150)]);
    }
}
