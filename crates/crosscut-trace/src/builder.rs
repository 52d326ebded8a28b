//! The one way in which recordings, imports and merges fill a trace.

mod append;
mod sort;

use std::{
    hash::BuildHasher,
    ops::{Index, IndexMut},
};

use foldhash::{HashSet, fast::RandomState};
use hashbrown::HashTable;

use crate::{
    Event, EventId, Events, Id, Label, Location, Notice, ProfilingVerbosity, Row, Run, StackId,
    Trace, lower, parts::INDEXED_PARTS,
};

/// Builds a [`Trace`], storing each function, label, operation, site and detail once.
///
/// ```
/// use crosscut_trace::*;
///
/// let mut builder = Builder::default();
/// let process = builder.add(Process::new(4242, "train"));
/// let thread = builder.add(Thread::new(process, 4242, "main"));
/// let mut device = Device::new("GPU 0");
/// device.clock_error_ns = Some(1_000);
/// let device = builder.add(device);
/// let queue = builder.add(Queue::new(process, device));
///
/// for start_ns in [5_000, 1_000] {
///     let mut operation = Operation::new("KERNEL", Class::Kernel);
///     operation.kernel = Some("saxpy".into());
///     let mut site = Site::new(thread, builder.add(operation));
///     site.queue = Some(queue);
///     let ran = Outcome::Timed(Stages::new(start_ns, start_ns + 700));
///     let mut command = Command::new(builder.add(site), start_ns - 90, start_ns - 40, ran);
///     command.id = Some(builder.reserve_ids(1));
///     command.ready = Ready::Unknown;
///     builder.push(command);
/// }
/// builder.sort_events();
///
/// let mut capabilities = Capabilities::default();
/// capabilities.host_calls = true;
/// capabilities.wall_time = true;
/// let run = builder.run_mut();
/// run.origin = Origin::Imported;
/// run.duration_ns = 6_000;
/// run.set_capabilities(capabilities);
///
/// let trace = builder.finish().checked()?;
/// assert_eq!((trace.events.commands.len(), trace.sites.len()), (2, 1));
/// # Ok::<(), Contradiction>(())
/// ```
#[derive(Debug, Default)]
pub struct Builder {
    trace: Trace,
    /// For each table, the positions of its rows by their hashes. The rows are only in the table.
    indexes: [HashTable<u32>; INDEXED_PARTS],
    hasher: RandomState,
    reserved_ids: u64,
    messages: HashSet<String>,
}

impl Builder {
    /// Adds a row to its table.
    ///
    /// A function, label, operation, site or detail that is there already keeps its handle. Each
    /// process, thread, device, queue, counter and layer gets a new one.
    #[inline]
    pub fn add<T: Row>(&mut self, row: T) -> Id<T> {
        let table = T::table_mut(&mut self.trace);
        if !T::IS_INTERNED {
            return table.push(row);
        }
        let index = &mut self.indexes[T::PLACE];
        let hash = self.hasher.hash_one(&row);
        if let Some(&known) = index.find(hash, |&known| table.rows()[known as usize] == row) {
            return Id::at(known as usize);
        }
        let id = table.push(row);
        let rehash = |&known: &u32| self.hasher.hash_one(&table.rows()[known as usize]);
        index.insert_unique(hash, id.index() as u32, rehash);
        id
    }

    /// The stack made by calling `frame` from `parent`.
    ///
    /// # Panics
    ///
    /// If `parent` did not come from this method.
    pub fn stack(&mut self, parent: Option<StackId>, frame: Location) -> StackId {
        self.trace.stacks.push(parent, frame)
    }

    /// The scope made by opening a span of this label inside `parent`.
    ///
    /// # Panics
    ///
    /// If `parent` did not come from this method.
    #[inline]
    pub fn scope(&mut self, parent: Option<StackId>, label: Id<Label>) -> StackId {
        self.trace.scopes.push(parent, label)
    }

    /// Appends an event to its series. Push them in the order that [`Events`] states, or else call
    /// [`sort_events`](Self::sort_events) at the end.
    #[inline]
    pub fn push<T: Event>(&mut self, event: T) {
        T::series_mut(&mut self.trace.events).push(event);
    }

    /// Gives the first of `count` unused IDs in a row.
    #[inline]
    pub fn reserve_ids(&mut self, count: u64) -> EventId {
        let first = EventId::FIRST.plus(self.reserved_ids);
        self.reserved_ids = self.reserved_ids.saturating_add(count);
        first
    }

    /// Adds a notice, unless one with its message is there.
    ///
    /// Notices are kept at every verbosity, so none may name a kernel, span or layer.
    pub fn notice(&mut self, notice: Notice) {
        if self.messages.insert(notice.message.clone()) {
            self.trace.run.add_notice(notice);
        }
    }

    /// The facts about the run as a whole.
    pub fn run_mut(&mut self) -> &mut Run {
        &mut self.trace.run
    }

    /// All that has been added so far.
    #[inline]
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Takes out the events so far, to give them to a [`Writer`](crate::Writer). That keeps a large
    /// trace out of memory.
    pub fn take_events(&mut self) -> Events {
        std::mem::take(&mut self.trace.events)
    }

    /// The same, as [`Trace::lower_verbosity`] will leave them when it lowers the tables to `level`.
    pub fn take_events_at(&mut self, level: ProfilingVerbosity) -> Events {
        lower::lower_events(&mut self.trace, level);
        self.take_events()
    }

    /// The trace.
    pub fn finish(self) -> Trace {
        self.trace
    }
}

impl<T: Row> Index<Id<T>> for Builder {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        &T::table(&self.trace)[id]
    }
}

/// For what is learnt late, such as a thread's name. A row that is stored once changes for all
/// that use it.
impl<T: Row> IndexMut<Id<T>> for Builder {
    #[inline]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut T::table_mut(&mut self.trace)[id]
    }
}
