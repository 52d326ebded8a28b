//! Puts the ranks on one clock, by the wall clock at which each began.

use crosscut_trace::Notice;

use crate::{MergeError, input::Input, notices, ranks};

const YEAR_NS: u64 = 365 * 24 * 3600 * 1_000_000_000;

/// How long after `origin`, the earliest start, a rank began.
pub(crate) fn delay_ns(input: &Input, origin: Option<u64>) -> u64 {
    input.run.start_unix_ns.zip(origin).map_or(0, |(start, origin)| start - origin)
}

/// The wall clock at the merged trace's time 0.
pub(crate) fn origin(inputs: &[Input], found: &mut Vec<Notice>) -> Result<Option<u64>, MergeError> {
    let origin = inputs.iter().filter_map(|input| input.run.start_unix_ns).min();
    if let Some(late) = inputs.iter().find(|input| delay_ns(input, origin) > YEAR_NS) {
        return Err(MergeError::FarApart(late.path.clone()));
    }
    let (dated, undated): (Vec<_>, Vec<_>) =
        inputs.iter().partition(|i| i.run.start_unix_ns.is_some());
    found.extend(ranks::list_of(undated).map(|ranks| notices::without_wall_clock(&ranks)));

    // A rank of the same run overlaps the time from the median start to the median end.
    let mut starts = Vec::from_iter(dated.iter().map(|input| delay_ns(input, origin)));
    starts.sort_unstable();
    let mut ends = Vec::from_iter(dated.iter().map(|i| delay_ns(i, origin) + i.run.duration_ns));
    ends.sort_unstable();
    let apart = dated.iter().copied().filter(|input| {
        let (start, middle) = (delay_ns(input, origin), dated.len() / 2);
        start + input.run.duration_ns < starts[middle] || start > ends[middle]
    });
    found.extend(ranks::list_of(apart).map(|ranks| notices::at_another_time(&ranks)));
    Ok(origin)
}
