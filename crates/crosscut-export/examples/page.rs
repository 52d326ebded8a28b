//! Writes a trace's HTML report: `cargo run --example page -- run.crosscut > run.html`.

use crosscut_analysis::Report;
use crosscut_trace::Trace;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let trace = Trace::open(std::env::args_os().nth(1).unwrap_or_else(|| "run.crosscut".into()))?;
    Ok(crosscut_export::html::write(&trace, &Report::of(&trace), std::io::stdout().lock())?)
}
