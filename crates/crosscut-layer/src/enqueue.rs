//! Makes one of the program's enqueue calls, and keeps track of its command.
//!
//! 1. The command is journalled, with its site.
//! 2. The driver is called. If the program wants no event, the layer asks for one of its own.
//! 3. The command's parameters and wait list are journalled. Their pointers can be trusted only
//!    now that the driver has accepted them.
//! 4. The event joins its queue's [backlog](crate::backlog), until [`collect`] reads its times.
//!
//! All but step 2 catch their own panics, so the call is always made, once.

use std::sync::Arc;

use crosscut_capture::{self as capture, Operation};
use crosscut_guest::catching_panics;
use crosscut_journal::{Class, CommandId, Journal, Record};
use crosscut_opencl::CommandType;

use crate::{
    backlog::Pending,
    bounds,
    cl::*,
    collect::{self, Proof},
    dispatch::next,
    handles::{self, EventKind},
    lock::lock,
    queue::{CommandRef, Queue},
    times::NO_TIMES,
};

/// What an enqueue call asks for.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) function: &'static str,
    pub(crate) class: Class,
    pub(crate) command_type: u32,
    /// The name of that type.
    pub(crate) kind: &'static str,
    /// Null unless it launches one.
    pub(crate) kernel: Handle,
    pub(crate) blocks: bool,
}

impl Request {
    /// Call this in a `const` block, so that no enqueue searches for the type's name.
    pub(crate) const fn new(function: &'static str, class: Class, command_type: u32) -> Self {
        let kind = match CommandType(command_type).name() {
            Some(name) => name,
            None => function,
        };
        Self { function, class, command_type, kind, kernel: Handle::NULL, blocks: false }
    }

    #[inline(always)]
    fn journal(&self, journal: &'static Journal, queue: &Queue) -> Option<CommandId> {
        let has_name = self.kernel != Handle::NULL && capture::wants_names(journal);
        let kernel = if has_name { handles::kernel_name(self.kernel) } else { None };
        let operation = Operation {
            function: self.function,
            kind: self.kind,
            class: self.class,
            kernel: kernel.as_deref(),
            blocks: self.blocks,
        };
        capture::begin_enqueue(journal, &operation, &queue.captured)
    }
}

/// Makes an enqueue call, which `call` does with the place for the event that it is given.
///
/// `event` is the program's own place, if it gave one. `detail` runs only once the driver has
/// accepted the call.
#[inline(always)]
pub(crate) fn enqueue(
    request: &Request,
    queue: Handle,
    wait_list: WaitList,
    mut event: Option<&mut Handle>,
    call: impl FnOnce(Option<&mut Handle>) -> i32,
    detail: impl FnOnce() -> Option<Record<'static>>,
) -> i32 {
    let journal = capture::recording();
    let queue = handles::queue(queue);
    let id = journal.zip(queue.as_ref()).and_then(|(journal, it)| request.journal(journal, it));
    let is_sync = matches!(request.command_type, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
    let awaits_all = is_sync && wait_list.is_empty();
    let follows = queue.as_ref().map_or(0, |queue| queue.next_follows(awaits_all));

    let mut own_event = Handle::NULL;
    let status = call(event.as_deref_mut().or(id.map(|_| &mut own_event)));
    if let Some(journal) = journal {
        capture::end_enqueue(journal, id, status == CL_SUCCESS);
    }

    if let Some(queue) = queue.filter(|_| status == CL_SUCCESS) {
        if id.is_some() && capture::wants_detail() {
            catching_panics(|| detail().inspect(capture::note));
        }
        let command = Accepted {
            journalled: journal.zip(id),
            own_event,
            programs_event: event.map(|event| *event),
            follows,
            wait_list,
        };
        catching_panics(|| command.hold(&queue, request));
    } else if own_event != Handle::NULL {
        // A blocking call can fail after it has made its event.
        next(own_event).release_event(own_event);
    }
    status
}

/// A command that the driver has accepted.
struct Accepted {
    journalled: Option<(&'static Journal, CommandId)>,
    /// Null unless only the layer asked for an event.
    own_event: Handle,
    programs_event: Option<Handle>,
    /// See [`Pending::follows`].
    follows: u64,
    wait_list: WaitList,
}

impl Accepted {
    /// Puts the command in its queue's backlog, and acts on what its call has proved.
    #[inline(always)]
    fn hold(self, queue: &Arc<Queue>, request: &Request) {
        let Self { journalled, follows, .. } = self;
        // While recording is paused, a wait for a new command still tells of the recorded ones before it.
        let is_wanted = journalled.is_some() || lock(&queue.backlog).len() > 0;
        let mut proof = Proof::AllBelow(follows);
        if is_wanted {
            let wait_list =
                if self.wait_list.is_empty() { None } else { self.read_wait_list(queue) };
            let event = self.programs_event.unwrap_or(self.own_event);
            if event != Handle::NULL {
                proof = Proof::Complete(self.hold_event(event, wait_list, queue, request));
            } else if let Some((journal, id)) = journalled {
                capture::outcome(journal, id, NO_TIMES);
            }
        }
        if request.blocks {
            bounds::after_wait(queue, proof);
        } else {
            collect::settle_put_off();
        }
    }

    /// Gives the command's number in the backlog.
    #[inline(always)]
    fn hold_event(
        &self,
        event: Handle,
        wait_list: Option<Box<[CommandRef]>>,
        queue: &Queue,
        request: &Request,
    ) -> u64 {
        let is_shared = self.programs_event.is_some();
        if is_shared {
            next(event).retain_event(event);
        }
        if queue.quirks.needs_prompt_query(request.command_type) {
            info::<i32>(next(event).clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        }
        let is_full_barrier =
            request.command_type == CL_COMMAND_BARRIER && self.wait_list.is_empty();
        let id = self.journalled.map(|(_, id)| id);
        let command = Pending { event, id, is_shared, follows: self.follows };
        let (number, held) = queue.hold(command, wait_list, is_full_barrier);
        bounds::after_enqueue(queue, number, held);
        number
    }

    /// Journals what the wait list adds to the queue's own order, and gives the held commands of that.
    ///
    /// A command that is known to be over can delay nothing, and is left out.
    #[inline(never)]
    fn read_wait_list(&self, queue: &Arc<Queue>) -> Option<Box<[CommandRef]>> {
        let mut held = Vec::new();
        for &event in self.wait_list.events() {
            let awaited = match handles::event(event) {
                EventKind::Released => continue,
                EventKind::Foreign => None,
                EventKind::Held(other) => {
                    if Arc::ptr_eq(&other.queue, queue) && other.number < self.follows {
                        continue;
                    }
                    let id = other.id;
                    held.push(other);
                    id
                }
            };
            if let Some((journal, _)) = self.journalled {
                capture::awaited(journal, awaited);
            }
        }
        (!held.is_empty()).then(|| held.into())
    }
}
