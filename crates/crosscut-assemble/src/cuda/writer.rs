//! Writes one process's CUDA calls in order of time, each with its commands and what it waited for.

mod commands;

use crosscut_journal::cuda::{Activity, StreamCall};
use crosscut_trace::{Call, Class, Dependency, EventId, Id, Operation, Process, Site, Thread};
use itertools::Itertools;

use super::{
    Output, Surroundings,
    journalled::{CudaCall, Delivered, Loading, ProcessCuda},
    matching,
    order::{Frontier, StreamKey, StreamOrder},
    queues::ProcessQueues,
};
use crate::rows::{CallFacts, CallRow, NEVER, RawSite};

/// What a call is named in which the driver loads or compiles a kernel at its first launch.
const LOADING_CALL: &str = "loading at launch";

pub(super) struct ProcessWriter<'a, 'b> {
    cuda: &'a ProcessCuda,
    around: Surroundings<'a>,
    out: &'a mut Output<'b>,
    queues: ProcessQueues,
    order: StreamOrder,
}

/// A call that goes into the trace, with times on the trace's clock.
struct HostCall {
    id: EventId,
    raw: RawSite,
    /// It has the scope, and may get another operation.
    site: Site,
    start_ns: u64,
    end_ns: u64,
    /// Whether `end_ns` is when it returned, and not the end of its thread or of the window.
    has_returned: bool,
}

/// CUPTI's records for one launch.
#[derive(Clone, Copy)]
struct Records<'a> {
    commands: &'a [Delivered<Activity>],
    loads: &'a [Delivered<Loading>],
    /// Whether an earlier call has its commands.
    is_repeat: bool,
}

/// Takes off the first records, as far as they belong to `launch`.
fn take_of<'a, T>(records: &mut &'a [Delivered<T>], launch: Option<usize>) -> &'a [Delivered<T>] {
    let count = records.iter().take_while(|record| record.launch == launch).count();
    records.split_off(..count).unwrap_or_default()
}

fn row_of(call: &CudaCall, around: Surroundings) -> CallRow {
    around.streams.rows[&call.written_in].calls.at(call.row)
}

fn is_refused(call: &CudaCall, around: Surroundings<'_>) -> bool {
    row_of(call, around).facts == CallFacts::OnCudaStream { is_refused: true }
}

impl ProcessWriter<'_, '_> {
    pub(super) fn write(
        process: Id<Process>,
        mut cuda: ProcessCuda,
        around: Surroundings<'_>,
        out: &mut Output<'_>,
    ) {
        let repeats = matching::match_records(&mut cuda, |call| is_refused(call, around));
        let queues = ProcessQueues::new(process, &cuda, &mut out.devices, out.builder);
        let order = StreamOrder::default();
        let mut writer = ProcessWriter { cuda: &cuda, around, out, queues, order };

        let mut commands = &cuda.commands[..];
        let mut loads = &cuda.loads[..];
        take_of(&mut loads, None);
        let without_launch = take_of(&mut commands, None).iter().map(|it| writer.with_time(it));
        let mut without_launch = without_launch.sorted_by_key(|&(time_ns, _)| time_ns).peekable();
        for (index, call) in cuda.calls.iter().enumerate() {
            while let Some(earlier) = without_launch.next_if(|&(ns, _)| ns <= call.start_ns) {
                writer.write_without_launch(earlier);
            }
            let records = Records {
                commands: take_of(&mut commands, Some(index)),
                loads: take_of(&mut loads, Some(index)),
                is_repeat: repeats.contains(&index),
            };
            writer.add_call(call, records);
        }
        without_launch.for_each(|later| writer.write_without_launch(later));
    }

