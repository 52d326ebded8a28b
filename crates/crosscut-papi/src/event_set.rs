//! Events that are counted together.

use std::ffi::c_int;
use std::fmt;

use crate::ffi::SetHandle;
use crate::option::Scope;
use crate::raw::Target;
use crate::{ComponentFeatures, Error, OptionKind, PapiOption, event};

/// A stopped set of one component's events. It stays on the thread that made it.
///
/// ```compile_fail
/// fn send(set: crosscut_papi::EventSet) {
///     std::thread::spawn(move || drop(set));
/// }
/// ```
pub struct EventSet {
    handle: SetHandle,
    component: c_int,
    features: ComponentFeatures,
}

impl EventSet {
    pub(crate) fn new(handle: SetHandle, component: c_int, features: ComponentFeatures) -> Self {
        Self { handle, component, features }
    }

    /// Reads inherit, granularity, domain, attach, cpu or multiplex.
    pub fn get(&self, kind: OptionKind) -> Result<PapiOption, Error> {
        kind.check_get(Scope::EventSet)?;
        self.handle.enter()?.get(kind, self.target())
    }

    /// Writes inherit, granularity, domain, attach, cpu, multiplex or addr, before any event is added.
    pub fn set(&mut self, option: &PapiOption) -> Result<(), Error> {
        let kind = option.kind();
        kind.check_set(Scope::EventSet)?;
        let refuse = |reason| Err(Error::CannotSet { kind, reason });
        let kernel_multiplexes = self.features.contains(ComponentFeatures::KERNEL_MULTIPLEX);
        match option {
            _ if !self.is_empty() => {
                return refuse("it would miss the events already added; set it first");
            }
            PapiOption::Attach(None) | PapiOption::Cpu(None) | PapiOption::Multiplex(None)
                if self.get(kind)? == *option =>
            {
                return Ok(());
            }
            PapiOption::Cpu(None) | PapiOption::Multiplex(None) => {
                return refuse("PAPI cannot undo it; make a new set");
            }
            PapiOption::Multiplex(Some(how)) if how.force_software || !kernel_multiplexes => {
                return refuse(
                    "only the kernel multiplexes safely; PAPI would use a signal handler",
                );
            }
            _ => self.handle.enter()?.set(option, self.target())?,
        }
        match option {
            PapiOption::Addr(_) => refuse("the component accepts it and then ignores it"),
            _ => Ok(()),
        }
    }

    /// Adds the event `name`. Counts come in the order of adding.
    pub fn add(&mut self, name: &str) -> Result<(), Error> {
        let call = self.handle.enter()?;
        self.handle.add(&call, event::code(&call, name)?)
    }

    /// How many events it has.
    pub fn len(&self) -> usize {
        self.handle.events()
    }

    /// Whether it has no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Starts counting from zero. A thread can run one set of each component at a time.
    pub fn start(self) -> Result<RunningEventSet, Error> {
        self.handle.start()?;
        Ok(RunningEventSet(self))
    }

    fn target(&self) -> Target {
        Target { event_set: self.handle.id(), component: self.component }
    }
}

impl fmt::Debug for EventSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = f.debug_struct("EventSet");
        set.field("component", &self.component).field("events", &self.len()).finish()
    }
}

/// A set that is counting, and so cannot be changed. Dropping it stops it.
///
/// Starting and stopping cost several times a read, so keep it running and subtract.
#[derive(Debug)]
pub struct RunningEventSet(EventSet);

impl RunningEventSet {
    /// The set, to look at.
    pub fn events(&self) -> &EventSet {
        &self.0
    }

    /// Writes the count of each event so far into `counts`, which has one place for each.
    #[inline]
    pub fn read(&self, counts: &mut [i64]) -> Result<(), Error> {
        self.0.handle.read(counts)
    }

    /// Sets the counts to zero.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.0.handle.reset()
    }

    /// Stops counting, and gives the set back with its counts.
    pub fn stop(self) -> Result<(EventSet, Vec<i64>), Error> {
        let counts = self.0.handle.stop()?;
        Ok((self.0, counts))
    }
}
