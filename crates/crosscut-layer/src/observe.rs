//! Journals one call of the program's.

use crosscut_journal::{Class, Journal, Loss, Record, Stream, current, with_stream};
use crosscut_verbosity::ProfilingVerbosity;

use crate::{
    backlog::{NO_TIMES, Pending},
    cl::*,
    queue::Queue,
    route::next,
    sites::{self, Request},
};

#[inline]
pub(crate) fn write<T>(write: impl FnOnce(&mut Stream) -> Option<T>) -> Option<T> {
    with_stream(current()?, write)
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
    has_wait_list: bool,
    mut event: Option<&mut Handle>,
    call: impl FnOnce(Option<&mut Handle>) -> i32,
    detail: impl FnOnce() -> Option<Record<'static>>,
) -> i32 {
    let (journal, queue) = (recording(), sites::queue(queue));
    let id = journal.zip(queue.as_deref()).and_then(|(journal, queue)| {
        sites::at_site(journal, request, Some(queue), Stream::enqueue)
    });
    let (Some(journal), Some(queue), Some(id)) = (journal, queue.as_ref(), id) else {
        let status = call(event);
        if let Some(journal) = journal.filter(|_| status == CL_SUCCESS) {
            journal.lose(Loss::Command, 1);
        }
        queue.inspect(|queue| queue.settle(None));
        return status;
    };

    let mut own = Handle::NULL;
    let status = call(Some(event.as_deref_mut().unwrap_or(&mut own)));
    with_stream(journal, |stream| stream.returned(status != CL_SUCCESS));
    if status != CL_SUCCESS {
        // A blocking call can fail after it has made its event.
        if own != Handle::NULL {
            next(own).release_event(own);
        }
        queue.settle(None);
        return status;
    }

    if let Some(record) = wants_detail().then(detail).flatten() {
        note(&record);
    }
    if let Some(programs) = event {
        own = *programs;
        next(own).retain_event(own);
    }
    if own == Handle::NULL {
        with_stream(journal, |stream| stream.outcome(id, NO_TIMES));
    } else {
        queue.hold(Pending { event: own, id, has_wait_list });
    }
    if request.blocks {
        queue.settle(Some(own));
    }
    status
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
    let begun =
        recording().and_then(|journal| sites::at_site(journal, &request, queue, Stream::call));
    let result = call();
    (result, begun.and_then(|()| write(|stream| stream.returned(false))).is_some())
}
