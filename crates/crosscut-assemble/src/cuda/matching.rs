//! Finds the launch of each of CUPTI's records.
//!
//! They share a correlation ID, but an ID can come more than once in a process:
//!
//! - IDs have 32 bits and wrap round, and they start again after `exec`. So a record belongs to the
//!   latest launch of its ID that began before it arrived.
//! - One call of the runtime's can make several of the driver's, which all have its ID. The first
//!   of those gets all the records, and the others are *repeats*, which lack none.

use crosscut_journal::cuda::StreamCall;
use foldhash::HashSet;

use super::journalled::{CudaCall, ProcessCuda};

/// IDs take far longer than this to wrap round.
const LONGEST_RUNTIME_CALL_NS: u64 = 60_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    correlation: u32,
    start_ns: u64,
    /// Its index among the calls.
    index: usize,
}

/// Sorts the calls by time, and the records by launch and time, with those that have no launch
/// first. The result has the indices of the repeats.
pub(super) fn match_records(
    cuda: &mut ProcessCuda,
    is_refused: impl Fn(&CudaCall) -> bool,
) -> HashSet<usize> {
    cuda.calls.sort_by_key(|call| call.start_ns);
    let mut launches = Vec::new();
    for (index, call) in cuda.calls.iter().enumerate().filter(|(_, call)| !is_refused(call)) {
        if let StreamCall::Launch { correlation: correlation @ 1.., .. } = call.effect {
            launches.push(Launch { correlation, start_ns: call.start_ns, index });
        }
    }
    launches.sort_unstable();

    let mut repeats = HashSet::default();
    launches.dedup_by(|later, first| {
        let is_repeat = later.correlation == first.correlation
            && later.start_ns - first.start_ns < LONGEST_RUNTIME_CALL_NS
            && cuda.beginning_before(later.start_ns) == cuda.beginning_before(first.start_ns);
        repeats.extend(is_repeat.then_some(later.index));
        is_repeat
    });

    let launch_of = |correlation: u32, arrival_ns: u64| {
        let later = launches
            .partition_point(|it| (it.correlation, it.start_ns) <= (correlation, arrival_ns));
        launches[..later].last().filter(|it| it.correlation == correlation).map(|it| it.index)
    };
    for command in &mut cuda.commands {
        command.launch = launch_of(command.record.correlation, command.arrival_ns);
    }
    for load in &mut cuda.loads {
        load.launch = launch_of(load.record.correlation, load.arrival_ns);
    }
    cuda.commands.sort_by_key(|command| (command.launch, command.record.start_ns));
    cuda.loads.sort_by_key(|load| (load.launch, load.record.start_ns));
    repeats
}
