//! What the recorder says it could not measure.

use std::{ffi::OsStr, fmt::Display, path::Path};

use crosscut_journal::Notice;

pub(crate) fn cannot_sample(cause: &dyn Display) -> Notice {
    Notice::new("sampling-refused", format!("cannot sample CPU stacks: {cause}")).because(cause)
}

pub(crate) fn cannot_sample_on(event: &dyn Display, cause: &str) -> Notice {
    let message = format!("cannot sample on {event}, so samples are by CPU time: {cause}");
    Notice::new("sample-event-unavailable", message).about(event).because(cause)
}

/// `asked` is the event that should have triggered samples, if it was not CPU time.
pub(crate) fn sampled_by_timers(asked: Option<String>, cause: &dyn Display) -> Notice {
    let instead = asked.as_ref().map_or_else(String::new, |event| format!(" and not on {event}"));
    let message =
        format!("sampled by CPU timers{instead}, at the rate of the kernel's tick: {cause}");
    let mut notice = Notice::new("sampled-by-timers", message).because(cause);
    notice.subject = asked;
    notice
}

pub(crate) fn low_sample_coverage(percent: u64) -> Notice {
    let message = format!(
        "samples cover only {percent}% of the program's CPU time; they miss part of each thread \
         switch, threads that live for less than one period and, under CPU timers, static programs \
         and threads that block SIGURG"
    );
    Notice::new("low-sample-coverage", message).with_figure("percent", percent)
}

pub(crate) fn nvtx_is_taken(variable: &str, tool: &OsStr) -> Notice {
    let tool = tool.display();
    let message = format!(
        "NVTX ranges are not recorded, because another tool holds {variable} ({tool}); unset it"
    );
    Notice::new("nvtx-taken", message).about(tool)
}

pub(crate) fn cuda_is_taken(variable: &str, tool: &OsStr) -> Notice {
    let cause = format!("another tool holds {variable} ({})", tool.display());
    cuda_refused(&cause, "unset it, or run without nsys")
}

pub(crate) fn cuda_path_too_long() -> Notice {
    cuda_refused("the journal's path is too long for its driver", "give a shorter --journal-dir")
}

fn cuda_refused(cause: &str, cure: &str) -> Notice {
    let message = format!("CUDA was not recorded, because {cause}; {cure}");
    Notice::new("cuda-refused", message).because(cause)
}

pub(crate) fn attached() -> Notice {
    Notice::new(
        "attached",
        "device commands and NVTX ranges are not recorded in a running process; for those, launch \
         it under \"crosscut record\"",
    )
}

pub(crate) fn nested_recording() -> Notice {
    Notice::new(
        "nested-recording",
        "the program ran \"crosscut record\" itself, so the spans, ranges and commands of what that \
         launched are in its trace and not in this one",
    )
}

pub(crate) fn surviving_processes(count: usize) -> Notice {
    let message = format!(
        "processes that outlived the program, and are recorded only up to its end: {count}"
    );
    Notice::new("surviving-processes", message).with_figure("count", count as u64)
}

pub(crate) fn changed_user(programs: &str) -> Notice {
    let message = format!(
        "{programs} became another user, who cannot use the private journal, so spans, ranges and \
         commands from then on may be missing and uncounted; run \"crosscut record\" as that user"
    );
    Notice::new("changed-user", message).about(programs)
}

pub(crate) fn leftover_journal(journal: &Path) -> Notice {
    let journal = journal.display();
    let message = format!(
        "an earlier recording was left unfinished; run \"crosscut recover {journal}\", or delete it"
    );
    Notice::new("leftover-journal", message).about(journal)
}

pub(crate) fn still_running() -> Notice {
    Notice::new(
        "still-running",
        "the program is still running, so the journal is kept; recover it again once it ends",
    )
}

pub(crate) fn saved_early() -> Notice {
    Notice::new(
        "saved-early",
        "this trace was saved while the program ran on, so commands that had not finished are \
         untimed; a complete one takes its place when the program ends",
    )
}

pub(crate) fn descendants_refused(count: usize) -> Notice {
    let message = format!(
        "descendants of the process that are left out, as they are another user's: {count}"
    );
    Notice::new("descendants-refused", message).with_figure("count", count as u64)
}
