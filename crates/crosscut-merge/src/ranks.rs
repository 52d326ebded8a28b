//! Works out which rank each trace is, and which are missing.

use std::{collections::HashMap, fmt::Write};

use crosscut_trace::Notice;

use crate::{input::Input, notices};

/// Drops copies, numbers the traces that have no rank, and sorts by rank.
pub(crate) fn settle(surveyed: Vec<Input>, found: &mut Vec<Notice>) -> Vec<Input> {
    let (mut inputs, mut copies) = (Vec::<Input>::new(), Vec::new());
    let mut seen = HashMap::new();
    for input in surveyed {
        // Without a start time, only the path tells two like recordings apart.
        let path = input.run.start_unix_ns.is_none().then(|| input.path.clone());
        let first = *seen
            .entry((input.root.clone(), input.run.start_unix_ns, path))
            .or_insert(inputs.len());
        if inputs.get(first).is_some_and(|first| first.run == input.run) {
            copies.push(first);
        } else {
            inputs.push(input);
        }
    }

    let launched = launched(&inputs);
    let expected = inputs.iter().filter(|input| input.has_rank()).map(|i| i.rank.saturating_add(1));
    let expected = expected.chain(launched).max().unwrap_or(0);
    let mut numbered = Vec::new();
    for input in inputs.iter_mut().filter(|input| !input.has_rank()) {
        input.rank = expected.saturating_add(numbered.len() as u32);
        numbered.push(input.rank);
    }
    let mut copies = Vec::from_iter(copies.into_iter().map(|first| inputs[first].rank));
    copies.sort_unstable();
    inputs.sort_by_key(|input| (input.rank, input.run.start_unix_ns));

    let ranks = Vec::from_iter(inputs.iter().map(|input| input.rank));
    let repeated = ranks.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
    let smaller =
        inputs.iter().filter(|input| input.run.ranks.is_some() && input.run.ranks != launched);
    found.extend(spell(gaps(&ranks, expected)).map(|ranks| notices::missing(&ranks)));
    found.extend(list(copies).map(|ranks| notices::given_again(&ranks)));
    found.extend(list(repeated).map(|ranks| notices::recorded_again(&ranks)));
    found.extend(list(numbered).map(|ranks| notices::numbered(&ranks)));
    found.extend(list_of(smaller).map(|ranks| notices::from_smaller_job(&ranks)));
    inputs
}

/// How many ranks the launcher started, if it said.
pub(crate) fn launched(inputs: &[Input]) -> Option<u32> {
    inputs.iter().filter_map(|input| input.run.ranks).max()
}

/// The first and last of each run of numbers below `end` that are not in `sorted`.
fn gaps(sorted: &[u32], end: u32) -> Vec<(u32, u32)> {
    let (mut gaps, mut next) = (Vec::new(), 0);
    for rank in sorted.iter().copied().filter(|&rank| rank < end).chain([end]) {
        if rank > next {
            gaps.push((next, rank - 1));
        }
        next = rank.saturating_add(1);
    }
    gaps
}

/// `rank 3` or `ranks 0-2, 7`, for inputs in order of rank; `None` if there is none.
pub(crate) fn list_of<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Option<String> {
    list(inputs.into_iter().map(|input| input.rank))
}

fn list(sorted: impl IntoIterator<Item = u32>) -> Option<String> {
    let mut runs = Vec::<(u32, u32)>::new();
    for rank in sorted {
        match runs.last_mut() {
            Some((_, last)) if rank <= last.saturating_add(1) => *last = rank,
            _ => runs.push((rank, rank)),
        }
    }
    spell(runs)
}

fn spell(runs: Vec<(u32, u32)>) -> Option<String> {
    /// Every second rank of a thousand would fill a screen.
    const SHOWN: usize = 12;
    let size = |&(first, last): &(u32, u32)| u64::from(last - first) + 1;
    let mut text =
        String::from(if runs.len() == 1 && size(&runs[0]) == 1 { "rank" } else { "ranks" });
    for (index, &(first, last)) in runs.iter().take(SHOWN).enumerate() {
        let _ = write!(text, "{} {first}", if index == 0 { "" } else { "," });
        if last > first {
            let _ = write!(text, "-{last}");
        }
    }
    if runs.len() > SHOWN {
        let _ = write!(text, " and {} more", runs[SHOWN..].iter().map(size).sum::<u64>());
    }
    (!runs.is_empty()).then_some(text)
}
