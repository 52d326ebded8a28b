//! Joins each process's CUDA calls with the commands that CUPTI delivered afterwards.
//!
//! An OpenCL enqueue is a command. A CUDA launch is only a call: it may run nothing, as during stream
//! capture, or a thousand commands, as a graph does, and which device and stream ran them is known
//! only from their records. So the work is done in two steps:
//!
//! 1. [Match](matching) each record with its launch, by correlation ID.
//! 2. Go through the calls in order of time, [writing](writer) each with its commands. A
//!    [model of the streams](order) says meanwhile what each had to wait for.
//!
//! A launch that should have a record and has none gets an untimed command, so that counts hold
//! after a crash. A record that has no launch is kept too.

mod journalled;
mod matching;
mod operations;
mod order;
mod queues;
mod times;
mod writer;

use std::collections::BTreeMap;

use crosscut_trace::{Builder, Call, Command, Id, Process, Series, Thread};
use foldhash::HashMap;

pub(crate) use self::{journalled::ProcessCuda, operations::kernel_operation};
use self::{operations::Operations, queues::CudaDevices, times::TimeChecks, writer::ProcessWriter};
use crate::{
    details::Details, notices, process_table::ProcessTable, scopes::Scopes, streams::ThreadStreams,
    truncation::TruncatedShare, window::Window,
};

/// One thread's CUDA events, each in order of time.
#[derive(Default)]
pub(crate) struct CudaEvents {
    pub(crate) commands: Series<Command>,
    /// Those that do something to a stream. Others are written as any call is.
    pub(crate) calls: Series<Call>,
}

/// What the rest of assembly has found out.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) streams: &'a ThreadStreams,
    pub(crate) processes: &'a ProcessTable,
    pub(crate) scopes: &'a HashMap<Id<Thread>, Scopes>,
    pub(crate) window: Window,
}

/// What all processes add to.
struct Output<'a> {
    builder: &'a mut Builder,
    details: &'a mut Details,
    enqueue_stacks: &'a mut TruncatedShare,
    events: HashMap<Id<Thread>, CudaEvents>,
    devices: CudaDevices,
    operations: Operations,
    times: TimeChecks,
    without_launch: u64,
}

/// Gives each thread's events. Their dependencies and notices go straight to `builder`.
pub(crate) fn join(
    journalled: BTreeMap<Id<Process>, ProcessCuda>,
    surroundings: Surroundings<'_>,
    enqueue_stacks: &mut TruncatedShare,
    details: &mut Details,
    builder: &mut Builder,
) -> HashMap<Id<Thread>, CudaEvents> {
    if journalled.values().any(ProcessCuda::has_begun) {
        builder.notice(notices::cuda_untried());
    }
    let dropped = journalled.values().map(|it| it.dropped).fold(0, u64::saturating_add);
    if dropped > 0 {
        builder.notice(notices::cuda_records_dropped(dropped));
    }
    let mut output = Output {
        devices: CudaDevices::new(journalled.values(), builder),
        builder,
        details,
        enqueue_stacks,
        events: HashMap::default(),
        operations: Operations::default(),
        times: TimeChecks::default(),
        without_launch: 0,
    };
    for (process, cuda) in journalled {
        ProcessWriter::write(process, cuda, surroundings, &mut output);
    }

    let Output { builder, events, devices, times, without_launch, .. } = output;
    devices.tell_namesakes_apart(builder);
    times.finish(builder);
    if without_launch > 0 {
        builder.notice(notices::commands_without_launch(without_launch));
    }
    events
}
