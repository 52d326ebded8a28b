//! What an import says its files lack.

use crosscut_trace::{Notice, ProfilingVerbosity};

pub(crate) fn not_utf8(file: &str) -> Notice {
    Notice::new("not-utf8", format!("{file} is not UTF-8, so names may show \u{fffd}")).about(file)
}

pub(crate) fn unnamed_layers() -> Notice {
    Notice::new(
        "layers-unnamed",
        "the layer information names no layer, as when an engine is built with \
         --profilingVerbosity=none; build it with --profilingVerbosity=detailed",
    )
}

pub(crate) fn less_verbose(held: ProfilingVerbosity, asked: ProfilingVerbosity) -> Notice {
    let message = format!(
        "the files hold only verbosity {held}; add the --exportLayerInfo file of an engine built \
         with --profilingVerbosity={asked}"
    );
    Notice::new("layers-less-verbose", message).about(asked).because(held)
}

pub(crate) fn no_profile() -> Notice {
    Notice::new(
        "layers-without-profile",
        "no layer has a time; add the file that trtexec writes with --exportProfile",
    )
}

/// `is_explained` if the layers without a time are only those that a log's table omits.
pub(crate) fn unmatched(matched: usize, timed: usize, listed: usize, is_explained: bool) -> Notice {
    let cause = if is_explained {
        "the table in a log omits layers that took no time"
    } else {
        "the files seem to be from different builds; export both from one engine"
    };
    let message = format!(
        "{matched} of {timed} profiled layers matched the layer information, which lists {listed}: \
         {cause}. Every time is kept, and the {} listed without one are left out",
        listed - matched
    );
    Notice::new("layers-unmatched", message)
        .because(cause)
        .with_figure("matched", matched as u64)
        .with_figure("profiled", timed as u64)
        .with_figure("listed", listed as u64)
}

pub(crate) fn empty_profile() -> Notice {
    Notice::new(
        "profile-empty",
        "the profile lists no layer; with CUDA graphs, give trtexec --separateProfileRun",
    )
}

pub(crate) fn times_not_numbers(count: usize) -> Notice {
    let message = format!("trtexec gave nan as the time of {count} of the layers");
    Notice::new("profile-nan", message).with_figure("count", count as u64)
}

pub(crate) fn no_iterations() -> Notice {
    Notice::new(
        "profile-without-iterations",
        "the profile does not say how many iterations its totals cover; keep its first line, \
         \"=== Profile (N iterations ) ===\" or \"count\"",
    )
}

pub(crate) fn rows_do_not_add_up(sum_ns: u64, total_ns: u64) -> Notice {
    let [sum_ms, total_ms] = [sum_ns, total_ns].map(|ns| ns as f64 / 1e6);
    let message = format!(
        "the rows of the profile table add up to {sum_ms:.2} ms, but its Total is {total_ms:.2} \
         ms: rows are missing or were edited"
    );
    Notice::new("profile-rows-missing", message)
        .with_figure("sum_ns", sum_ns)
        .with_figure("total_ns", total_ns)
}
