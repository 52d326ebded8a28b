//! The values of the options that can be set.

use std::ffi::c_int;
use std::time::Duration;

use crate::{Error, raw};

/// Declares an enum whose variants stand for C constants.
macro_rules! c_enum {
    ($(#[$doc:meta])* $name:ident, $what:literal { $($(#[$each:meta])* $variant:ident = $value:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        #[repr(i32)]
        pub enum $name { $($(#[$each])* $variant = $value,)* }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl TryFrom<c_int> for $name {
            type Error = Error;

            fn try_from(code: c_int) -> Result<Self, Error> {
                let found = Self::ALL.iter().find(|variant| **variant as c_int == code);
                found.copied().ok_or_else(|| Error::invalid($what, code))
            }
        }
    };
}

c_enum! {
    /// What PAPI does about an error, besides returning it.
    DebugLevel, "debug level" {
        /// Nothing.
        Quiet = raw::PAPI_QUIET,
        /// It prints the error.
        Continue = raw::PAPI_VERB_ECONT,
        /// It prints the error and exits the process.
        Stop = raw::PAPI_VERB_ESTOP,
    }
}

c_enum! {
    /// Whose events are counted.
    Granularity, "granularity" {
        /// One thread's.
        Thread = raw::PAPI_GRN_THR,
        /// One process's.
        Process = raw::PAPI_GRN_PROC,
        /// One process group's.
        ProcessGroup = raw::PAPI_GRN_PROCG,
        /// Those of the current CPU.
        System = raw::PAPI_GRN_SYS,
        /// Those of every CPU.
        AllCpus = raw::PAPI_GRN_SYS_CPU,
    }
}

c_enum! {
    /// One of the timers of `setitimer`.
    Timer, "interval timer" {
        /// `ITIMER_REAL`: wall time.
        Real = 0,
        /// `ITIMER_VIRTUAL`: user CPU time.
        Virtual = 1,
        /// `ITIMER_PROF`: user and kernel CPU time.
        Profile = 2,
    }
}

c_enum! {
    /// What an [`AddressRange`] restricts.
    AddressSpace, "address space" {
        /// The addresses of data.
        Data = raw::PAPI_DATA_ADDRESS,
        /// The addresses of instructions.
        Instruction = raw::PAPI_INSTR_ADDRESS,
    }
}

bitflags::bitflags! {
    /// The privilege levels at which events are counted.
    ///
    /// PAPI takes [`Domain::all`] to mean all that the component has, so it can read back as fewer.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Domain: c_int {
        /// User code.
        const USER = raw::PAPI_DOM_USER;
        /// The kernel.
        const KERNEL = raw::PAPI_DOM_KERNEL;
        /// Exceptions and transient modes.
        const OTHER = raw::PAPI_DOM_OTHER;
        /// The hypervisor.
        const SUPERVISOR = raw::PAPI_DOM_SUPERVISOR;
    }
}

/// How a set's events take turns on the hardware. Their counts are then estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Multiplex {
    /// The length of a turn, from 1 ns to about 2.1 s. The kernel keeps to its own.
    pub period: Duration,
    /// Whether PAPI takes the turns itself, in a signal handler.
    pub force_software: bool,
}

impl Default for Multiplex {
    fn default() -> Self {
        Self { period: Duration::from_millis(10), force_software: false }
    }
}

/// The timer with which PAPI emulates overflow and multiplexing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Itimer {
    /// Which timer.
    pub timer: Timer,
    /// The signal that PAPI handles.
    pub signal: i32,
    /// The time between signals, from 1 ns to about 2.1 s.
    pub period: Duration,
}

/// The addresses to which counting is restricted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct AddressRange {
    /// Data or instructions.
    pub space: AddressSpace,
    /// The first address.
    pub start: usize,
    /// The address after the last.
    pub end: usize,
    /// How far the hardware moved the start.
    pub start_offset: i32,
    /// How far the hardware moved the end.
    pub end_offset: i32,
}
