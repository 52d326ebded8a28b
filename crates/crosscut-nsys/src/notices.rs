//! What an export lacks, and what of it is left out.

use crosscut_import::left_out;
use crosscut_trace::Notice;
use itertools::Itertools;
use rusqlite::Result;

use crate::{
    cuda,
    database::{Database, number},
    nvtx, samples,
};

pub(crate) const DIAGNOSTICS: &str = "DIAGNOSTIC_EVENT";

/// The values of a diagnostic's `severity` that mean a warning and an error.
const SEVERE: [i64; 2] = [2, 3];

/// The tables of events that are imported, repeat those, or are about the profiler itself.
const COVERED_TABLES: [&str; 9] = [
    cuda::CALLS,
    cuda::KERNELS,
    cuda::COPIES,
    cuda::FILLS,
    cuda::GRAPHS,
    nvtx::EVENTS,
    samples::SAMPLES,
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
    "PROFILER_OVERHEAD",
];

pub(crate) fn of_export(database: &Database, other_nvtx_events: u64) -> Result<Vec<Notice>> {
    let rows = |table| if database.has_table(table) { database.count_rows(table) } else { Ok(0) };
    let mut notices = Vec::new();
    match (rows(cuda::KERNELS)?, rows(cuda::GRAPHS)?) {
        (0, 0) => notices.push(no_kernels(&warnings_about_cuda(database)?)),
        (_, 0) => {}
        (_, graphs) => notices.push(whole_graphs(graphs)),
    }

    let mut unused = vec![("other NVTX events".into(), other_nvtx_events)];
    for table in database.tables().filter(|table| !COVERED_TABLES.contains(table)) {
        if database.columns(table)?.iter().any(|column| column == "start") {
            unused.push((table.into(), rows(table)?));
        }
    }
    notices.extend(left_out("events-not-imported", "Crosscut does not use", unused));
    Ok(notices)
}

/// Other messages, and any with a path or a setting, could tell of the machine.
fn warnings_about_cuda(database: &Database) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    database.for_each(DIAGNOSTICS, &["severity", "text"], |row| {
        let is_severe = number(row, "severity")?.is_some_and(|level| SEVERE.contains(&level));
        let text = database.text(row, "text")?.unwrap_or_default();
        if is_severe && text.contains("CUDA") && !text.contains(['/', '\\', '=']) {
            warnings.push(text.split_whitespace().join(" "));
        }
        Ok(())
    })?;
    Ok(warnings.into_iter().unique().take(4).collect())
}

fn no_kernels(warnings: &[String]) -> Notice {
    let cause = match warnings {
        [] => "none ran, or nsys was not tracing CUDA".into(),
        _ => format!("nsys said \"{}\"", warnings.join("\" and \"")),
    };
    Notice::new("nsys-no-kernels", format!("the export has no kernels; {cause}")).because(cause)
}

fn whole_graphs(count: u64) -> Notice {
    let message = format!(
        "graph launches that nsys timed only as a whole: {count}; each counts as one kernel, with its \
         gaps; profile with --cuda-graph-trace=node to see inside them"
    );
    Notice::new("nsys-whole-graphs", message).with_figure("count", count)
}

pub(crate) fn samples_without_callers(count: u64, all: u64) -> Notice {
    let message = format!(
        "{count} of {all} CPU samples lack their callers, so only functions' self times are whole; \
         profile with --samples-per-backtrace=1 for more"
    );
    Notice::new("nsys-samples-without-callers", message)
        .with_figure("count", count)
        .with_figure("samples", all)
}
