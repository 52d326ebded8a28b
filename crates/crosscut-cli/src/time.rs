//! Lengths of time on the command line.

use std::time::Duration;

/// Takes `250ms`, `1.5s`, `2m 30s` and the like. A bare number is seconds.
pub(crate) fn parse(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    }
    .ok_or_else(|| "expected a time such as 250ms, 1.5s or 2m".into())
}
