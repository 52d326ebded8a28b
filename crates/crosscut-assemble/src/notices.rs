//! What assembly says is missing or doubtful.
//!
//! Notices survive every verbosity, so they never name a kernel or a span.

use std::{fmt::Display, io};

use crosscut_trace::Notice;
use itertools::Itertools;

fn counted(code: &str, what: &str, count: u64) -> Notice {
    Notice::new(code, format!("{what}: {count}")).with_figure("count", count)
}

// The recording as a whole.

pub(crate) fn killed_during_delay() -> Notice {
    nothing_recorded("the recorder was killed during the --delay")
}

pub(crate) fn ended_during_delay() -> Notice {
    nothing_recorded("the program ended before the --delay did")
}

fn nothing_recorded(cause: &str) -> Notice {
    Notice::new("nothing-recorded", format!("nothing was recorded, because {cause}")).because(cause)
}

pub(crate) fn end_not_seen() -> Notice {
    Notice::new(
        "end-not-seen",
        "the recorder did not see the program end, so CPU samples and counters stop where the \
         recorder did",
    )
}

pub(crate) fn narrowed_by_outer_recorder() -> Notice {
    Notice::new(
        "narrowed-by-recorder",
        "spans and commands are only those that \"crosscut record\" kept, under its --verbosity, \
         --delay and --duration",
    )
}

pub(crate) fn agent_panicked(count: u64) -> Notice {
    let what = "a bug in Crosscut may have lost events, though the program was not affected; \
                times that it failed inside the program";
    counted("agent-panicked", what, count)
}

// The journal.

pub(crate) fn journal_failed(error: &io::Error) -> Notice {
    const TOO_MANY_FILES: i32 = 24;
    let cure = if error.raw_os_error() == Some(TOO_MANY_FILES) {
        "raise \"ulimit -n\""
    } else if error.kind() == io::ErrorKind::PermissionDenied {
        "it is private, so run \"crosscut record\" as the user that the program becomes"
    } else {
        "--journal-dir can put it elsewhere"
    };
    let message = format!(
        "the journal could not be written to the end, so some events are lost, untimed or \
         unfinished: {error}; {cure}"
    );
    Notice::new("journal-write-failed", message).because(error)
}

pub(crate) fn missing_streams(count: u64) -> Notice {
    let what = "the journal is damaged: streams that are missing or empty, and whose events are \
                lost without being counted";
    counted("journal-streams-missing", what, count)
}

pub(crate) fn unreadable_stream(id: u32, cause: &dyn Display) -> Notice {
    let message = format!(
        "a stream of the journal cannot be read, so its events are lost without being counted: \
         {id}.stream: {cause}"
    );
    Notice::new("journal-stream-unreadable", message).about(format!("{id}.stream")).because(cause)
}

pub(crate) fn damaged_thread_streams(streams: u64, lost_bytes: u64, bytes: u64) -> Notice {
    let message = format!(
        "the journal is damaged: {} of the spans and commands in {streams} of its streams are \
         lost, which may be more than the counts of what was lost; spans that were open there end \
         there",
        share_of_bytes(lost_bytes, bytes)
    );
    Notice::new("journal-events-damaged", message)
        .with_figure("streams", streams)
        .with_figure("lost_bytes", lost_bytes)
        .with_figure("bytes", bytes)
}

pub(crate) fn damaged_recorder_stream(lost_bytes: u64, bytes: u64) -> Notice {
    let message = format!(
        "the journal is damaged: {} of the recorder's samples, counters and notes are lost without \
         being counted, and later samples may have no stack",
        share_of_bytes(lost_bytes, bytes)
    );
    Notice::new("journal-samples-damaged", message)
        .with_figure("lost_bytes", lost_bytes)
        .with_figure("bytes", bytes)
}

