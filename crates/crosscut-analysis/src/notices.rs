//! What a report or a comparison says it lacks, beyond the notices of the trace itself.

use crosscut_trace::{Notice, ProfilingVerbosity};

use crate::units::counted;

pub(crate) fn partly_counted_spans(first: &str, others: usize) -> Notice {
    let and_others = if others == 0 { String::new() } else { format!(" and {others} more") };
    let message = format!(
        "the counters of span \"{first}\"{and_others} leave out instances that were unfinished, \
         cut by the time range or not counted"
    );
    Notice::new("spans-partly-counted", message).about(first).with_figure("others", others as u64)
}

pub(crate) fn no_host_data() -> Notice {
    Notice::new(
        "no-host-data",
        "an imported profile has no samples, exit status or host time in layers, and only the \
         times that its files held",
    )
}

pub(crate) fn no_host_calls() -> Notice {
    Notice::new(
        "no-host-calls",
        "the trace lacks the host's launches and waits, so idle time is not explained",
    )
}

pub(crate) fn no_device() -> Notice {
    Notice::new("no-device", "no device was traced, so there are no device times")
}

pub(crate) fn not_sampled() -> Notice {
    Notice::new("not-sampled", "CPU stacks were not sampled, so there are no sample counts")
}

pub(crate) fn no_thread_states() -> Notice {
    Notice::new(
        "no-thread-states",
        "the trace does not say when threads ran, were preempted or were blocked",
    )
}

pub(crate) fn no_blocked_stacks() -> Notice {
    Notice::new(
        "no-blocked-stacks",
        "blocked threads' stacks were not read, so functions have no blocked time",
    )
}

pub(crate) fn no_exit_status() -> Notice {
    Notice::new("no-exit-status", "the program was not seen to end, so there is no exit status")
}

pub(crate) fn no_enqueue_stacks() -> Notice {
    Notice::new(
        "no-enqueue-stacks",
        "enqueue stacks were not kept, so functions have no device time",
    )
}

pub(crate) fn commands_left_out(count: u64) -> Notice {
    let message = format!(
        "device times leave out {} that failed, did not finish or gave impossible times",
        counted(count, "command")
    );
    Notice::new("commands-left-out", message).with_figure("count", count)
}

pub(crate) fn no_early_stages() -> Notice {
    Notice::new("no-early-stages", "the driver gave no QUEUED or SUBMIT time for some commands")
}

pub(crate) fn no_own_enqueue() -> Notice {
    Notice::new(
        "no-enqueue-time",
        "some commands share a launch or have none, so they have no enqueue time of their own",
    )
}

pub(crate) fn asynchronous_spans() -> Notice {
    Notice::new(
        "asynchronous-spans",
        "an asynchronous span runs in pieces, so it has no percentiles",
    )
}

pub(crate) fn spans_lack_counter() -> Notice {
    Notice::new("spans-lack-counter", "some spans could not read a counter on their thread")
}

pub(crate) fn clock_not_aligned(device: &str, ran_commands: bool) -> Notice {
    let cause = if ran_commands { "had no usable clock" } else { "ran no command" };
    let message = format!("device \"{device}\" {cause}, so its clock was not aligned");
    Notice::new("clock-not-aligned", message).about(device).because(cause)
}

pub(crate) fn clock_error_unknown(device: &str) -> Notice {
    let message =
        format!("it is not known how well the clock of \"{device}\" agrees with the host's");
    Notice::new("clock-error-unknown", message).about(device)
}

pub(crate) fn counter_unavailable(counter: &str, cause: Option<&str>) -> Notice {
    let message = format!("{counter} was not counted: {}", cause.unwrap_or("it was never read"));
    let mut notice = Notice::new("counter-unavailable", message).about(counter);
    notice.cause = cause.map(String::from);
    notice
}

// In a comparison, `side` is `before` or `after`.

pub(crate) fn verbosities_differ(before: ProfilingVerbosity, after: ProfilingVerbosity) -> Notice {
    let message = format!("the verbosity was {before} before and {after} after");
    Notice::new("diff-verbosity", message).because(format!("{before} to {after}"))
}

pub(crate) fn samplings_differ() -> Notice {
    Notice::new("diff-sampling", "the two were not sampled alike, so functions are not compared")
}

pub(crate) fn devices_differ(before: &str, after: &str) -> Notice {
    let message = format!("the run before used {before} and the run after used {after}");
    Notice::new("diff-devices", message).because(format!("{before} to {after}"))
}

pub(crate) fn steps_differ(before: u64, after: u64) -> Notice {
    Notice::new("diff-steps", sizes_differ("step", before, after))
        .with_figure("before", before)
        .with_figure("after", after)
}

pub(crate) fn ranks_differ(before: u64, after: u64) -> Notice {
    Notice::new("diff-ranks", sizes_differ("rank", before, after))
        .with_figure("before", before)
        .with_figure("after", after)
}

fn sizes_differ(unit: &str, before: u64, after: u64) -> String {
    format!(
        "the run before has {} and the run after has {after}, so their totals differ for that alone",
        counted(before, unit)
    )
}

pub(crate) fn run_lacks_events(side: &str) -> Notice {
    let message =
        format!("the run {side} has failed, untimed or lost events, whose time is missing");
    Notice::new("diff-events-missing", message).about(side)
}

pub(crate) fn run_failed(side: &str) -> Notice {
    Notice::new("diff-run-failed", format!("the run {side} did not exit with status 0")).about(side)
}

pub(crate) fn nothing_judged() -> Notice {
    Notice::new(
        "diff-nothing-judged",
        "there are no device times or spans, so the threshold judged nothing",
    )
}
