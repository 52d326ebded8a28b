//! Prints every entry of the journal whose folder is given.

use std::{env, error::Error, path::Path};

use crosscut_journal::Journal;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: dump JOURNAL")?;
    for stream in Journal::open_to_read(Path::new(&folder))?.inventory()?.streams {
        let mut entries = stream.entries()?;
        while let Some((ticks, entry)) = entries.read()? {
            println!("{} {ticks} {entry:?}", stream.id());
        }
    }
    Ok(())
}
