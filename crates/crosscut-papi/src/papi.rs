//! The library as a whole.

use std::fmt;
use std::path::Path;

use crate::ffi::Library;
use crate::option::Scope;
use crate::raw::{self, Target};
use crate::{Component, Error, EventInfo, OptionKind, PapiOption, Version, event};

/// An initialised libpapi, usable from any thread.
#[derive(Clone, Copy)]
pub struct Papi(pub(crate) &'static Library);

impl Papi {
    /// Loads and initialises the copy that the whole process shares. Later calls are free.
    pub fn load() -> Result<Self, Error> {
        Library::shared().map(Self)
    }

    /// Loads a new copy that shares no state with any other, for code that runs inside a program
    /// which may use PAPI itself.
    ///
    /// A copy is never unloaded and the GNU C library has room for only a few, so keep the result.
    pub fn load_private() -> Result<Self, Error> {
        Library::private(None).map(Self)
    }

    /// Loads a private copy that also has the user-defined events in `path`.
    ///
    /// The file is in the format of `papi_events.csv`: a line `CPU,<pmu>` that names this machine's
    /// processor, then lines like `EVENT,FAULTS,DERIVED_ADD,perf::MINOR-FAULTS,perf::MAJOR-FAULTS`.
    /// A file that defines nothing here is an error. So is PAPI 7.2, which would crash.
    pub fn load_with_events_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let papi = Self(Library::private(Some(path))?);
        if papi.user_events()?.is_empty() {
            let pmus = papi.component("perf_event")?.enabled_info()?.pmus.join(", ");
            let reason = format!(
                "it defines no event here; it needs a line `CPU,<pmu>` that names the processor \
                 among {pmus}, then `EVENT` lines made of events that this PAPI has"
            );
            return Err(Error::EventsFile { path: path.to_owned(), reason });
        }
        Ok(papi)
    }

    /// The library's version.
    pub fn version(self) -> Version {
        self.0.version
    }

    /// Reads preload, debug, itimer, hw_info, shlib_info, exe_info or events_file.
    pub fn get(self, kind: OptionKind) -> Result<PapiOption, Error> {
        kind.check_get(Scope::Library)?;
        let call = self.0.enter()?;
        match kind {
            OptionKind::EventsFile => Ok(PapiOption::EventsFile(self.0.events_file.clone())),
            _ => call.get(kind, Target::default()),
        }
    }

    /// Writes debug or itimer.
    pub fn set(self, option: &PapiOption) -> Result<(), Error> {
        option.kind().check_set(Scope::Library)?;
        self.0.enter()?.set(option, Target::default())
    }

    /// Every component that PAPI was built with, disabled ones too.
    pub fn components(self) -> Result<Vec<Component>, Error> {
        let count = self.0.enter()?.component_count()?;
        Ok((0..count).map(|index| Component::new(self, index)).collect())
    }

    /// The component called `name`, such as `perf_event`.
    pub fn component(self, name: &str) -> Result<Component, Error> {
        let mut known = Vec::new();
        for component in self.components()? {
            match component.info()?.name {
                found if found == name => return Ok(component),
                other => known.push(other),
            }
        }
        Err(Error::UnknownComponent { name: name.to_owned(), known })
    }

    /// Looks up a preset, native or user-defined event. It may still fail to count.
    pub fn event(self, name: &str) -> Result<EventInfo, Error> {
        let call = self.0.enter()?;
        event::describe(&call, event::code(&call, name)?)
    }

    /// The component that counts the event `name`.
    pub fn component_of(self, name: &str) -> Result<Component, Error> {
        Ok(Component::new(self, self.event(name)?.component))
    }

    /// Every preset, whether or not it is defined for this machine.
    pub fn presets(self) -> Result<Vec<EventInfo>, Error> {
        Ok(event::list(&self.0.enter()?, raw::PAPI_PRESET_MASK, None))
    }

    /// The events that the events file defined.
    pub fn user_events(self) -> Result<Vec<EventInfo>, Error> {
        Ok(event::list(&self.0.enter()?, raw::PAPI_UE_MASK, None))
    }
}

impl fmt::Debug for Papi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Papi({})", self.version())
    }
}
