//! Says which format each file on the command line has.

use std::{fs::File, io, path::Path};

use crosscut_import::{Format, Input};

fn main() -> io::Result<()> {
    for path in std::env::args().skip(1) {
        let input = Input::new(File::open(&path)?)?;
        println!("{path}: {:?}", Format::of(Path::new(&path), &input));
    }
    Ok(())
}
