//! The device's part of the pipeline.

use ocl::{Buffer, Context, Kernel, Program, Queue, Result};

use crate::video::{HEIGHT, WIDTH};

/// The three kernels, which pass a frame back and forth between two buffers.
pub(crate) struct Filters {
    queue: Queue,
    buffers: [Buffer<f32>; 2],
    program: Program,
}

impl Filters {
    #[crosscut::instrument(name = "set up filters")]
    pub(crate) fn new(context: &Context, queue: &Queue) -> Result<Self> {
        let program = Program::builder().src(include_str!("filters.cl")).build(context)?;
        let buffer = || Buffer::builder().queue(queue.clone()).len(WIDTH * HEIGHT).build();
        Ok(Self { queue: queue.clone(), buffers: [buffer()?, buffer()?], program })
    }

    #[crosscut::instrument(name = "filter")]
    pub(crate) fn apply(&self, frame: &mut [f32]) -> Result<()> {
        self.buffers[0].write(&*frame).enq()?;
        self.denoise()?;
        self.outline()?;
        self.buffers[1].read(frame).enq()
    }

    #[crosscut::instrument]
    fn denoise(&self) -> Result<()> {
        self.launch("blur", 0)
    }

    #[crosscut::instrument]
    fn outline(&self) -> Result<()> {
        self.launch("find_edges", 1)?;
        self.launch("tone_map", 0)
    }

    #[allow(unsafe_code)]
    fn launch(&self, kernel: &str, from: usize) -> Result<()> {
        let mut builder = Kernel::builder();
        builder.program(&self.program).name(kernel).queue(self.queue.clone());
        builder
            .global_work_size([WIDTH, HEIGHT])
            .arg(&self.buffers[from])
            .arg(&self.buffers[1 - from]);
        // SAFETY: each kernel stays within two buffers of the size of its range.
        unsafe { builder.build()?.enq() }
    }
}
