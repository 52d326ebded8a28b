//! The host's part of the pipeline.

pub(crate) const WIDTH: usize = 640;
pub(crate) const HEIGHT: usize = 360;

/// Makes a frame of rings that spread over time.
#[crosscut::instrument]
pub(crate) fn decode(number: u32) -> Vec<f32> {
    let pixel = |index: usize| {
        let (x, y) = ((index % WIDTH) as f32 - 320.0, (index / WIDTH) as f32 - 180.0);
        let phase = (x * x + y * y).sqrt() / 24.0 - number as f32 / 10.0;
        phase.rem_euclid(1.0).round()
    };
    (0..WIDTH * HEIGHT).map(pixel).collect()
}

/// The size of a frame in bytes, once it is coded as runs of sixteen shades.
#[crosscut::instrument]
pub(crate) fn encode(frame: &[f32]) -> usize {
    2 * frame.chunk_by(|a, b| (a * 15.0) as u8 == (b * 15.0) as u8).count()
}
