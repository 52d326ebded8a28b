//! Times as trtexec prints them.

use serde::Deserialize;

/// Eleven days: far past any benchmark, and small enough for sums to fit a trace.
const LIMIT_MS: f64 = 1e9;

/// A moment that was given in milliseconds, held in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Moment(pub(crate) i64);

/// A duration that was given in milliseconds, held in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Millis(pub(crate) u64);

impl TryFrom<f64> for Moment {
    type Error = String;

    fn try_from(ms: f64) -> Result<Self, String> {
        if ms.abs() <= LIMIT_MS {
            Ok(Self((ms * 1e6).round() as i64))
        } else {
            Err(format!("the time {ms:e} ms is past the limit of {LIMIT_MS:e} ms"))
        }
    }
}

impl TryFrom<f64> for Millis {
    type Error = String;

    fn try_from(ms: f64) -> Result<Self, String> {
        let Moment(ns) = ms.try_into()?;
        ns.try_into().map(Self).map_err(|_| format!("the duration {ms} ms is negative"))
    }
}
