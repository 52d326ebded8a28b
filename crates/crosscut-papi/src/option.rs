//! The 17 members of `PAPI_option_t`, as a tagged value.

use std::ffi::c_int;
use std::fmt;
use std::path::PathBuf;

use crate::{
    AddressMap, AddressRange, AddressSpace, ComponentInfo, DebugLevel, Domain, Error,
    ExecutableInfo, Granularity, HardwareInfo, Itimer, Multiplex, Preload, raw,
};

/// One member of `PAPI_option_t`, with a value that owns its data.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum PapiOption {
    /// How libraries are preloaded.
    Preload(Preload),
    /// What PAPI does about errors.
    Debug(DebugLevel),
    /// Whether a set also counts the threads and processes that its thread starts.
    Inherit(bool),
    /// A set's granularity.
    Granularity(Granularity),
    /// The granularity of a component's new sets.
    #[cfg_attr(feature = "serde", serde(rename = "defgranularity"))]
    DefGranularity(Granularity),
    /// A set's domain.
    Domain(Domain),
    /// The domain of a component's new sets.
    #[cfg_attr(feature = "serde", serde(rename = "defdomain"))]
    DefDomain(Domain),
    /// The kernel's id of the thread that a set counts, or `None` for its own.
    Attach(Option<u32>),
    /// The CPU that a set counts, or `None` for any.
    Cpu(Option<u32>),
    /// How a set's events take turns, or `None` if they do not.
    Multiplex(Option<Multiplex>),
    /// PAPI's interval timer.
    Itimer(Itimer),
    /// The machine.
    HwInfo(Box<HardwareInfo>),
    /// The shared libraries that are loaded.
    ShlibInfo(Vec<AddressMap>),
    /// The running program.
    ExeInfo(ExecutableInfo),
    /// A component.
    CmpInfo(Box<ComponentInfo>),
    /// The addresses to which a set is restricted.
    Addr(AddressRange),
    /// The file of user-defined events, if there is one.
    EventsFile(Option<PathBuf>),
}

/// Which [`PapiOption`], without its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is described in `PapiOption`")]
pub enum OptionKind {
    Preload,
    Debug,
    Inherit,
    Granularity,
    DefGranularity,
    Domain,
    DefDomain,
    Attach,
    Cpu,
    Multiplex,
    Itimer,
    HwInfo,
    ShlibInfo,
    ExeInfo,
    CmpInfo,
    /// The union does not say which space its addresses are in, so the kind does.
    Addr(AddressSpace),
    EventsFile,
}

/// What an option is a property of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Library,
    Component,
    EventSet,
}

impl PapiOption {
    /// Which option this is.
    pub fn kind(&self) -> OptionKind {
        match self {
            Self::Preload(_) => OptionKind::Preload,
            Self::Debug(_) => OptionKind::Debug,
            Self::Inherit(_) => OptionKind::Inherit,
            Self::Granularity(_) => OptionKind::Granularity,
            Self::DefGranularity(_) => OptionKind::DefGranularity,
            Self::Domain(_) => OptionKind::Domain,
            Self::DefDomain(_) => OptionKind::DefDomain,
            Self::Attach(_) => OptionKind::Attach,
            Self::Cpu(_) => OptionKind::Cpu,
            Self::Multiplex(_) => OptionKind::Multiplex,
            Self::Itimer(_) => OptionKind::Itimer,
            Self::HwInfo(_) => OptionKind::HwInfo,
            Self::ShlibInfo(_) => OptionKind::ShlibInfo,
            Self::ExeInfo(_) => OptionKind::ExeInfo,
            Self::CmpInfo(_) => OptionKind::CmpInfo,
            Self::Addr(range) => OptionKind::Addr(range.space),
            Self::EventsFile(_) => OptionKind::EventsFile,
        }
    }
}

