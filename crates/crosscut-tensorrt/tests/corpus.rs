//! Real trtexec output from the folder in `CROSSCUT_TENSORRT_CORPUS`; see `docs/tensorrt.md`.

use std::{fs::File, path::PathBuf};

use crosscut_tensorrt::Import;
use crosscut_trace::Trace;

fn import(files: &[&str]) -> Trace {
    let folder = std::env::var_os("CROSSCUT_TENSORRT_CORPUS");
    let folder = PathBuf::from(folder.expect("set CROSSCUT_TENSORRT_CORPUS to the files' folder"));
    let mut import = Import::default();
    for file in files {
        import.add(file, File::open(folder.join(file)).expect(file)).unwrap();
    }
    import.finish()
}

#[track_caller]
fn assert_figures(trace: &Trace, layers: usize, iterations: u64, average_ms: f64, within_ms: f64) {
    assert_eq!(trace.layers.len(), layers);
    assert!(trace.layers.rows().iter().all(|layer| layer.iterations == Some(iterations)));
    let total_ns: u64 = trace.layers.rows().iter().map(|layer| layer.total_ns.unwrap()).sum();
    let found_ms = total_ns as f64 / 1e6 / iterations as f64;
    assert!((found_ms - average_ms).abs() <= within_ms, "{found_ms} ms");
}

#[test]
fn a_quantised_engine_has_a_type_and_a_precision_for_every_layer() {
    let trace = import(&["mobilenet.layers.json", "mobilenet.profile.json"]);
    assert_figures(&trace, 73, 6610, 0.470389, 1e-6);
    assert!(trace.layers.rows().iter().all(|l| l.kind.is_some() && l.precision.is_some()));
    assert_eq!(trace.layers.rows().iter().filter(|layer| layer.is_reformat).count(), 18);
    assert_eq!(trace.run.warnings, [""; 0]);
}

#[test]
fn each_row_of_inference_times_is_a_command() {
    let trace = import(&["resnet.times.json", "resnet.profile.json", "resnet.layers.json"]);
    assert_figures(&trace, 103, 1, 12.399744, 1e-6);
    assert_eq!(trace.events.commands.len(), 263);
    assert_eq!(trace.run.warnings, [""; 0]);
}

#[test]
fn the_default_verbosity_is_read() {
    let trace = import(&["names-only.layers.json", "names-only.profile.json"]);
    // Totals and averages are each rounded to six digits.
    assert_figures(&trace, 86, 11, 403.815802, 5e-4);
    assert_eq!(trace.run.warnings, [""; 0]);
}

#[test]
fn a_log_keeps_its_times_beside_another_build_s_layers() {
    assert_eq!(import(&["mnist.layers.json"]).layers.len(), 9);
    assert_eq!(import(&["mnist.dump-profile.log"]).run.warnings, [""; 0]);
    let trace = import(&["mnist.dump-profile.log", "mnist.layers.json"]);
    assert_figures(&trace, 15, 18362, 0.0833, 5e-5);
    assert!(trace.run.warnings[0].starts_with("2 of 15 profiled layers matched"));
}