    fn add_call(&mut self, call: &CudaCall, records: Records<'_>) {
        let key = |stream| StreamKey::of(stream, call.thread);
        let mut host_call = self.host_call(call);
        let mut awaited = Frontier::default();
        match call.effect {
            StreamCall::EndCapture(stream) => {
                key(stream).into_iter().for_each(|key| self.order.end_capture(key));
            }
            _ if is_refused(call, self.around) => {}
            StreamCall::Launch { stream, kind, .. } => match &mut host_call {
                Some(launch) => awaited = self.launch(call, launch, stream, kind, records),
                None => self.order.advance_by_unknown(stream.context, key(stream)),
            },
            StreamCall::SynchronizeEvent(event) => awaited = self.order.event_frontier(event),
            StreamCall::SynchronizeStream(stream) => {
                awaited = key(stream).map(|it| self.order.frontier(it).clone()).unwrap_or_default();
            }
            StreamCall::SynchronizeContext(id) => awaited = self.order.synchronize_context(id),
            other => _ = self.change_order(other, call.thread),
        }
        if let Some(host_call) = host_call {
            self.write_call(&host_call, &awaited);
            self.write_loading(&host_call, records.loads);
        }
    }

    /// Follows a call that neither launches nor waits.
    fn change_order(&mut self, effect: StreamCall, thread: Id<Thread>) -> Option<()> {
        let key = |stream| StreamKey::of(stream, thread);
        match effect {
            StreamCall::Untimed(stream) if !self.order.is_captured(key(stream)) => {
                self.order.advance_by_unknown(stream.context, key(stream));
            }
            StreamCall::RecordEvent(stream, event) => self.order.record_event(key(stream)?, event),
            StreamCall::WaitEvent(stream, event) => self.order.wait_for_event(key(stream)?, event),
            StreamCall::Create { stream, is_blocking } => {
                self.order.create(key(stream)?, is_blocking.then_some(stream.context));
            }
            StreamCall::BeginCapture(stream) => self.order.begin_capture(key(stream)?),
            _ => {}
        }
        Some(())
    }

    /// `None` if the call began outside the window.
    fn host_call(&mut self, call: &CudaCall) -> Option<HostCall> {
        let Surroundings { streams, processes, scopes, window } = self.around;
        let row = Some(row_of(call, self.around)).filter(|row| window.contains(row.start_ns))?;
        let raw = streams.shared.sites[row.site];
        let mut site = raw.site;
        site.scope = scopes.get(&call.thread).and_then(|scopes| scopes.at(row.start_ns));
        Some(HostCall {
            id: self.out.builder.reserve_ids(1),
            raw,
            site,
            start_ns: window.clip(row.start_ns),
            end_ns: window.clip(processes.end_or_stop(call.thread, row.start_ns, row.end_ns)),
            has_returned: row.end_ns != NEVER && window.contains(row.end_ns),
        })
    }

    fn write_call(&mut self, host_call: &HostCall, awaited: &Frontier) {
        let &HostCall { id, site, start_ns, end_ns, has_returned, .. } = host_call;
        let Output { builder, times, events, .. } = self.out;
        let mut call = Call::new(builder.add(site), start_ns, end_ns);
        call.id = Some(id);
        events.entry(site.thread).or_default().calls.push(call);

        for command in &awaited.commands {
            builder.push(Dependency::new(id, start_ns, Some(command.id)));
            if let Some(command_end_ns) = command.end_ns.filter(|_| has_returned) {
                let late_ns = command_end_ns.saturating_sub(end_ns);
                times.note_error(builder[command.queue].device, late_ns);
            }
        }
        if awaited.has_unknown {
            builder.push(Dependency::new(id, start_ns, None));
        }
    }

    /// Writes the parts of a launch in which code was loaded, as builds. Records of those can nest.
    fn write_loading(&mut self, launch: &HostCall, loads: &[Delivered<Loading>]) {
        let Output { builder, events, .. } = self.out;
        let inside = |ns| self.around.window.clip(ns).clamp(launch.start_ns, launch.end_ns);
        let parts = loads.iter().map(|it| inside(it.record.start_ns)..inside(it.record.end_ns));
        let apart = parts.filter(|part| !part.is_empty()).coalesce(|first, next| {
            if next.start <= first.end {
                Ok(first.start..first.end.max(next.end))
            } else {
                Err((first, next))
            }
        });
        for part in apart {
            let mut site = launch.site;
            site.operation = builder.add(Operation::new(LOADING_CALL, Class::Build));
            let mut call = Call::new(builder.add(site), part.start, part.end);
            call.id = Some(builder.reserve_ids(1));
            events.entry(site.thread).or_default().calls.push(call);
        }
    }
}
