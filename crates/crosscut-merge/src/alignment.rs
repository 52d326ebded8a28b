//! Puts the ranks on one clock, and says how well.

use std::{collections::HashMap, fmt};

use crate::{MergeError, input::Input, ranks};

const YEAR_NS: u64 = 365 * 24 * 3600 * 1_000_000_000;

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

/// How long after `origin`, the earliest start, a rank began.
pub(crate) fn delay_ns(input: &Input, origin: Option<u64>) -> u64 {
    input.run.start_unix_ns.zip(origin).map_or(0, |(start, origin)| start - origin)
}

/// The wall clock at the merged trace's time 0.
pub(crate) fn origin(
    inputs: &[Input],
    warnings: &mut Vec<String>,
) -> Result<Option<u64>, MergeError> {
    let origin = inputs.iter().filter_map(|input| input.run.start_unix_ns).min();
    if let Some(late) = inputs.iter().find(|input| delay_ns(input, origin) > YEAR_NS) {
        return Err(MergeError::FarApart(late.path.clone()));
    }
    let (dated, undated): (Vec<_>, Vec<_>) =
        inputs.iter().partition(|i| i.run.start_unix_ns.is_some());
    warnings.extend(
        ranks::list_of(undated)
            .map(|ranks| format!("{ranks} recorded no wall clock, and so began at time 0 here")),
    );

    // A rank of the same run overlaps the time from the median start to the median end.
    let mut starts = Vec::from_iter(dated.iter().map(|input| delay_ns(input, origin)));
    starts.sort_unstable();
    let mut ends = Vec::from_iter(dated.iter().map(|i| delay_ns(i, origin) + i.run.duration_ns));
    ends.sort_unstable();
    let apart = dated.iter().copied().filter(|input| {
        let (start, middle) = (delay_ns(input, origin), dated.len() / 2);
        start + input.run.duration_ns < starts[middle] || start > ends[middle]
    });
    warnings.extend(ranks::list_of(apart).map(|ranks| {
        format!(
            "{ranks} did not run at the same time as the rest: a trace is left from another run, or \
             a host's clock is wrong"
        )
    }));
    Ok(origin)
}