impl OptionKind {
    /// One kind for each member of the union, in its order.
    pub const ALL: [Self; 17] = [
        Self::Preload,
        Self::Debug,
        Self::Inherit,
        Self::Granularity,
        Self::DefGranularity,
        Self::Domain,
        Self::DefDomain,
        Self::Attach,
        Self::Cpu,
        Self::Multiplex,
        Self::Itimer,
        Self::HwInfo,
        Self::ShlibInfo,
        Self::ExeInfo,
        Self::CmpInfo,
        Self::Addr(AddressSpace::Data),
        Self::EventsFile,
    ];

    /// The member's name in `PAPI_option_t`.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The first argument of `PAPI_get_opt`.
    pub fn code(self) -> c_int {
        self.facts().1
    }

    fn facts(self) -> (&'static str, c_int, Scope) {
        match self {
            Self::Preload => ("preload", raw::PAPI_PRELOAD, Scope::Library),
            Self::Debug => ("debug", raw::PAPI_DEBUG, Scope::Library),
            Self::Inherit => ("inherit", raw::PAPI_INHERIT, Scope::EventSet),
            Self::Granularity => ("granularity", raw::PAPI_GRANUL, Scope::EventSet),
            Self::DefGranularity => ("defgranularity", raw::PAPI_DEFGRN, Scope::Component),
            Self::Domain => ("domain", raw::PAPI_DOMAIN, Scope::EventSet),
            Self::DefDomain => ("defdomain", raw::PAPI_DEFDOM, Scope::Component),
            Self::Attach => ("attach", raw::PAPI_ATTACH, Scope::EventSet),
            Self::Cpu => ("cpu", raw::PAPI_CPU_ATTACH, Scope::EventSet),
            Self::Multiplex => ("multiplex", raw::PAPI_MULTIPLEX, Scope::EventSet),
            Self::Itimer => ("itimer", raw::PAPI_DEF_ITIMER, Scope::Library),
            Self::HwInfo => ("hw_info", raw::PAPI_HWINFO, Scope::Library),
            Self::ShlibInfo => ("shlib_info", raw::PAPI_SHLIBINFO, Scope::Library),
            Self::ExeInfo => ("exe_info", raw::PAPI_EXEINFO, Scope::Library),
            Self::CmpInfo => ("cmp_info", raw::PAPI_COMPONENTINFO, Scope::Component),
            Self::Addr(space) => ("addr", space as c_int, Scope::EventSet),
            Self::EventsFile => ("events_file", raw::PAPI_USER_EVENTS_FILE, Scope::Library),
        }
    }

    /// Refuses a read that PAPI lacks, or that belongs to another scope.
    pub(crate) fn check_get(self, scope: Scope) -> Result<(), Error> {
        let refusal = match self {
            Self::Addr(_) => Some("PAPI can only set it"),
            _ => self.misplaced(scope),
        };
        refusal.map_or(Ok(()), |reason| Err(Error::CannotGet { kind: self, reason }))
    }

    /// Refuses a write that PAPI lacks, or that belongs to another scope.
    pub(crate) fn check_set(self, scope: Scope) -> Result<(), Error> {
        let refusal = match self {
            Self::Preload | Self::HwInfo | Self::ShlibInfo | Self::ExeInfo | Self::CmpInfo => {
                Some("PAPI can only get it")
            }
            Self::EventsFile => {
                Some("PAPI reads it only as it starts; use `Papi::load_with_events_file`")
            }
            _ => self.misplaced(scope),
        };
        refusal.map_or(Ok(()), |reason| Err(Error::CannotSet { kind: self, reason }))
    }

    fn misplaced(self, scope: Scope) -> Option<&'static str> {
        let home = self.facts().2;
        (home != scope).then_some(match home {
            Scope::Library => "it belongs to the library; use `Papi`",
            Scope::Component => "it belongs to a component; use `Component`",
            Scope::EventSet => "it belongs to an event set; use `EventSet`",
        })
    }
}

impl fmt::Display for OptionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
