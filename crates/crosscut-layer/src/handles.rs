//! What the layer knows of the program's queues, kernels and events, by their handles.
//!
//! Each thread caches the queues and the kernels' names that it uses, so that an enqueue takes no
//! shared lock. A driver reuses the handles of released objects, so any thread that makes a queue
//! or releases a kernel bumps a global generation, and every cache then starts afresh.

use std::{
    cell::RefCell,
    rc::Rc,
    sync::{
        Arc,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Release},
        },
    },
};

use crosscut_capture::KernelName;
use crosscut_guest::catching_panics;
use foldhash::HashMap;

use crate::{
    cl::*,
    dispatch::next,
    lock::lock,
    queue::{CommandRef, Queue},
};

/// A thread forgets its kernels when it has this many. That bounds its memory.
const MOST_KERNELS: usize = 1700;

/// Changes whenever a handle may have come to mean something else.
static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// A thread's own reference to a queue, which it can copy without an atomic instruction.
pub(crate) type LocalQueue = Rc<Arc<Queue>>;

#[derive(Default)]
struct Cache {
    generation: u64,
    queues: HashMap<Handle, LocalQueue>,
    kernels: HashMap<Handle, Rc<KernelName>>,
}

/// Call this when a handle may come to mean something else.
pub(crate) fn invalidate() {
    GENERATION.fetch_add(1, Release);
}

/// The queue that `handle` stands for, if the layer saw it made.
#[inline]
pub(crate) fn queue(handle: Handle) -> Option<LocalQueue> {
    cached(|cache| &mut cache.queues, handle, || Queue::find(handle))
}

/// The name of a kernel, if its driver gives one.
#[inline]
pub(crate) fn kernel_name(kernel: Handle) -> Option<Rc<KernelName>> {
    let ask = || text(next(kernel).clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
    cached(|cache| &mut cache.kernels, kernel, || ask().map(KernelName::new))
}

/// The queue of an event's command. No driver does more to answer this than read a field.
pub(crate) fn queue_of(event: Handle) -> Option<LocalQueue> {
    let handle = info(next(event).clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)?;
    (handle != Handle::NULL).then(|| queue(handle))?
}

/// What one of the program's events stands for.
pub(crate) enum EventKind {
    /// A command whose event the layer holds.
    Held(CommandRef),
    /// A command that the layer has let go of, because it is over, or never held.
    Released,
    /// No command on a known queue. It is usually a user event, which the host sets.
    Foreign,
}

pub(crate) fn event(event: Handle) -> EventKind {
    let Some(queue) = queue_of(event) else { return EventKind::Foreign };
    let held = lock(&queue.backlog).look_up(event);
    match held {
        Some((number, id)) => EventKind::Held(CommandRef { queue: Arc::clone(&queue), number, id }),
        None => EventKind::Released,
    }
}

/// The command of one of the program's events, if the layer holds it.
pub(crate) fn held_command(handle: Handle) -> Option<CommandRef> {
    match event(handle) {
        EventKind::Held(command) => Some(command),
        EventKind::Released | EventKind::Foreign => None,
    }
}

/// Exit handlers and destructors run after the thread's cache is gone, so they `load` every time.
#[inline(always)]
fn cached<T>(
    map: impl Fn(&mut Cache) -> &mut HashMap<Handle, Rc<T>>,
    handle: Handle,
    load: impl Fn() -> Option<T>,
) -> Option<Rc<T>> {
    let look_up = |cache: &mut Cache| {
        cache.forget_if_stale();
        if let Some(known) = map(cache).get(&handle) {
            return Some(Rc::clone(known));
        }
        let loaded = Rc::new(load()?);
        map(cache).insert(handle, Rc::clone(&loaded));
        Some(loaded)
    };
    catching_panics(|| {
        match CACHE.try_with(|cache| cache.try_borrow_mut().map(|mut cache| look_up(&mut cache))) {
            Ok(Ok(found)) => found,
            _ => load().map(Rc::new),
        }
    })?
}

impl Cache {
    #[inline(always)]
    fn forget_if_stale(&mut self) {
        let generation = GENERATION.load(Acquire);
        if self.generation != generation || self.kernels.len() > MOST_KERNELS {
            self.forget(generation);
        }
    }

    #[cold]
    fn forget(&mut self, generation: u64) {
        self.generation = generation;
        self.queues.clear();
        self.kernels.clear();
    }
}
