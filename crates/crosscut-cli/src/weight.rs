//! What stacks are weighted by, on the command line.

use crosscut_export::Weight;
use crosscut_trace::Trace;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum WeightArg {
    Cpu,
    Device,
    Blocked,
}

/// The weight that was `asked` for. Otherwise it is CPU time if the trace was sampled, or else device time.
pub(crate) fn choose(asked: Option<WeightArg>, trace: &Trace) -> Weight {
    match asked {
        Some(WeightArg::Cpu) => Weight::Cpu,
        Some(WeightArg::Blocked) => Weight::Blocked,
        None if trace.run.sampling.is_some() => Weight::Cpu,
        Some(WeightArg::Device) | None => Weight::Device,
    }
}
