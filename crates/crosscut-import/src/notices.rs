//! What any import of a GPU trace can lack.

use std::cmp::Reverse;

use crosscut_trace::Notice;
use itertools::Itertools;

/// A notice that names kinds of event that were not imported, if there are any. `why` completes
/// "left out events that …", and `counts` has the number of each kind.
pub fn left_out(code: &str, why: &str, counts: Vec<(String, u64)>) -> Option<Notice> {
    const NAMED: usize = 12;
    let total = counts.iter().map(|&(_, count)| count).sum::<u64>();
    let mut by_count = counts.into_iter().filter(|&(_, count)| count > 0).collect_vec();
    by_count.sort_by_key(|(kind, count)| (Reverse(*count), kind.clone()));
    let others = by_count.len().saturating_sub(NAMED);
    by_count.truncate(NAMED);

    let mut list = by_count.iter().map(|(kind, count)| format!("{kind} ({count})")).join(", ");
    if others > 0 {
        list += &format!(" and {others} more kinds");
    }
    let kinds = by_count.iter().map(|(kind, _)| kind).sorted().join(", ");
    let notice = Notice::new(code, format!("left out events that {why}: {list}"));
    (total > 0).then(|| notice.about(kinds).with_figure("count", total))
}

pub(crate) fn impossible_times(count: u64) -> Notice {
    let message = format!(
        "left out host events that end before they start, or lie over a day from the rest: {count}"
    );
    Notice::new("import-impossible-times", message).with_figure("count", count)
}

pub(crate) fn without_launch(count: u64) -> Notice {
    let message = format!(
        "commands without a launch in the file: {count}; they were enqueued before tracing began or \
         by the driver itself, and count in every total but under no span or function"
    );
    Notice::new("commands-without-launch", message).with_figure("count", count)
}

pub(crate) fn before_launch(count: u64, worst_ns: u64) -> Notice {
    let message = format!(
        "commands that seem to start before their launch: {count}, by up to {worst_ns} ns; the \
         file's device clock is off by at least that, which blurs the causes of idle time"
    );
    Notice::new("commands-before-launch", message)
        .with_figure("count", count)
        .with_figure("worst_ns", worst_ns)
}

pub(crate) fn too_many_overlap(count: u64) -> Notice {
    let message = format!(
        "ranges and frames that overlap too many others: {count}; a range keeps its own time, but \
         they are not charged for all that was launched in them"
    );
    Notice::new("import-overlapping-ranges", message).with_figure("count", count)
}
