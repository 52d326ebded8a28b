//! Events as a file gives them: on its own clock, and not yet joined to each other.

use crosscut_trace::{Detail, Id, Label, Location, Operation, StackId};

use crate::CallName;

/// A stretch of the file's clock. It holds its start, but not its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// When it began.
    pub start_ns: i64,
    /// When it ended.
    pub end_ns: i64,
}

impl Interval {
    /// The end of a range that was never closed.
    pub const UNFINISHED: i64 = i64::MAX;

    /// From `start_ns` up to `end_ns`.
    pub fn new(start_ns: i64, end_ns: i64) -> Self {
        Self { start_ns, end_ns }
    }

    pub(crate) fn moment(time_ns: i64) -> Self {
        Self::new(time_ns, time_ns)
    }

    pub(crate) fn encloses(self, other: Self) -> bool {
        self.start_ns <= other.start_ns && other.end_ns <= self.end_ns
    }
}

/// An operator, an annotation or an NVTX range.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    /// When it was open.
    pub time: Interval,
    /// Its folded name.
    pub label: Id<Label>,
    /// What it stands for.
    pub kind: RangeKind,
    /// Of ranges with equal times, the one with the lowest number is the outermost.
    pub order: u32,
    /// The stack that began it, in a file that has no [`Frame`]s.
    pub stack: Option<StackId>,
    /// Its parameters.
    pub detail: Option<Id<Detail>>,
}

/// What a range stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKind {
    /// Whatever its author meant.
    Annotation,
    /// One iteration of the program's main loop.
    Step,
    /// One of a framework's operators.
    Operator,
    /// An operator that PyTorch's autograd engine ran to compute a gradient.
    Backward,
}

/// One call of a Python function.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// When it was on the stack.
    pub time: Interval,
    /// The function.
    pub location: Location,
}

/// A call into CUDA or HIP.
#[derive(Clone, Copy, Debug)]
pub struct ApiCall {
    /// When the thread was in it.
    pub time: Interval,
    /// Which function it is.
    pub name: CallName,
    /// What its commands know it by, within its process; 0 for nothing.
    pub correlation: u64,
}

/// A kernel, a copy or a fill.
#[derive(Clone, Copy, Debug)]
pub struct DeviceCommand {
    /// Its process; `None` in a file of one process, where commands do not say.
    pub pid: Option<u32>,
    /// Its device's number.
    pub device: u32,
    /// Its stream's number.
    pub stream: u64,
    /// That of the call that launched it; 0 for none.
    pub correlation: u64,
    /// What it did.
    pub operation: Id<Operation>,
    /// When it ran, if that is known.
    pub time: Option<Interval>,
    /// Its parameters.
    pub detail: Option<Id<Detail>>,
}

/// A named moment on a thread.
#[derive(Clone, Copy, Debug)]
pub struct Instant {
    /// The moment.
    pub time_ns: i64,
    /// Its folded name.
    pub label: Id<Label>,
    /// Its parameters.
    pub detail: Option<Id<Detail>>,
}

/// What a running thread was doing at one moment.
#[derive(Clone, Copy, Debug)]
pub struct CpuSample {
    /// The moment.
    pub time_ns: i64,
    /// How much it counts for.
    pub weight: u32,
    /// Its stack.
    pub stack: Option<StackId>,
}

/// One end of the link from a forward operator to the backward one that computes its gradient.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// When the operator began.
    pub time_ns: i64,
    /// What both ends share.
    pub id: u64,
}

/// All that happened on one thread.
#[derive(Debug, Default)]
pub(crate) struct ThreadEvents {
    pub(crate) ranges: Vec<Range>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) calls: Vec<ApiCall>,
    pub(crate) instants: Vec<Instant>,
    pub(crate) samples: Vec<CpuSample>,
    pub(crate) forward_links: Vec<Link>,
    pub(crate) backward_links: Vec<Link>,
}

impl ThreadEvents {
    /// The times of everything but the links, which only point at ranges.
    pub(crate) fn times(&self) -> impl Iterator<Item = Interval> + '_ {
        let ranges = self.ranges.iter().map(|range| range.time);
        let frames = self.frames.iter().map(|frame| frame.time);
        let calls = self.calls.iter().map(|call| call.time);
        let instants = self.instants.iter().map(|instant| Interval::moment(instant.time_ns));
        let samples = self.samples.iter().map(|sample| Interval::moment(sample.time_ns));
        ranges.chain(frames).chain(calls).chain(instants).chain(samples)
    }

    /// Keeps the events whose times pass `test`.
    pub(crate) fn retain(&mut self, mut test: impl FnMut(Interval) -> bool) {
        self.ranges.retain(|range| test(range.time));
        self.frames.retain(|frame| test(frame.time));
        self.calls.retain(|call| test(call.time));
        self.instants.retain(|instant| test(Interval::moment(instant.time_ns)));
        self.samples.retain(|sample| test(Interval::moment(sample.time_ns)));
    }

    /// Sorts each list by start, with an outer interval before those inside it.
    pub(crate) fn sort(&mut self) {
        let outer_first = |time: Interval| (time.start_ns, std::cmp::Reverse(time.end_ns));
        self.ranges.sort_by_key(|range| (outer_first(range.time), range.order));
        self.frames.sort_by_key(|frame| outer_first(frame.time));
        self.calls.sort_by_key(|call| outer_first(call.time));
        self.instants.sort_by_key(|instant| instant.time_ns);
        self.samples.sort_by_key(|sample| sample.time_ns);
        self.forward_links.sort_by_key(|link| link.time_ns);
    }
}
