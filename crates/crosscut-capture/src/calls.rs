//! Journals the steps of a device API's calls.
//!
//! A command is journalled *before* its enqueue call is made, so that a crash inside the driver
//! still counts it. The times just before and after that call also bracket the driver's QUEUED stamp,
//! which is all that `crosscut-assemble` needs to align the device's clock with the host's.

use crosscut_guest::catching_panics;
use crosscut_journal::{CommandId, Journal, Loss, Outcome, Record, Stream, current, with_stream};
use crosscut_verbosity::ProfilingVerbosity;

use crate::{
    operation::{Operation, Queue},
    site::at_site,
};

/// The journal, unless nothing is recording or recording is paused.
#[inline]
pub fn recording() -> Option<&'static Journal> {
    current().filter(|journal| !journal.is_paused())
}

/// Whether the parameters of commands and builds are wanted.
#[inline]
pub fn wants_detail() -> bool {
    current().is_some_and(|journal| journal.settings().verbosity == ProfilingVerbosity::Detailed)
}

/// Call this just before an enqueue call. It gives `None` if the command could not be journalled.
#[inline(always)]
pub fn begin_enqueue(
    journal: &'static Journal,
    operation: &Operation<'_>,
    queue: &Queue,
) -> Option<CommandId> {
    catching_panics(
        #[inline(always)]
        || at_site(journal, operation, Some(queue), Stream::enqueue),
    )?
}

/// Call this just after it, with what [`begin_enqueue`] gave. A command that the driver accepted and
/// the journal did not is counted as lost.
#[inline(always)]
pub fn end_enqueue(journal: &'static Journal, command: Option<CommandId>, is_accepted: bool) {
    if command.is_some() {
        write(journal, |stream| stream.returned(!is_accepted));
    } else if is_accepted {
        journal.lose(Loss::Command, 1);
    }
}

/// Makes a call that is not an enqueue, such as a wait or a build, and says whether it was journalled.
///
/// A wait that has a `queue` is taken to wait for all that was enqueued there before it.
#[inline(always)]
pub fn host_call<T>(
    journal: Option<&'static Journal>,
    operation: &Operation<'_>,
    queue: Option<&Queue>,
    call: impl FnOnce() -> T,
) -> (T, bool) {
    let begun_in = journal.filter(|journal| begin_call(journal, operation, queue, None));
    let result = call();
    (result, begun_in.is_some_and(|journal| end_call(journal, true)))
}

/// The first half of [`host_call`], for an API that tells of its calls by callbacks. `about` is a
/// record that says more of the call. The result is whether both were journalled.
#[inline(always)]
pub fn begin_call(
    journal: &'static Journal,
    operation: &Operation<'_>,
    queue: Option<&Queue>,
    about: Option<&Record<'_>>,
) -> bool {
    let begin = |stream: &mut Stream, site: u32| {
        stream.call(site)?;
        about.map_or(Some(()), |record| stream.record(record))
    };
    catching_panics(|| at_site(journal, operation, queue, begin)).flatten().is_some()
}

/// Ends the call that [`begin_call`] journalled last on this thread, and says whether it could.
#[inline(always)]
pub fn end_call(journal: &'static Journal, has_succeeded: bool) -> bool {
    write(journal, |stream| stream.returned(!has_succeeded)).is_some()
}

/// The journalled enqueue or wait that has just returned on this thread waits for `command`. `None`
/// stands for something that is not a journalled command.
pub fn awaited(journal: &'static Journal, command: Option<CommandId>) {
    write(journal, |stream| stream.record(&Record::Awaited(command)));
}

/// Says how a command ended. Any thread may, and more than once.
#[inline]
pub fn outcome(journal: &'static Journal, command: CommandId, outcome: Outcome) {
    write(journal, |stream| stream.outcome(command, outcome));
}

/// Writes a record to the current journal, even while recording is paused.
pub fn note(record: &Record<'_>) {
    catching_panics(|| crosscut_journal::note(record));
}

#[inline(always)]
fn write(journal: &'static Journal, write: impl FnOnce(&mut Stream) -> Option<()>) -> Option<()> {
    catching_panics(|| with_stream(journal, write))?
}
