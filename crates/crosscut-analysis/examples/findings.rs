//! Prints the findings of a trace: `cargo run --example findings -- run.crosscut`.

use crosscut_analysis::{Report, units::time};
use crosscut_trace::{ReadError, Trace};

fn main() -> Result<(), ReadError> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "run.crosscut".into());
    for finding in Report::of(&Trace::open(path)?).findings {
        println!("{} costs {}. {}", finding.id, time(finding.cost_ns), finding.message);
    }
    Ok(())
}
