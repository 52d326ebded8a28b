//! Profiles itself, without the command line, and saves `run.crosscut`.

use std::error::Error;

#[crosscut::instrument]
fn shuffle(count: u64) -> Vec<u64> {
    (0..count).map(|n| n.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = crosscut::Options::default();
    options.events = vec!["page-faults".into()];
    let recording = crosscut::Recording::start(options)?;

    let mut numbers = shuffle(1_000_000);
    {
        let _span = crosscut::span!("sort");
        numbers.sort_unstable();
    }

    recording.finish()?.save("run.crosscut")?;
    println!("wrote run.crosscut; see \"crosscut report\"");
    Ok(())
}
