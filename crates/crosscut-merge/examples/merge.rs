//! Merges traces: `merge OUT RANK…`.

use crosscut_merge::Merge;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let output = paths.next().ok_or("usage: merge OUT RANK...")?;
    let merge = Merge::plan(paths)?;
    merge.save(output)?;
    println!("{} ranks; {}", merge.ranks(), merge.alignment());
    merge.run().warnings.iter().for_each(|warning| eprintln!("{}", warning.escape_debug()));
    Ok(())
}
