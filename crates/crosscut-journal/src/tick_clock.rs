//! Turns ticks into nanoseconds after the fact.

use crate::TickPair;

/// Pairs closer than this would give a rate that is mostly their own noise.
const LEAST_GAP_NS: u64 = 10_000_000;

/// Converts ticks to `CLOCK_MONOTONIC` by interpolating between pairs. It keeps their order.
#[derive(Clone, Debug)]
pub struct TickClock {
    /// Each pair with the nanoseconds per tick that follow it. Never empty.
    knots: Vec<(TickPair, f64)>,
}

impl TickClock {
    /// `None` unless two of the pairs differ.
    pub fn new(mut pairs: Vec<TickPair>) -> Option<Self> {
        pairs.sort_unstable();
        let last = *pairs.last()?;
        pairs.dedup_by(|next, kept| {
            next.ticks == kept.ticks || next.ns < kept.ns.saturating_add(LEAST_GAP_NS)
        });
        if pairs.len() == 1 && last.ticks > pairs[0].ticks && last.ns > pairs[0].ns {
            pairs.push(last);
        }
        let knot = |two: &[TickPair]| {
            (two[0], (two[1].ns - two[0].ns) as f64 / (two[1].ticks - two[0].ticks) as f64)
        };
        let knots: Vec<_> = pairs.windows(2).map(knot).collect();
        (!knots.is_empty()).then_some(Self { knots })
    }

    /// The time at `ticks`.
    #[inline]
    pub fn ns(&self, ticks: u64) -> u64 {
        let later = self.knots.partition_point(|(pair, _)| pair.ticks <= ticks);
        let (pair, rate) = self.knots[later.saturating_sub(1)];
        let since = ticks.wrapping_sub(pair.ticks).cast_signed() as f64 * rate;
        pair.ns.saturating_add_signed(since as i64)
    }
}
