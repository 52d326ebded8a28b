//! What went unsampled, and why.

use crosscut_journal::Notice;
use crosscut_timer::Incident;

pub(crate) fn cpus_lack_event(lacking: usize, cpus: usize) -> Notice {
    let message =
        format!("{lacking} of {cpus} CPUs lack the sampled event, so work on them has no samples");
    Notice::new("cpus-lack-event", message)
        .with_figure("count", lacking as u64)
        .with_figure("cpus", cpus as u64)
}

pub(crate) fn cpus_came_online(count: usize) -> Notice {
    let message = format!("CPUs that came online while recording, and so have no samples: {count}");
    Notice::new("cpus-came-online", message).with_figure("count", count as u64)
}

pub(crate) fn changes_lost(count: u64) -> Notice {
    let message = format!(
        "the kernel dropped {count} notices of new threads and libraries, so some frames may have \
         no name"
    );
    Notice::new("process-changes-lost", message).with_figure("count", count)
}

pub(crate) fn throttled() -> Notice {
    Notice::new(
        "sampling-throttled",
        "the kernel took fewer samples than were asked for; lower -F or raise \
         kernel.perf_event_max_sample_rate",
    )
}

pub(crate) fn no_states(cause: &str) -> Notice {
    let message = format!("it is not known when threads were blocked or preempted: {cause}");
    Notice::new("thread-states-refused", message).because(cause)
}

pub(crate) fn states_polled() -> Notice {
    Notice::new(
        "thread-states-polled",
        "without perf_event, threads were polled: their totals are measured, but only waits that \
         outlast a poll explain idle time, and it is not known who woke whom",
    )
}

pub(crate) fn switches_lost(count: u64) -> Notice {
    let message = format!(
        "the kernel dropped {count} thread switches, so the threads' times leave those moments \
         out; raise \"ulimit -l\""
    );
    Notice::new("thread-switches-lost", message).with_figure("count", count)
}

pub(crate) fn blocked_stacks_refused(refused: u64, tried: u64) -> Notice {
    let message = format!(
        "{refused} of {tried} blocked threads' stacks could not be read without the right to trace \
         them: let \"crosscut record\" start the program, or run it as root"
    );
    Notice::new("blocked-stacks-refused", message)
        .with_figure("count", refused)
        .with_figure("tried", tried)
}

/// `happened` says whether any process of the program reported an incident.
pub(crate) fn of_timers(happened: impl Fn(Incident) -> bool) -> Vec<Notice> {
    let mut notices = Vec::new();
    if !happened(Incident::Started) {
        notices.push(Notice::new(
            "timers-not-loaded",
            "CPU timers could not sample the program: it is static, or setuid, so nothing can be \
             preloaded into it",
        ));
    }
    if happened(Incident::SignalWanted) {
        notices.push(Notice::new(
            "timers-signal-taken",
            "CPU timers stopped in a process that wanted SIGURG for itself, as Go programs do",
        ));
    }
    if happened(Incident::NoTimer) {
        notices.push(Notice::new(
            "timers-exhausted",
            "some threads have no samples, because no CPU timer could be made for them: there \
             were over 4,096 in a process, or \"ulimit -i\" is too low",
        ));
    }
    if happened(Incident::SmallSignalStack) {
        notices.push(Notice::new(
            "timers-small-signal-stack",
            "CPU timers stopped in threads whose own signal stack is too small for their signal",
        ));
    }
    notices
}
