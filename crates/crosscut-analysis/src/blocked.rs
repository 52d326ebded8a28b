//! Totals by the place at which threads were blocked.

use std::cmp::Reverse;

use crosscut_trace::{FunctionKind, StackId, Trace};
use itertools::Itertools;
use serde::Serialize;

use crate::{
    Place,
    context::Context,
    states::Spot,
    tally::{Sums, sum},
};

/// The time that threads were blocked in one call at one place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BlockedRow {
    /// What they were waiting for.
    pub reason: Reason,
    /// The system call, such as `read`, or the call of the device API.
    pub call: Option<String>,
    /// Their time there, summed.
    pub time_ns: u64,
    /// Whether they were a pool's threads, waiting for work.
    pub idle_pool: bool,
    /// The place. Its caller and span are those that have most of the time.
    #[serde(flatten)]
    pub place: Place,
}

/// What a blocked thread is waiting for, as far as its call tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A timer.
    Sleep,
    /// A lock, a condition or another thread's end.
    Lock,
    /// A file, a pipe, a socket or a page.
    Io,
    /// Another process's end.
    Child,
    /// The device or its driver.
    Device,
    /// Something else.
    Other,
    /// Its stack was not read.
    Unknown,
}

impl Reason {
    fn of_system_call(name: &str) -> Self {
        const IO: [&str; 14] = [
            "read",
            "write",
            "recv",
            "send",
            "poll",
            "select",
            "accept",
            "connect",
            "open",
            "sync",
            "io_",
            "splice",
            "stat",
            "page_fault",
        ];
        match name {
            "nanosleep" | "clock_nanosleep" | "pause" => Self::Sleep,
            "flock" | "fcntl" | "semop" | "semtimedop" => Self::Lock,
            "wait4" | "waitid" | "vfork" => Self::Child,
            _ if name.starts_with("futex") => Self::Lock,
            _ if IO.iter().any(|part| name.contains(part)) => Self::Io,
            _ => Self::Other,
        }
    }
}

impl BlockedRow {
    /// A few words that complete "the thread was …", such as `asleep (clock_nanosleep)`.
    pub fn describe(&self) -> String {
        let doing = match self.reason {
            Reason::Sleep => "asleep",
            Reason::Lock => "waiting for a lock or a thread",
            Reason::Io => "waiting for I/O",
            Reason::Child => "waiting for a child process",
            Reason::Device => "waiting for the driver",
            Reason::Other => "blocked",
            Reason::Unknown => "blocked, at places that were not seen",
        };
        self.call.as_ref().map_or_else(|| doing.into(), |call| format!("{doing} ({call})"))
    }
}

/// The call that a blocked thread's stack ends in, with what that waits for.
pub(crate) fn call_of(trace: &Trace, stack: Option<StackId>) -> (Reason, Option<&str>) {
    let Some(stack) = stack else { return (Reason::Unknown, None) };
    let function = &trace.functions[trace.stacks.frame(stack).function];
    match function.kind {
        FunctionKind::SystemCall => {
            let name = function.name.trim_start_matches("sys_");
            (Reason::of_system_call(name), Some(name))
        }
        FunctionKind::Driver => (Reason::Device, Some(&function.name)),
        _ => (Reason::Other, None),
    }
}

/// Where all threads were blocked. Idle pools come last.
pub(crate) fn rows(context: &Context) -> Vec<BlockedRow> {
    let times = |in_pool: bool| {
        let threads = context.trace.threads.iter().zip(&context.states.threads);
        threads.flat_map(move |((thread, _), totals)| {
            let times = totals.blocked.iter();
            times.filter(move |&((stack, _), _)| context.pools.holds(thread, stack) == in_pool)
        })
    };
    let pools = by_place(context, times(true)).into_iter();
    let mut rows = by_place(context, times(false));
    rows.extend(pools.map(|row| BlockedRow { idle_pool: true, ..row }));
    rows
}

/// One row for each call and line of the program's. Without such a line, the span sets them apart.
pub(crate) fn by_place(
    context: &Context,
    times: impl Iterator<Item = (Spot, u64)>,
) -> Vec<BlockedRow> {
    by_place_with_stacks(context, times).into_iter().map(|(row, _)| row).collect()
}

/// The same, each with the stack that has most of its time.
pub(crate) fn by_place_with_stacks(
    context: &Context,
    times: impl Iterator<Item = (Spot, u64)>,
) -> Vec<(BlockedRow, Option<StackId>)> {
    let largest_first = times.collect::<Sums<_>>().ranked();
    let key = |&((stack, scope), _): &(Spot, u64)| {
        (call_of(context.trace, stack), context.line_or_span(stack, scope))
    };
    let groups = largest_first.into_iter().into_group_map_by(key);
    let groups = groups.into_iter().sorted_by_key(|(_, spots)| spots[0].0);
    let mut rows: Vec<_> = groups
        .map(|(((reason, call), _), spots)| {
            let ((stack, scope), _) = spots[0];
            let time_ns = sum(spots.iter().map(|&(_, ns)| ns));
            let place = Place::with_caller(context, stack, scope);
            (
                BlockedRow { reason, call: call.map(Into::into), time_ns, idle_pool: false, place },
                stack,
            )
        })
        .collect();
    rows.sort_by_key(|(row, _)| Reverse(row.time_ns));
    rows
}
