//! Prints the frames at addresses in a file: `symbolise /usr/bin/ls 0x61d0 0x4730`.

use std::{error::Error, fs::File, path::PathBuf};

use crosscut_symbols::Symbols;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = PathBuf::from(arguments.next().ok_or("usage: symbolise FILE ADDRESS...")?);
    let symbols = Symbols::open(&File::open(&path)?, &path)?;
    for argument in arguments {
        let address = u64::from_str_radix(argument.trim_start_matches("0x"), 16)?;
        let frames = symbols.frames(address);
        if frames.is_empty() {
            let start = symbols.function_start(address).unwrap_or(address);
            println!("{address:#x} {}+{start:#x}", path.display());
        }
        for (depth, frame) in frames.iter().enumerate() {
            let (file, line) = (frame.file.as_deref().unwrap_or("?"), frame.line.unwrap_or(0));
            println!("{address:#x} {}{} {file}:{line}", "  ".repeat(depth), frame.name);
        }
    }
    Ok(())
}
