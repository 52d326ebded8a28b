//! Reports on scripted programs, whose true times are known.

mod diff;
mod filter;
mod findings;
mod idle;
mod path;
mod ranks;
mod streaming;
mod threads;
mod totals;
mod what_if;

use crosscut_analysis::{FunctionRow, Report, SpanRow};
use crosscut_testkit::script::Script;
use crosscut_trace::{Layer, Origin, Trace};

fn report(act: impl FnOnce(&mut Script)) -> Report {
    Report::of(&Script::run(act))
}

fn function<'a>(report: &'a Report, name: &str) -> &'a FunctionRow {
    report.functions.iter().find(|row| row.name == name).unwrap()
}

fn span<'a>(report: &'a Report, name: &str) -> &'a SpanRow {
    report.spans.iter().find(|row| row.name == name).unwrap()
}

fn warns(report: &Report, words: &str) -> bool {
    report.warnings.iter().any(|warning| warning.text.contains(words))
}

/// An imported network: each layer's name, type and average time.
fn engine(iterations: u64, layers: &[(&str, &str, u64)]) -> Trace {
    let mut trace = Trace::default();
    trace.run.origin = Origin::Imported;
    for &(name, kind, average_ns) in layers {
        let mut layer = Layer::new(name);
        (layer.kind, layer.is_reformat) = (Some(kind.into()), kind == "Reformat");
        (layer.iterations, layer.total_ns) = (Some(iterations), Some(iterations * average_ns));
        trace.layers.push(layer);
    }
    trace
}
