//! Puts each event on the timeline as what its category says it is.

use crosscut_import::{
    ApiCall, DeviceCommand, Frame, Instant, Interval, Link, Range, RangeKind, ThreadKey, Timeline,
    Work,
};
use crosscut_trace::{Id, Operation};
use foldhash::HashMap;

use crate::{
    ReadError,
    event::{Event, Field},
    json,
    names::Names,
    notices::Omissions,
};

#[derive(Default)]
pub(crate) struct Converter {
    timeline: Timeline,
    names: Names,
    /// The numbers that stand for process and thread IDs that are words.
    numbered_ids: HashMap<Vec<u8>, u32>,
    omissions: Omissions,
}

impl Converter {
    /// `was_invalid` says that the event was not valid JSON.
    pub(crate) fn add(&mut self, event: &Event<'_>, was_invalid: bool) {
        self.names.met_invalid = was_invalid;
        match self.convert(event) {
            Some(()) => self.omissions.repaired += u64::from(self.names.met_invalid),
            None => self.count_unreadable(),
        }
    }

    pub(crate) fn count_unreadable(&mut self) {
        self.omissions.unreadable += 1;
    }

    pub(crate) fn finish(mut self) -> Result<Timeline, ReadError> {
        if self.timeline.is_empty() {
            return Err(self.omissions.into_error());
        }
        for notice in self.omissions.into_notices() {
            self.timeline.builder().notice(notice);
        }
        Ok(self.timeline)
    }

    /// `None` if the event lacks a field that it needs. Categories in capitals are those of 2021.
    fn convert(&mut self, event: &Event<'_>) -> Option<()> {
        match (event.phase, event.category) {
            (b"X", b"python_function") => self.add_frame(event)?,
            (b"X", b"cpu_op" | b"Operator") => self.add_range(event, RangeKind::Operator)?,
            (b"X", b"user_annotation") => self.add_range(event, RangeKind::Annotation)?,
            (b"X", b"cuda_runtime" | b"cuda_driver" | b"Runtime") => self.add_call(event)?,
            (b"X", b"kernel" | b"Kernel") => {
                let operation = self.names.kernel(&mut self.timeline, event.name);
                self.add_command(event, operation);
            }
            (b"X", b"gpu_memcpy" | b"Memcpy") => {
                let operation = self.names.copy(&mut self.timeline, event.name);
                self.add_command(event, operation);
            }
            (b"X", b"gpu_memset" | b"Memset") => {
                let operation = self.timeline.operation(Work::Fill);
                self.add_command(event, operation);
            }
            (b"s" | b"f", b"fwdbwd" | b"forward_backward") => self.add_link(event)?,
            (b"i" | b"I", _) if event.name == b"[memory]" => self.omissions.memory_events += 1,
            (b"i" | b"I", b"cpu_instant_event") => self.add_instant(event)?,
            (b"M", _) => self.add_name(event),

            // These draw the host's ranges and waits again on the device's tracks.
            (b"X", b"gpu_user_annotation" | b"cuda_sync") => {}
            // These arrows repeat the correlation IDs.
            (b"s" | b"f" | b"t", b"ac2g" | b"async" | b"async_cpu_to_gpu") => {}
            // These are about the profiler itself.
            (b"X", b"overhead") => self.omissions.overhead_events += 1,
            (b"X", b"Trace") | (b"i" | b"I", b"") => {}
            (b"", b"") => return None,
            _ => self.omissions.count_unknown(event),
        }
        Some(())
    }

    fn add_frame(&mut self, event: &Event<'_>) -> Option<()> {
        // All threads that ran no operator get the ID 0, so their frames would mix.
        if event.tid == b"0" {
            self.omissions.frames_without_thread += 1;
            return Some(());
        }
        let time = interval(event)?;
        let location = self.names.frame(&mut self.timeline, event.name);
        let thread = self.thread(event);
        self.timeline.add_frame(thread, Frame { time, location });
        Some(())
    }

    fn add_range(&mut self, event: &Event<'_>, kind: RangeKind) -> Option<()> {
        let args = &event.args;
        let time = interval(event)?;
        let mut name = self.names.range(&mut self.timeline, event.name);
        name.fields.extend(fields([("shapes", args.shapes), ("types", args.types)]));
        let is_backward = number(args.forward_thread) > Some(0);
        let range = Range {
            time,
            label: name.label,
            kind: if is_backward { RangeKind::Backward } else { name.kind.unwrap_or(kind) },
            order: number(args.operator_number).unwrap_or(0) as u32,
            stack: self.names.call_stack(&mut self.timeline, args.call_stack),
            detail: self.timeline.detail(None, name.fields),
        };
        let thread = self.thread(event);
        self.timeline.add_range(thread, range);
        Some(())
    }

