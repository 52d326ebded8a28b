//! Versions of PAPI.

use std::ffi::c_int;
use std::fmt;

/// A version of PAPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Version {
    /// The 7 of 7.2.
    pub major: u8,
    /// The 2 of 7.2.
    pub minor: u8,
}

impl Version {
    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    pub(crate) fn from_code(code: c_int) -> Self {
        let [major, minor, ..] = code.to_be_bytes();
        Self { major, minor }
    }

    pub(crate) fn code(self) -> c_int {
        c_int::from_be_bytes([self.major, self.minor, 0, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
