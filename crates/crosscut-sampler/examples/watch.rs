//! Prints where the process with the given ID is, for one second.

use std::{error::Error, thread, time::Duration};

use crosscut_sampler::{Frame, Observation, PerfSampler, Sampler, Target, Trigger};

fn main() -> Result<(), Box<dyn Error>> {
    let pid = std::env::args().nth(1).ok_or("usage: watch PID")?.parse()?;
    let mut sampler = PerfSampler::watch(Target::Running(vec![pid]))?;
    sampler.sample(Trigger::CpuTime { period_ns: 50_000_000, adapts: false }, true)?;
    thread::sleep(Duration::from_secs(1));
    sampler.drain(&mut |observation| {
        if let Observation::Sample(sample) = observation
            && let Some(&Frame::Native(leaf)) = sample.frames.first()
            && let Some((image, address)) = sample.space.locate(leaf)
        {
            println!("{} {} {address:#x}", sample.tid, image.path().display());
        }
    });
    Ok(())
}
