//! Writes the definitions of sites, and of the queues and code that they refer to.

use std::{cell::Cell, sync::Arc};

use crosscut_journal::{Address, Code, Record, Site, Stream};
use crosscut_python::{Frame, Function, OwnPython};
use crosscut_unwind::{Image, OwnStack, Stack};
use foldhash::HashMap;

use crate::operation::{Operation, Queue};

/// A thread forgets its sites when it has this many. That bounds its memory.
const MOST_SITES: usize = 1700;

thread_local! {
    /// This outlives the thread's definitions, and so keeps blank ones from reusing an ID.
    static LAST_ID: Cell<u32> = const { Cell::new(0) };
}

/// What one thread has defined in its stream.
#[derive(Default)]
pub(crate) struct Definitions {
    /// The [`Stream::epoch`] in which they were written.
    epoch: u64,
    /// Each site's ID, by the hash of all that it holds.
    sites: HashMap<u64, u32>,
    /// The entry of those that was found last, since a thread's next call is usually the same.
    latest_site: Option<(u64, u32)>,
    /// Each file of code with its ID. Anonymous code has no image.
    codes: Vec<(Option<Arc<Image>>, u32)>,
    python_functions: HashMap<Arc<Function>, u32>,
    last_queue: Option<u32>,
}

/// The calling thread's stack, as it was last walked.
pub(crate) struct WalkedStack {
    pub(crate) walker: OwnStack,
    pub(crate) native: Stack,
    pub(crate) python: OwnPython,
    /// Whether it reaches the thread's start.
    pub(crate) is_complete: bool,
}

impl WalkedStack {
    pub(crate) fn new() -> Self {
        Self {
            walker: OwnStack::new(),
            native: Stack::default(),
            python: OwnPython::default(),
            is_complete: false,
        }
    }
}

impl Definitions {
    #[inline(always)]
    pub(crate) fn site_id(&mut self, hash: u64) -> Option<u32> {
        match self.latest_site {
            Some((latest_hash, id)) if latest_hash == hash => Some(id),
            _ => self.search_sites(hash),
        }
    }

    #[inline(never)]
    fn search_sites(&mut self, hash: u64) -> Option<u32> {
        let id = *self.sites.get(&hash)?;
        self.latest_site = Some((hash, id));
        Some(id)
    }

    /// Whether they were written to this stream, and not before a fork or to an earlier journal.
    #[inline]
    pub(crate) fn hold_in(&self, stream: &Stream) -> bool {
        self.epoch == stream.epoch()
    }

    pub(crate) fn forget_sites(&mut self) {
        self.sites.clear();
        self.latest_site = None;
    }

    /// Gives the site's new ID, or `None` if the stream could not take it.
    #[cold]
    pub(crate) fn define_site(
        &mut self,
        stream: &mut Stream,
        hash: u64,
        operation: &Operation<'_>,
        queue: Option<&Queue>,
        stack: Option<&mut WalkedStack>,
    ) -> Option<u32> {
        if !self.hold_in(stream) || self.sites.len() > MOST_SITES {
            *self = Self { epoch: stream.epoch(), ..Self::default() };
        }
        let kernel = operation.kernel.map(|kernel| String::from_utf8_lossy(&kernel.text));
        let mut site = Site {
            kind: operation.kind,
            class: operation.class,
            kernel: kernel.as_deref(),
            blocks_in: operation.blocks.then_some(operation.function),
            queue: None,
            stack: Vec::new(),
            is_truncated: false,
        };
        if let Some(queue) = queue {
            site.queue = Some(self.define_queue(stream, queue)?);
        }
        if let Some(WalkedStack { walker, native, python, is_complete }) = stack {
            for frame in python.interleaved(walker.space(), native) {
                site.stack.push(match frame {
                    Frame::Native(address) => self.address(stream, walker, address)?,
                    Frame::Python(function, line) => self.python_line(stream, function, line)?,
                    Frame::JustBefore => continue,
                });
            }
            site.is_truncated = !*is_complete;
        }
        let id = new_id();
        stream.record(&Record::Site(id, site))?;
        self.sites.insert(hash, id);
        Some(id)
    }

    fn define_queue(&mut self, stream: &mut Stream, queue: &Queue) -> Option<u32> {
        let id = queue.id?;
        if self.last_queue != Some(id) {
            stream.record(&Record::Queue(id, queue.description.clone()))?;
            self.last_queue = Some(id);
        }
        Some(id)
    }

    /// A line of a function, which is defined first if it is new.
    fn python_line(
        &mut self,
        stream: &mut Stream,
        function: Arc<Function>,
        line: Option<u32>,
    ) -> Option<Address> {
        let address = line.unwrap_or(0).into();
        if let Some(&code) = self.python_functions.get(&function) {
            return Some(Address { code, address });
        }
        let code = new_id();
        let Function { name, file, first_line } = Function::clone(&function);
        stream.record(&Record::Code(code, Code::Python { name, file, first_line }))?;
        self.python_functions.insert(function, code);
        Some(Address { code, address })
    }

    /// Where `frame` lies in its file, which is defined first if it is new.
    fn address(&mut self, stream: &mut Stream, walker: &OwnStack, frame: u64) -> Option<Address> {
        let (image, address) = match walker.space().locate(frame) {
            Some((image, address)) => (Some(image), address),
            None => (None, frame),
        };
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
