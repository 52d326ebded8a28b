//! Shows the level that a request gets from an engine built at each level.

use crosscut_verbosity::{ProfilingVerbosity, UnknownVerbosity};

fn main() -> Result<(), UnknownVerbosity> {
    let asked: ProfilingVerbosity =
        std::env::args().nth(1).as_deref().unwrap_or("kVERBOSE").parse()?;
    for value in 0..3 {
        let built = ProfilingVerbosity::try_from(value)?;
        println!("built with {built:<16} asked for {asked}, got {}", asked.clamp_to(built));
    }
    Ok(())
}
