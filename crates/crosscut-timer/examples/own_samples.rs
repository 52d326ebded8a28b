//! Samples its own main thread for a moment, as the agent would a program's.

use std::time::{Duration, Instant};

fn main() -> std::io::Result<()> {
    let (buffer, file) = crosscut_timer::SampleBuffer::create(1_000_000)?;
    crosscut_timer::start(&file);
    let begun = Instant::now();
    while begun.elapsed() < Duration::from_millis(50) {}
    buffer.empty(|sample| println!("{:#x} for {} ms", sample.registers.ip, sample.weight));
    Ok(())
}