fn share_of_bytes(part: u64, whole: u64) -> String {
    format!("{part} bytes ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

pub(crate) fn orphaned_entries(count: u64) -> Notice {
    let what = "entries of the journal left out because what they refer to is lost";
    counted("journal-orphans", what, count)
}

// Processes.

pub(crate) fn opencl_not_traced(process: &str) -> Notice {
    let message = format!(
        "{process} loaded OpenCL but was not traced: it made no call, or it cleared its \
         environment, or it uses a driver without a loader"
    );
    Notice::new("opencl-not-traced", message).about(process)
}

pub(crate) fn untraced_api(process: &str, api: &str) -> Notice {
    let message = format!(
        "{process} loaded {api}, whose device work is not timed: ranges around it have host time only"
    );
    Notice::new("untraced-api", message).about(process).because(api)
}

pub(crate) fn cuda_not_asked_for(process: &str) -> Notice {
    let mut notice = untraced_api(process, "CUDA");
    notice.message += "; to time it, launch the program with \"crosscut record --cuda\"";
    notice
}

pub(crate) fn cuda_never_started() -> Notice {
    Notice::new(
        "cuda-not-traced",
        "CUDA was not recorded, because no process started its driver with Crosscut's environment; \
         check that \"nvidia-smi\" works, and that the program uses the GPU, keeps its environment \
         and does not run under nsys",
    )
}

pub(crate) fn cuda_not_traced(process: &str) -> Notice {
    let message = format!(
        "{process} loaded CUDA but was not traced: it made no call, or it cleared its environment"
    );
    Notice::new("cuda-not-traced", message).about(process)
}

pub(crate) fn interpreter_frames_only(language: &str) -> Notice {
    let message = format!(
        "stacks show only the interpreter's frames for {language}; --runtime-stacks names its \
         functions"
    );
    Notice::new("interpreter-frames-only", message).about(language)
}

pub(crate) fn pid_namespace() -> Notice {
    Notice::new(
        "pid-namespace",
        "samples are not charged to the spans or waits of a process that has another ID inside a \
         PID namespace; run \"crosscut record\" inside that namespace",
    )
}

// Samples and stacks.

pub(crate) fn timers_took_no_sample() -> Notice {
    Notice::new(
        "timers-took-no-sample",
        "CPU time is not measured, because timers took no sample; they get none from a program \
         that is very brief, is static, or holds SIGURG back, as ThreadSanitizer does",
    )
}

/// `causes` are percentages, largest first, each with the words that follow it.
pub(crate) fn truncated_samples(percent: u64, causes: &[(u64, &str)]) -> Notice {
    let mut message = format!("{percent}% of samples lack their outer callers");
    for (index, (percent, cause)) in causes.iter().enumerate() {
        message += &format!("{} {percent}% {cause}", if index == 0 { ':' } else { ';' });
    }
    let mut notice = Notice::new("truncated-samples", message).with_figure("percent", percent);
    notice.cause = causes.first().map(|&(_, chief)| chief.into());
    notice
}

pub(crate) fn truncated_enqueue_stacks(percent: u64) -> Notice {
    let message = format!(
        "{percent}% of enqueue stacks lack their outer callers: they are on a coroutine's stack, \
         have over 1,024 frames, or pass through code without unwind tables"
    );
    Notice::new("truncated-enqueue-stacks", message).with_figure("percent", percent)
}

pub(crate) fn files_without_names(files: &str) -> Notice {
    let message = format!("frames have no names in files that were deleted or rebuilt: {files}");
    Notice::new("frames-without-names", message).about(files)
}

/// `modules` have their percentages of the samples, largest first.
pub(crate) fn modules_without_symbols(modules: &[(&str, u64)]) -> Notice {
    let shares =
        modules.iter().map(|(module, percent)| format!("{module} ({percent}%)")).join(", ");
    let message = format!(
        "samples are in code without symbols: {shares}; build it with -g and do not strip it, \
         install its debug package, or set DEBUGINFOD_URLS"
    );
    Notice::new("no-symbols", message)
        .about(modules.iter().map(|(module, _)| module).join(", "))
        .with_figure("percent", modules.iter().map(|(_, percent)| percent).sum())
}

pub(crate) fn generated_code_unnamed(percent: u64, beneath_percent: u64) -> Notice {
    let beneath = match beneath_percent {
        0 => String::new(),
        _ => format!(", and {beneath_percent}% more have such a caller"),
    };
    let message = format!(
        "{percent}% of samples are in generated or interpreted code that has no name{beneath}, so \
         its functions' times can be too low; a JIT compiler can name its code in a perf map or a \
         jitdump"
    );
    Notice::new("generated-code-unnamed", message)
        .with_figure("percent", percent)
        .with_figure("beneath_percent", beneath_percent)
}

pub(crate) fn no_debuginfod_client(error: &io::Error) -> Notice {
    let message = format!(
        "DEBUGINFOD_URLS is set, but no symbols were downloaded, because debuginfod-find cannot be \
         run: {error}; install it, as with \"sudo apt install debuginfod\""
    );
    Notice::new("debuginfod-unavailable", message).because(error)
}

pub(crate) fn files_without_lines(files: &str) -> Notice {
    let message =
        format!("frames have no lines in large files that were deleted or rebuilt: {files}");
    Notice::new("frames-without-lines", message).about(files)
}

// Spans.

pub(crate) fn unbalanced_ranges(count: u64) -> Notice {
    counted("nvtx-unbalanced", "unbalanced NVTX calls, which ended no range", count)
}

pub(crate) fn spans_too_deep(depth: usize) -> Notice {
    let message = format!(
        "spans were nested over {depth} deep, as when ranges are never ended; beyond that depth \
         only the innermost is charged"
    );
    Notice::new("spans-too-deep", message).with_figure("depth", depth as u64)
}

pub(crate) fn spans_overlap(most: usize, count: u64) -> Notice {
    let what = format!(
        "spans that have their host time but not all their commands and samples, because over \
         {most} overlapped on one thread without nesting"
    );
    counted("spans-overlap", &what, count)
}

// Device times.

pub(crate) fn device_has_no_clock(device: &str, cause: &dyn Display) -> Notice {
    let message = format!("commands on {device} are untimed: {cause}");
    Notice::new("device-without-clock", message).about(device).because(cause)
}

pub(crate) fn device_times_moved(device: &str, lead_ns: u64) -> Notice {
    let message = format!(
        "START and END on {device} were {:.1} s ahead of QUEUED's clock, as ROCm's are after a \
         suspend, and were moved back; durations are exact",
        lead_ns as f64 / 1e9
    );
    Notice::new("device-times-moved", message).about(device).with_figure("lead_ns", lead_ns)
}

pub(crate) fn cuda_untried() -> Notice {
    Notice::new(
        "cuda-untried",
        "recording CUDA is untried on a GPU; \"crosscut doctor --cuda\" checks its counts and times \
         on yours",
    )
}

pub(crate) fn cuda_records_dropped(count: u64) -> Notice {
    let what = "records that CUPTI had no room for, which count as lost commands, though each \
                launch is kept with an untimed one";
    counted("cuda-records-dropped", what, count)
}

pub(crate) fn commands_without_launch(count: u64) -> Notice {
    let what = "commands that were enqueued before recording began, or by a call that is not \
                recorded, and so are under no span or function";
    counted("commands-without-launch", what, count)
}

/// Why a command has no times, though its device has a clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WhyUntimed {
    Unfinished,
    NoStart,
    Impossible,
    /// CUPTI's record has none.
    NoTimes,
    /// The rest have no record.
    CutShort,
    Dropped,
    NoRecord,
}

pub(crate) fn untimed_commands(why: WhyUntimed, count: u64) -> Notice {
    let cause = match why {
        WhyUntimed::Unfinished => "the program ended without learning that they had finished",
        WhyUntimed::NoStart => "their driver gave them no START",
        WhyUntimed::Impossible => "their driver gave times that cannot be true",
        WhyUntimed::NoTimes => "CUPTI gave them no times, as for those still running at exit",
        WhyUntimed::CutShort => {
            "CUPTI had not delivered their times when their process crashed, was killed, called \
             _exit or exec, or outlived the recording"
        }
        WhyUntimed::Dropped => "CUPTI dropped their records",
        WhyUntimed::NoRecord => {
            "CUPTI gave no record of them (they were empty, or else another profiler such as \
             torch.profiler took CUPTI over; run without it)"
        }
    };
    counted("untimed-commands", &format!("commands untimed because {cause}"), count).because(cause)
}