    fn add_call(&mut self, event: &Event<'_>) -> Option<()> {
        let call = ApiCall {
            time: interval(event)?,
            name: self.names.call(&mut self.timeline, event.name),
            correlation: number(event.args.correlation).unwrap_or(0),
        };
        let thread = self.thread(event);
        self.timeline.add_call(thread, call);
        Some(())
    }

    /// A command's track is its device and stream, which serves if its arguments do not say.
    fn add_command(&mut self, event: &Event<'_>, operation: Id<Operation>) {
        let args = &event.args;
        let parameters = fields([
            ("grid", args.grid),
            ("block", args.block),
            ("registers", args.registers),
            ("shared_memory", args.shared_memory),
        ]);
        let command = DeviceCommand {
            pid: None,
            device: self.id(if args.device.is_empty() { event.pid } else { args.device }),
            stream: self.id(if args.stream.is_empty() { event.tid } else { args.stream }).into(),
            correlation: number(args.correlation).unwrap_or(0),
            operation,
            // CUPTI gives two zeros for a command whose times it could not collect.
            time: interval(event).filter(|&time| time != Interval::new(0, 0)),
            detail: self.timeline.detail(number(args.bytes), parameters.collect()),
        };
        self.timeline.add_command(command);
    }

    fn add_link(&mut self, event: &Event<'_>) -> Option<()> {
        let link = Link { time_ns: json::nanoseconds(event.start_us)?, id: number(event.flow_id)? };
        let thread = self.thread(event);
        if event.phase == b"s" {
            self.timeline.add_forward_link(thread, link);
        } else {
            self.timeline.add_backward_link(thread, link);
        }
        Some(())
    }

    fn add_instant(&mut self, event: &Event<'_>) -> Option<()> {
        let time_ns = json::nanoseconds(event.start_us)?;
        let label = self.names.range(&mut self.timeline, event.name).label;
        let thread = self.thread(event);
        self.timeline.add_instant(thread, Instant { time_ns, label, detail: None });
        Some(())
    }

    fn add_name(&mut self, event: &Event<'_>) {
        let (pid, tid) = (self.id(event.pid), self.id(event.tid));
        let name = json::decode(event.args.name).text;
        match event.name {
            b"process_name" => self.timeline.name_process(pid, name),
            b"thread_name" => self.timeline.name_thread(pid, tid, thread_name(&name).into()),
            _ => {}
        }
    }

    fn thread(&mut self, event: &Event<'_>) -> ThreadKey {
        let (pid, tid) = (self.id(event.pid), self.id(event.tid));
        self.timeline.thread(pid, tid)
    }

    /// An ID can be negative, which is the low half of a `pthread_t`, or words such as `stream 7`.
    fn id(&mut self, field: Field<'_>) -> u32 {
        if let Some(id) = json::integer(field) {
            return id as u32;
        }
        let unused = u32::MAX - self.numbered_ids.len() as u32;
        *self.numbered_ids.entry(field.into()).or_insert(unused)
    }
}

fn number(field: Field<'_>) -> Option<u64> {
    json::integer(field)?.try_into().ok()
}

fn interval(event: &Event<'_>) -> Option<Interval> {
    let start_ns = json::nanoseconds(event.start_us)?;
    let end_ns = start_ns.checked_add(json::nanoseconds(event.duration_us)?)?;
    Some(Interval::new(start_ns, end_ns))
}

fn fields<'a, const N: usize>(
    named: [(&'a str, Field<'a>); N],
) -> impl Iterator<Item = (String, String)> {
    let compacted = named.into_iter().map(|(name, value)| (name, json::compact(value)));
    let present = compacted.filter(|(_, value)| !["", "[]"].contains(&value.as_str()));
    present.map(|(name, value)| (name.into(), value))
}

/// The name inside `thread 598009 (pt_autograd_0)`.
fn thread_name(written: &str) -> &str {
    let inside = || written.strip_prefix("thread ")?.split_once(" (")?.1.strip_suffix(')');
    inside().unwrap_or(written)
}
