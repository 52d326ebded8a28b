//! Defines each place that a thread calls OpenCL from once, so that a call journals only a number.

use std::{
    cell::{Cell, RefCell},
    hash::BuildHasher,
    rc::Rc,
    sync::{
        Arc,
        atomic::{
            AtomicU64,
            Ordering::{Acquire, Release},
        },
    },
};

use crosscut_guest::catching_panics;
use crosscut_journal::{Address, Class, Code, Journal, Record, Site, Stream, with_stream};
use crosscut_opencl::CommandType;
use crosscut_unwind::{Image, OwnStack};
use crosscut_verbosity::ProfilingVerbosity;
use foldhash::{HashMap, fast::FixedState};

use crate::{
    cl::*,
    lock,
    queue::{CommandRef, Queue},
    route::next,
};

/// A thread forgets its sites, or its kernels, when it has this many. That bounds its memory.
const MOST_REMEMBERED: usize = 1700;

/// Changes whenever a handle may have come to mean something else.
static GENERATION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
    /// This outlives `MEMORY`, and so keeps its stand-ins from reusing an ID.
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

/// A thread's own reference to a queue, which it can copy without an atomic instruction.
pub(crate) type Known = Rc<Arc<Queue>>;

/// What the program asked for.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) function: &'static str,
    pub(crate) class: Class,
    /// `None` for a call that makes no command.
    pub(crate) command_type: Option<u32>,
    pub(crate) kernel: Handle,
    /// For a command that was handed over, which has no handle to ask.
    pub(crate) kernel_name: Option<&'a str>,
    pub(crate) blocks: bool,
}

impl Request<'_> {
    pub(crate) const fn new(
        function: &'static str,
        class: Class,
        command_type: Option<u32>,
    ) -> Self {
        Self {
            function,
            class,
            command_type,
            kernel: Handle::NULL,
            kernel_name: None,
            blocks: false,
        }
    }
}

#[derive(Default)]
struct Memory {
    generation: u64,
    queues: HashMap<Handle, Known>,
    /// Each kernel's name, with its hash.
    kernels: HashMap<Handle, (Option<String>, u64)>,
    stack: Option<OwnStack>,
    frames: Vec<u64>,
    defined: Defined,
}

/// What this thread has written to its stream.
#[derive(Default)]
struct Defined {
    tenancy: u64,
    /// By the hash of all that a site holds.
    sites: HashMap<u64, u32>,
    /// Anonymous code has no image.
    codes: Vec<(Option<Arc<Image>>, u32)>,
    last_queue: Option<u32>,
}

pub(crate) fn forget_handles() {
    GENERATION.fetch_add(1, Release);
}

/// Exit handlers and destructors run after `MEMORY` is gone, so they get a blank one.
#[inline(always)]
fn with_memory<T>(mut work: impl FnMut(&mut Memory) -> T) -> T {
    let usual =
        MEMORY.try_with(|memory| memory.try_borrow_mut().map(|mut memory| work(memory.checked())));
    usual.ok().and_then(Result::ok).unwrap_or_else(|| with_blank_memory(&mut work))
}

#[cold]
fn with_blank_memory<T>(work: &mut dyn FnMut(&mut Memory) -> T) -> T {
    work(&mut Memory::default())
}

/// The queue that `handle` stands for, if the layer saw it made.
#[inline]
pub(crate) fn queue(handle: Handle) -> Option<Known> {
    let look_up = |memory: &mut Memory| match memory.queues.get(&handle) {
        Some(queue) => Some(queue.clone()),
        None => Queue::find(handle)
            .map(Rc::new)
            .inspect(|queue| _ = memory.queues.insert(handle, queue.clone())),
    };
    catching_panics(|| with_memory(look_up))?
}

/// The queue of an event's command. No driver does more to answer this than read a field.
pub(crate) fn queue_of(event: Handle) -> Option<Known> {
    let handle = info(next(event).clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)?;
    (handle != Handle::NULL).then(|| queue(handle))?
}

/// The command of one of the program's events, if the layer holds it.
pub(crate) fn held_command(event: Handle) -> Option<CommandRef> {
    let queue = queue_of(event)?;
    let number = lock(&queue.backlog).number_of(event)?;
    Some(CommandRef { queue: Arc::clone(&queue), number })
}

