//! Finds the edges in a short video. Unless given `--build-once`, it makes a common mistake.

mod filters;
mod video;

use anyhow::{Context as _, Result};
use ocl::{Context, Device, Platform, Queue};

use crate::filters::Filters;

const FRAMES: u32 = 40;

fn main() -> Result<()> {
    let builds_once = std::env::args().any(|argument| argument == "--build-once");
    let platform = Platform::first().context("there is no OpenCL driver")?;
    let device = Device::first(platform)?;
    let context = Context::builder().platform(platform).devices(device).build()?;
    let queue = Queue::new(&context, device, None)?;

    let mut filters = Filters::new(&context, &queue)?;
    let mut bytes = 0;
    for number in 0..FRAMES {
        let _frame = crosscut::span!("frame", number = number);
        if number > 0 && !builds_once {
            filters = Filters::new(&context, &queue)?;
        }
        let mut frame = video::decode(number);
        filters.apply(&mut frame)?;
        bytes += video::encode(&frame);
    }
    println!("outlined {FRAMES} frames into {} KiB", bytes / 1024);
    Ok(())
}
