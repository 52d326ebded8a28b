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

/// A thread forgets its queues, or its kernels, when it has this many. That bounds its memory.
const MOST_HANDLES: usize = 1700;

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
    queues: ByHandle<Arc<Queue>>,
    kernels: ByHandle<KernelName<'static>>,
}

/// A map that remembers its latest answer, since a thread's next call usually asks the same.
struct ByHandle<T> {
    latest: Option<(Handle, Rc<T>)>,
    all: HashMap<Handle, Rc<T>>,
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
pub(crate) fn kernel_name(kernel: Handle) -> Option<Rc<KernelName<'static>>> {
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

/// Picks one of a cache's maps.
type Map<T> = fn(&mut Cache) -> &mut ByHandle<T>;

/// The known value, or else the one that `load` gives.
#[inline(always)]
fn cached<T>(map: Map<T>, handle: Handle, load: impl FnOnce() -> Option<T>) -> Option<Rc<T>> {
    let known = with_cache(|cache| map(cache).get(handle)).flatten();
    known.or_else(|| load_and_keep(map, handle, load))
}

#[cold]
fn load_and_keep<T>(
    map: Map<T>,
    handle: Handle,
    load: impl FnOnce() -> Option<T>,
) -> Option<Rc<T>> {
    catching_panics(|| {
        let loaded = Rc::new(load()?);
        with_cache(|cache| map(cache).insert(handle, Rc::clone(&loaded)));
        Some(loaded)
    })?
}

/// Exit handlers and destructors run after the thread's cache is gone, and so get `None`.
#[inline(always)]
fn with_cache<T>(work: impl FnOnce(&mut Cache) -> T) -> Option<T> {
    let work = |cache: &RefCell<Cache>| {
        let mut cache = cache.try_borrow_mut().ok()?;
        let generation = GENERATION.load(Acquire);
        if cache.generation != generation {
            cache.forget(generation);
        }
        Some(work(&mut cache))
    };
    CACHE.try_with(work).ok()?
}

impl Cache {
    #[cold]
    fn forget(&mut self, generation: u64) {
        self.generation = generation;
        self.queues.clear();
        self.kernels.clear();
    }
}

impl<T> Default for ByHandle<T> {
    fn default() -> Self {
        Self { latest: None, all: HashMap::default() }
    }
}

impl<T> ByHandle<T> {
    #[inline(always)]
    fn get(&mut self, handle: Handle) -> Option<Rc<T>> {
        match &self.latest {
            Some((latest, value)) if *latest == handle => Some(Rc::clone(value)),
            _ => self.search(handle),
        }
    }

    #[inline(never)]
    fn search(&mut self, handle: Handle) -> Option<Rc<T>> {
        let value = self.all.get(&handle)?;
        self.latest = Some((handle, Rc::clone(value)));
        Some(Rc::clone(value))
    }

    fn insert(&mut self, handle: Handle, value: Rc<T>) {
        if self.all.len() > MOST_HANDLES {
            self.clear();
        }
        self.all.insert(handle, value);
    }

    fn clear(&mut self) {
        self.latest = None;
        self.all.clear();
    }
}
