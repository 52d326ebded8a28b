//! What can go wrong.

use std::ffi::c_int;
use std::fmt;
use std::path::PathBuf;

use crate::{OptionKind, Version, raw};

/// One of PAPI's error codes, such as [`raw::PAPI_ENOEVNT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(pub c_int);

impl Code {
    /// The code's name in `papi.h`, if PAPI 5.7 had it.
    pub fn name(self) -> Option<&'static str> {
        raw::ERRORS.iter().find(|(_, code)| *code == self.0).map(|(name, _)| *name)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "error {}", self.0),
        }
    }
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    /// No libpapi could be loaded.
    #[error(
        "cannot load PAPI: {reason}; install it (`sudo apt install libpapi-dev`) \
         or set CROSSCUT_PAPI_LIBRARY to the path of libpapi.so"
    )]
    NotLoaded { reason: String },
    /// The layout of this version's structures is not known.
    #[error("cannot use PAPI {0}: set CROSSCUT_PAPI_LIBRARY to a version from 5.7 to 7.3")]
    UnknownVersion(Version),
    /// PAPI refused.
    #[error("{function} failed: {message} ({code})")]
    Papi { function: &'static str, code: Code, message: String },
    /// The process is a forked child of the one that loaded PAPI.
    #[error("cannot use PAPI in a forked child: its counters belong to the parent; exec first")]
    Forked,
    /// The call came from a thread-local destructor.
    #[error("cannot call PAPI on a thread that is ending")]
    ThreadEnding,
    /// PAPI was built without this component.
    #[error("PAPI has no component {name:?}; it has {}", known.join(", "))]
    UnknownComponent { name: String, known: Vec<String> },
    /// The component does not work on this machine.
    #[error("PAPI's {name} component is disabled: {reason}")]
    Disabled { name: String, reason: String },
    /// PAPI does not know this name.
    #[error("PAPI has no event {0:?} on this machine; papi_avail and papi_native_avail list them")]
    UnknownEvent(String),
    /// The option cannot be read here.
    #[error("cannot get {kind}: {reason}")]
    CannotGet { kind: OptionKind, reason: &'static str },
    /// The option cannot be written here.
    #[error("cannot set {kind}: {reason}")]
    CannotSet { kind: OptionKind, reason: &'static str },
    /// A value has no meaning, or does not fit its C type.
    #[error("invalid {what}: {value}")]
    Invalid { what: &'static str, value: String },
    /// PAPI would not read this file of user-defined events.
    #[error("cannot use the events file {}: {reason}", path.display())]
    EventsFile { path: PathBuf, reason: String },
    /// A buffer's length is not the number of events.
    #[error("cannot read {events} events into a buffer of {buffer}")]
    BufferLength { events: usize, buffer: usize },
}

impl Error {
    /// PAPI's own code, if it was PAPI that refused.
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Papi { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(crate) fn invalid(what: &'static str, value: impl fmt::Debug) -> Self {
        Self::Invalid { what, value: format!("{value:?}") }
    }
}
