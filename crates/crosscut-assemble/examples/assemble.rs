//! Says what the journal in the given folder holds.

use std::{env, error::Error, path::Path};

use crosscut_assemble::{Sources, assemble};
use crosscut_journal::Journal;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: assemble JOURNAL")?;
    let events = assemble(Sources::new(&Journal::open_to_read(Path::new(&folder))?))?.trace.events;
    println!(
        "{} commands, {} spans, {} samples",
        events.commands.len(),
        events.spans.len(),
        events.samples.len()
    );
    Ok(())
}
