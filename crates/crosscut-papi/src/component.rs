//! One source of events.

use std::ffi::c_int;

use crate::option::Scope;
use crate::raw::{self, Target};
use crate::{ComponentInfo, Error, EventInfo, EventSet, OptionKind, Papi, PapiOption, event};

/// One of PAPI's sources of events, such as `perf_event` or `rapl`.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    papi: Papi,
    index: c_int,
}

impl Component {
    pub(crate) fn new(papi: Papi, index: c_int) -> Self {
        Self { papi, index }
    }

    /// Its place in PAPI's list.
    pub fn index(self) -> i32 {
        self.index
    }

    /// Reads defdomain, defgranularity or cmp_info.
    pub fn get(self, kind: OptionKind) -> Result<PapiOption, Error> {
        kind.check_get(Scope::Component)?;
        self.papi.0.enter()?.get(kind, self.target())
    }

    /// Writes defdomain or defgranularity.
    pub fn set(self, option: &PapiOption) -> Result<(), Error> {
        option.kind().check_set(Scope::Component)?;
        self.papi.0.enter()?.set(option, self.target())
    }

    /// The value of cmp_info. A GPU's component may turn out to be disabled only when first used.
    pub fn info(self) -> Result<ComponentInfo, Error> {
        match self.get(OptionKind::CmpInfo)? {
            // PAPI does not fill in the index of a component that failed to start.
            PapiOption::CmpInfo(info) => Ok(ComponentInfo { index: self.index, ..*info }),
            other => Err(Error::invalid("cmp_info", other)),
        }
    }

    /// Its native events, without their qualifiers.
    pub fn events(self) -> Result<Vec<EventInfo>, Error> {
        self.enabled_info()?;
        Ok(event::list(&self.papi.0.enter()?, raw::PAPI_NATIVE_MASK, Some(self.index)))
    }

    /// A new, empty set for the calling thread.
    pub fn event_set(self) -> Result<EventSet, Error> {
        let features = self.enabled_info()?.features;
        Ok(EventSet::new(self.papi.0.enter()?.create_set(self.index)?, self.index, features))
    }

    pub(crate) fn enabled_info(self) -> Result<ComponentInfo, Error> {
        if self.info()?.disabled.is_none() {
            // Some components start, or fail to, only when asked for an event. Until then a set
            // of theirs would crash.
            self.papi.0.enter()?.event_codes(raw::PAPI_NATIVE_MASK, Some(self.index)).next();
        }
        match self.info()? {
            ComponentInfo { name, disabled: Some(reason), .. } => {
                Err(Error::Disabled { name, reason })
            }
            info => Ok(info),
        }
    }

    fn target(self) -> Target {
        Target { component: self.index, ..Target::default() }
    }
}
