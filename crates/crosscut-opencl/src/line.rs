//! The straight line from device time to host time that passes through a run of brackets.

use crate::brackets::Bracket;

/// NTP may slew the host's clock by 500 parts per million, and a crystal be off by 100 more.
const MOST_DRIFT: f64 = 600e-6;

/// Host time minus device time, as `offset + drift * x` with `x` the device time. Everything is
/// counted from the run's first bracket, so that an `f64` holds it exactly.
#[derive(Clone, Copy, Debug)]
struct Skew {
    offset: f64,
    drift: f64,
}

impl Skew {
    fn at(self, x: f64) -> f64 {
        self.offset + self.drift * x
    }
}

/// What one bracket allows the skew to be at `x`.
struct Gate {
    x: f64,
    low: f64,
    high: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) origin: Bracket,
    best: Skew,
    /// The flattest and steepest skews that pass every gate. Beyond the gates, all others lie
    /// between these.
    extremes: [Skew; 4],
    /// The least and greatest `x` of any gate.
    reach: (f64, f64),
}

impl Line {
    /// `None` if no line passes through all of `brackets`.
    pub(crate) fn through(brackets: &[Bracket], resolution_ns: u64) -> Option<Self> {
        let origin = *brackets.first()?;
        let gate = |bracket: &Bracket| {
            let x = distance(origin.device, bracket.device);
            // A coarse clock shows the time at which its current step began.
            let low = distance(origin.before, bracket.before) - x - resolution_ns as f64;
            Gate { x, low, high: distance(origin.before, bracket.after) - x }
        };
        let gates: Vec<Gate> = brackets.iter().map(gate).collect();
        let (least, most) = (utmost_drift(&gates, -1.0)?, utmost_drift(&gates, 1.0)?);
        // Often both clocks are one oscillator, so claim no drift unless the brackets show some.
        let drift = if (least..=most).contains(&0.0) { 0.0 } else { least.midpoint(most) };
        let [[low, high], [a, b], [c, d]] = [drift, least, most].map(|drift| {
            let (floor, ceiling) = narrowest(&gates, drift);
            [floor.low - drift * floor.x, ceiling.high - drift * ceiling.x]
                .map(|offset| Skew { offset, drift })
        });
        let xs = || gates.iter().map(|gate| gate.x);
        Some(Self {
            origin,
            best: Skew { offset: low.offset.midpoint(high.offset), drift },
            extremes: [a, b, c, d],
            reach: (xs().fold(0.0, f64::min), xs().fold(0.0, f64::max)),
        })
    }

    pub(crate) fn host_ns(&self, device_ns: u64) -> u64 {
        let x = distance(self.origin.device, device_ns);
        self.origin.before.saturating_add_signed((x + self.best.at(x)).ceil() as i64)
    }

    /// How far from this line any other that fits can be, at `device_ns` or among the brackets.
    pub(crate) fn error_ns(&self, device_ns: u64) -> u64 {
        let x = distance(self.origin.device, device_ns);
        let ends = [x.min(self.reach.0), x.max(self.reach.1)];
        let gaps = self.extremes.iter().flat_map(|skew| ends.map(|x| skew.at(x) - self.best.at(x)));
        gaps.map(f64::abs).fold(0.0, f64::max).ceil() as u64
    }
}

fn distance(from: u64, to: u64) -> f64 {
    to.wrapping_sub(from).cast_signed() as f64
}

/// The gates that bound the offset from below and from above, given the drift.
fn narrowest(gates: &[Gate], drift: f64) -> (&Gate, &Gate) {
    gates.iter().fold((&gates[0], &gates[0]), |(floor, ceiling), gate| {
        let is_higher = gate.low - floor.low > drift * (gate.x - floor.x);
        let is_lower = gate.high - ceiling.high < drift * (gate.x - ceiling.x);
        (if is_higher { gate } else { floor }, if is_lower { gate } else { ceiling })
    })
}

/// The drift furthest towards `sign` that passes every gate.
///
/// Starts from the limit and, while two gates conflict, retreats to the drift that touches both.
fn utmost_drift(gates: &[Gate], sign: f64) -> Option<f64> {
    let mut drift = sign * MOST_DRIFT;
    while drift.abs() <= MOST_DRIFT {
        let (floor, ceiling) = narrowest(gates, drift);
        let (rise, run) = (ceiling.high - floor.low, ceiling.x - floor.x);
        if rise - drift * run >= -0.5 {
            return Some(drift);
        }
        if sign * run <= 0.0 || sign * (rise / run) >= sign * drift {
            break;
        }
        drift = rise / run;
    }
    None
}
