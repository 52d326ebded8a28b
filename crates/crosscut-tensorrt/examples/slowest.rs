//! Prints an engine's ten slowest layers: `slowest profile.json layers.json`.

use std::{cmp::Reverse, error::Error, fs::File};

use crosscut_tensorrt::Import;

fn main() -> Result<(), Box<dyn Error>> {
    let mut import = Import::default();
    for path in std::env::args().skip(1) {
        import.add(&path, File::open(&path)?)?;
    }
    let trace = import.finish();
    let mut timed: Vec<_> =
        trace.layers.rows().iter().filter_map(|layer| Some((layer.total_ns?, layer))).collect();
    timed.sort_by_key(|&(total_ns, _)| Reverse(total_ns));
    for (total_ns, layer) in timed.iter().take(10) {
        let kind = layer.kind.as_deref().unwrap_or("?");
        println!("{total_ns:>14} ns  {} ({})", layer.name.escape_debug(), kind.escape_debug());
    }
    trace.run.warnings.iter().for_each(|warning| eprintln!("{warning}"));
    Ok(())
}
