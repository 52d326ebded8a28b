//! Small files in the layouts of trtexec's releases, written for these tests.

mod bad_files;
mod build_log;
mod layers;
mod logs;
mod profiles;
mod times;

use crosscut_tensorrt::{Import, ImportError};
use crosscut_trace::{Layer, Trace};

const LAYERS: &str = include_str!("../fixtures/layers.json");
const NAMES: &str = include_str!("../fixtures/names.json");
const PROFILE: &str = include_str!("../fixtures/profile.json");
const TIMES: &str = include_str!("../fixtures/times.json");
const LOG: &str = include_str!("../fixtures/trtexec.log");

/// Imports files called `a`, `b` and so on, and passes the trace through its own file.
fn try_import(files: &[impl AsRef<[u8]>]) -> Result<Trace, ImportError> {
    let mut import = Import::default();
    for (name, file) in ('a'..).zip(files) {
        import.add(&name.to_string(), file.as_ref())?;
    }
    let mut file = Vec::new();
    import.finish().write(&mut file).unwrap();
    Ok(Trace::read(file.as_slice()).unwrap())
}

#[track_caller]
fn import(files: &[&str]) -> Trace {
    try_import(files).unwrap()
}

fn column<'a, T>(trace: &'a Trace, cell: impl Fn(&'a Layer) -> T) -> Vec<T> {
    trace.layers.rows().iter().map(cell).collect()
}

fn totals(trace: &Trace) -> Vec<u64> {
    column(trace, |layer| layer.total_ns.unwrap())
}

#[track_caller]
fn assert_warns(trace: &Trace, words: &str) {
    let warnings = &trace.run.warnings;
    assert!(matches!(&warnings[..], [only] if only.contains(words)), "{warnings:?}");
}

/// A profile as trtexec prints it, with no escaping.
fn profile_of(rows: &[(&str, &str)]) -> String {
    let row = |(name, ms): &(&str, &str)| {
        format!(
            ", {{ \"name\" : \"{name}\", \"timeMs\" : {ms}, \"averageMs\" : {ms}, \"percentage\" : -nan }}\n"
        )
    };
    format!("[\n  {{ \"count\" : 1 }}\n{}]\n", String::from_iter(rows.iter().map(row)))
}