/// Gives `write` the thread's stream and the ID of the site that is calling.
#[inline]
pub(crate) fn at_site<T>(
    journal: &'static Journal,
    request: &Request,
    queue: Option<&Queue>,
    write: impl Fn(&mut Stream, u32) -> Option<T>,
) -> Option<T> {
    let has_names = journal.settings().verbosity != ProfilingVerbosity::None;
    let has_stack = has_names && journal.settings().enqueue_stacks;
    with_memory(|Memory { kernels, stack, frames, defined, .. }| {
        let (kernel, kernel_hash) = match queue {
            Some(_) if has_names && request.kernel != Handle::NULL => {
                let (name, hash) = kernels.entry(request.kernel).or_insert_with(|| {
                    let get = next(request.kernel).clGetKernelInfo;
                    let name = text(get, request.kernel, CL_KERNEL_FUNCTION_NAME);
                    (name.clone(), FixedState::default().hash_one(name))
                });
                (name.as_deref(), *hash)
            }
            _ => match request.kernel_name.filter(|_| has_names) {
                Some(name) => (Some(name), FixedState::default().hash_one(name)),
                None => (None, request.command_type.unwrap_or(0).into()),
            },
        };
        let mut stack = has_stack.then(|| stack.get_or_insert_with(OwnStack::new));
        let queue_id = queue.and_then(|queue| queue.id);
        let (key, known, is_complete) = loop {
            let is_complete = stack.as_mut().is_none_or(|stack| stack.walk(frames));
            let what =
                (request.function.as_ptr(), request.blocks, queue_id.unwrap_or(0), kernel_hash);
            let key = FixedState::default().hash_one((what, &frames));
            let known = defined.sites.get(&key).copied();
            if known.is_some() || !stack.as_mut().is_some_and(|stack| stack.refresh()) {
                break (key, known, is_complete);
            }
            defined.sites.clear();
        };
        with_stream(journal, |stream| {
            let id = match known {
                Some(id) if defined.tenancy == stream.tenancy() => id,
                _ => {
                    let stack = stack.map(|stack| (&*stack, frames.as_slice(), is_complete));
                    defined.site(stream, key, request, kernel, queue, stack)?
                }
            };
            write(stream, id)
        })
    })
}

impl Memory {
    #[inline(always)]
    fn checked(&mut self) -> &mut Self {
        let generation = GENERATION.load(Acquire);
        if self.generation != generation || self.kernels.len() > MOST_REMEMBERED {
            self.forget(generation);
        }
        self
    }

    #[cold]
    fn forget(&mut self, generation: u64) {
        self.generation = generation;
        self.queues.clear();
        self.kernels.clear();
    }
}

impl Defined {
    #[cold]
    fn site(
        &mut self,
        stream: &mut Stream,
        key: u64,
        request: &Request,
        kernel: Option<&str>,
        queue: Option<&Queue>,
        stack: Option<(&OwnStack, &[u64], bool)>,
    ) -> Option<u32> {
        if self.tenancy != stream.tenancy() || self.sites.len() > MOST_REMEMBERED {
            *self = Self { tenancy: stream.tenancy(), ..Self::default() };
        }
        if let Some(queue) = queue.filter(|queue| queue.id.is_none() || queue.id != self.last_queue)
        {
            stream.record(&Record::Queue(queue.id?, queue.description.clone()))?;
            self.last_queue = queue.id;
        }
        let command_type = request.command_type.and_then(|code| CommandType(code).name());
        let site = Site {
            kind: command_type.unwrap_or(request.function),
            class: request.class,
            kernel,
            blocks_in: request.blocks.then_some(request.function),
            queue: queue.and_then(|queue| queue.id),
            stack: match stack {
                Some((own, frames, _)) => {
                    frames.iter().map(|&f| self.address(stream, own, f)).collect::<Option<_>>()?
                }
                None => Vec::new(),
            },
            is_truncated: stack.is_some_and(|(.., is_complete)| !is_complete),
        };
        let id = new_id();
        stream.record(&Record::Site(id, site))?;
        self.sites.insert(key, id);
        Some(id)
    }

    fn address(&mut self, stream: &mut Stream, own: &OwnStack, frame: u64) -> Option<Address> {
        let (image, address) =
            own.space().locate(frame).map_or((None, frame), |(i, a)| (Some(i), a));
        let is_same =
            |other: &Option<Arc<Image>>| other.as_ref().map(Arc::as_ptr) == image.map(Arc::as_ptr);
        if let Some(&(_, code)) = self.codes.iter().find(|(other, _)| is_same(other)) {
            return Some(Address { code, address });
        }
        let code = new_id();
        let file = image.map(|image| (image.path(), image.build_id()));
        stream.record(&Record::Code(code, Code::new(file, std::process::id())))?;
        self.codes.push((image.cloned(), code));
        Some(Address { code, address })
    }
}

/// IDs have 24 bits. One comes round again only long after it was forgotten.
fn new_id() -> u32 {
    LAST_ID.replace((LAST_ID.get() + 1) % (1 << 24))
}
