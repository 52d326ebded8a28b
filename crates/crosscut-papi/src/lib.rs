#![doc = include_str!("../README.md")]

mod component;
mod error;
mod event;
mod event_set;
mod ffi;
mod info;
mod option;
mod papi;
pub mod raw;
mod setting;
mod version;

pub use component::Component;
pub use error::{Code, Error};
pub use event::EventInfo;
pub use event_set::{EventSet, RunningEventSet};
pub use info::{
    AddressMap, Cache, ComponentFeatures, ComponentInfo, ExecutableInfo, HardwareInfo, MemoryLevel,
    Preload, Tlb,
};
pub use option::{OptionKind, PapiOption};
pub use papi::Papi;
pub use setting::{
    AddressRange, AddressSpace, DebugLevel, Domain, Granularity, Itimer, Multiplex, Timer,
};
pub use version::Version;
