//! Journals one call of the program's.

use std::sync::Arc;

use crosscut_guest::catching_panics;
use crosscut_journal::{Class, CommandId, Journal, Loss, Record, Stream, current, with_stream};
use crosscut_verbosity::ProfilingVerbosity;

use crate::{
    backlog::Pending,
    bounds,
    cl::*,
    collect::{self, NO_TIMES, Proof},
    lock,
    queue::{CommandRef, Queue},
    route::next,
    sites::{self, Request},
};

#[inline]
fn write<T>(write: impl FnOnce(&mut Stream) -> Option<T>) -> Option<T> {
    catching_panics(|| with_stream(current()?, write))?
}

pub(crate) fn note(record: &Record<'_>) {
    write(|stream| stream.record(record));
}

#[inline]
pub(crate) fn wants_detail() -> bool {
    current().is_some_and(|journal| journal.settings().verbosity == ProfilingVerbosity::Detailed)
}

#[inline]
fn recording() -> Option<&'static Journal> {
    current().filter(|journal| !journal.is_paused())
}

/// Makes an enqueue call, which `call` does with the place for the event that it is given.
///
/// `event` is the program's own place, if it gave one. `detail` runs only once the driver has
/// accepted the call, so it can trust the call's pointers.
#[inline(always)]
pub(crate) fn enqueue(
    request: &Request,
    queue: Handle,
    wait_list: WaitList,
    mut event: Option<&mut Handle>,
    call: impl FnOnce(Option<&mut Handle>) -> i32,
    detail: impl FnOnce() -> Option<Record<'static>>,
) -> i32 {
    let journal = recording();
    let Some(queue) = sites::queue(queue) else {
        let status = call(event);
        count_if_lost(journal, status);
        return status;
    };
    let begin = |journal| sites::at_site(journal, request, Some(&queue), Stream::enqueue);
    let id = catching_panics(|| journal.and_then(begin)).flatten();
    let is_sync = matches!(request.command_type, Some(CL_COMMAND_MARKER | CL_COMMAND_BARRIER));
    let follows = queue.next_follows(is_sync && wait_list.is_empty());

    let mut own = Handle::NULL;
    let status = call(event.as_deref_mut().or(id.map(|_| &mut own)));
    match id {
        Some(_) => _ = write(|stream| stream.returned(status != CL_SUCCESS)),
        None => count_if_lost(journal, status),
    }

    if status == CL_SUCCESS {
        catching_panics(|| {
            if let Some(record) = (id.is_some() && wants_detail()).then(detail).flatten() {
                note(&record);
            }
        });
        let accepted =
            Accepted { id, own, programs: event.map(|event| *event), follows, wait_list };
        catching_panics(|| hold(&queue, request, accepted));
    } else if own != Handle::NULL {
        // A blocking call can fail after it has made its event.
        next(own).release_event(own);
    }
    status
}

fn count_if_lost(journal: Option<&Journal>, status: i32) {
    if let Some(journal) = journal.filter(|_| status == CL_SUCCESS) {
        journal.lose(Loss::Command, 1);
    }
}

/// A command that the driver has accepted.
struct Accepted {
    id: Option<CommandId>,
    /// Its event, if only the layer asked for one.
    own: Handle,
    /// Its event, if the program asked.
    programs: Option<Handle>,
    follows: u64,
    wait_list: WaitList,
}

/// Puts a command in its queue's backlog, and acts on what its call has proved.
#[inline]
fn hold(queue: &Arc<Queue>, request: &Request, accepted: Accepted) {
    let Accepted { id, own, programs, follows, wait_list } = accepted;
    // While recording is paused, a wait for a new command still tells of the recorded ones before it.
    let is_wanted = id.is_some() || lock(&queue.backlog).len() > 0;
    let event = if is_wanted { programs.unwrap_or(own) } else { Handle::NULL };
    let mut proof = Proof::AllBelow(follows);
    if event != Handle::NULL {
        if programs.is_some() {
            next(event).retain_event(event);
        }
        if queue.quirks.needs_prompt_query(request.command_type) {
            info::<i32>(next(event).clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        }
        let is_full_barrier =
            request.command_type == Some(CL_COMMAND_BARRIER) && wait_list.is_empty();
        let wait_list = held_among(wait_list.events(), queue, follows);
        let command = Pending { event, id, is_shared: programs.is_some(), follows, wait_list };
        let (number, held) = queue.hold(command, is_full_barrier);
        bounds::after_enqueue(queue, number, held);
        proof = Proof::Complete(number);
    } else if let Some(id) = id {
        write(|stream| stream.outcome(id, NO_TIMES));
    }
    if request.blocks {
        collect::settle(queue, proof);
        bounds::after_wait();
    } else {
        collect::settle_put_off();
    }
}

/// The held commands among `events`, other than those on `queue` whose numbers are below `follows`.
#[inline]
fn held_among(events: &[Handle], queue: &Arc<Queue>, follows: u64) -> Vec<CommandRef> {
    let is_implied =
        |other: &CommandRef| Arc::ptr_eq(&other.queue, queue) && other.number < follows;
    let held = events.iter().filter_map(|&event| sites::held_command(event));
    held.filter(|other| !is_implied(other)).collect()
}

/// Makes a call in which the host waits or builds. The result says whether it was journalled.
#[inline(always)]
pub(crate) fn host_call<T>(
    function: &'static str,
    class: Class,
    queue: Option<&Queue>,
    call: impl FnOnce() -> T,
) -> (T, bool) {
    let request = Request::new(function, class, None);
    let begin = |journal| sites::at_site(journal, &request, queue, Stream::call);
    let begun = catching_panics(|| recording().and_then(begin)).flatten();
    let result = call();
    (result, begun.and_then(|()| write(|stream| stream.returned(false))).is_some())
}
