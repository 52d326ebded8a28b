//! Finds out for whom PyTorch's backward pass works.
//!
//! A call of `backward()` hands its work to a thread of the autograd engine, and blocks. Ranges are
//! per thread, so by themselves they would leave most of a training step's kernels outside the step.
//! The engine's thread therefore borrows twice:
//!
//! - Its ranges and frames continue those that are open on the *calling thread* at that time.
//! - Where the file links a backward operator to a forward one, that comes in between, with the
//!   operators around it. The annotations around it do not: one called `forward` must not grow.
//!
//! ```text
//! ProfilerStep ► backward │ aten::linear ► aten::addmm │ AddmmBackward0 ► aten::mm
//!  calling thread, now    │ forward operator, earlier  │ engine's thread, now
//! ```

use crosscut_trace::StackId;
use foldhash::HashMap;

use crate::{Range, RangeKind, events::ThreadEvents};

/// What PyTorch calls the engine's threads, before their numbers.
const ENGINE_THREAD: &str = "pt_autograd";

/// A link's end lies at most this many ranges after its operator, since others can start with it.
const NEARBY_RANGES: usize = 8;

/// What is open on a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Context {
    pub(crate) stack: Option<StackId>,
    pub(crate) scope: Option<StackId>,
}

/// Each change of the calling thread's context, with its time.
#[derive(Debug, Default)]
pub(crate) struct History(Vec<(i64, Context)>);

impl History {
    /// Changes must come in order of time.
    pub(crate) fn push(&mut self, time_ns: i64, context: Context) {
        self.0.push((time_ns, context));
    }

    pub(crate) fn at(&self, time_ns: i64) -> Context {
        let changes_so_far = self.0.partition_point(|&(change_ns, _)| change_ns <= time_ns);
        self.0[..changes_so_far].last().map(|&(_, context)| context).unwrap_or_default()
    }
}

pub(crate) fn has_steps(events: &ThreadEvents) -> bool {
    events.ranges.iter().any(|range| range.kind == RangeKind::Step)
}

/// A backward pass on the CPU runs on the calling thread, which is usually the process's first.
pub(crate) fn is_engine_thread(pid: u32, tid: u32, name: &str, events: &ThreadEvents) -> bool {
    let runs_backward = || events.ranges.iter().any(|range| range.kind == RangeKind::Backward);
    name.contains(ENGINE_THREAD) || (tid != pid && runs_backward() && !has_steps(events))
}

/// The ID of each backward operator's link, by its index among the thread's sorted ranges.
pub(crate) fn links_by_range(events: &ThreadEvents) -> HashMap<usize, u64> {
    let linked = events.backward_links.iter().filter_map(|link| {
        let index = backward_operator_at(&events.ranges, link.time_ns)?;
        Some((index, link.id))
    });
    linked.collect()
}

fn backward_operator_at(ranges: &[Range], time_ns: i64) -> Option<usize> {
    let is_there = |&index: &usize| {
        ranges[index].kind == RangeKind::Backward && time_ns <= ranges[index].time.end_ns
    };
    let begun = ranges.partition_point(|range| range.time.start_ns <= time_ns);
    let operator = (0..begun).rev().take(NEARBY_RANGES).find(is_there)?;
    // The engine wraps each operator in a range of its own, which also sums up its gradients.
    let wrapper = operator.checked_sub(1).filter(|&before| {
        ranges[before].kind == RangeKind::Backward
            && ranges[before].time.encloses(ranges[operator].time)
    });
    Some(wrapper.unwrap_or(operator))
}
