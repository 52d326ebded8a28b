//! How well the ranks' clocks agree.

use std::{collections::HashMap, fmt};

use crate::input::Input;

/// How far the order of events on different ranks can be trusted.
///
/// Ranks are aligned by the wall clock at which each began. Durations do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alignment {
    /// They all read one host's clock.
    OneHost,
    /// The kernel of each host stated how far its clock could be from true time.
    Synchronised {
        /// The most that any two hosts can differ.
        error_ns: u64,
    },
    /// A host's clock was not synchronised, or a trace does not say when it began.
    Unknown,
}

impl Alignment {
    pub(crate) fn of(inputs: &[Input]) -> Self {
        if inputs.iter().any(|input| input.run.start_unix_ns.is_none()) {
            return Self::Unknown;
        }
        let mut hosts = HashMap::new();
        for (index, input) in inputs.iter().enumerate() {
            // A trace that does not name its host may be from any.
            let host = (input.host(), input.host().is_empty().then_some(index));
            let error_ns = hosts.entry(host).or_insert(Some(0));
            *error_ns = error_ns.zip(input.run.wall_clock_error_ns).map(|(a, b)| b.max(a));
        }
        if hosts.len() == 1 {
            return Self::OneHost;
        }
        let Some(mut errors) = hosts.into_values().collect::<Option<Vec<u64>>>() else {
            return Self::Unknown;
        };
        errors.sort_unstable();
        Self::Synchronised {
            error_ns: errors.into_iter().rev().take(2).fold(0, u64::saturating_add),
        }
    }
}

impl fmt::Display for Alignment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OneHost => f.write_str(
                "all ranks ran on one host, so they are aligned exactly, unless its wall clock was \
                 set while they started",
            ),
            Self::Synchronised { error_ns } => write!(
                f,
                "hosts are aligned by their wall clocks, which their kernels put within {} ms of \
                 each other; trust no closer order between hosts (durations are unaffected)",
                error_ns.div_ceil(1000) as f64 / 1000.0
            ),
            Self::Unknown => f.write_str(
                "ranks are aligned by wall clocks that are not known to be synchronised, so trust no \
                 order between hosts (durations are unaffected); run NTP or PTP on every host",
            ),
        }
    }
}
