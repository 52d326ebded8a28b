//! Profiles itself by page faults, and saves `faults.crosscut`.

use std::{error::Error, hint::black_box};

use crosscut_record::{Options, Recording};

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = Options::default();
    options.sample_on = Some("page-faults".into());
    let recording = Recording::start(options)?;
    black_box(vec![1u8; 1 << 28]);
    Ok(recording.finish()?.save("faults.crosscut")?)
}
