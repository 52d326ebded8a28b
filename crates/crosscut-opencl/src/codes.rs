//! Names for OpenCL's numbers.

use std::fmt;

use crate::generated::{COMMAND_TYPES, ERRORS};

/// A `cl_command_type`. It prints as its name, or in hexadecimal if it has none here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CommandType(pub u32);

impl CommandType {
    /// Its name without `CL_COMMAND_`, such as `NDRANGE_KERNEL`.
    pub const fn name(self) -> Option<&'static str> {
        let mut types: &[(u32, &str)] = COMMAND_TYPES;
        while let [(code, name), rest @ ..] = types {
            if *code == self.0 {
                return Some(name);
            }
            types = rest;
        }
        None
    }
}

impl fmt::Display for CommandType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "{:#06x}", self.0),
        }
    }
}

/// An error that an OpenCL call returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[error("{} ({})", self.name().unwrap_or("OpenCL error"), .0)]
pub struct ErrorCode(pub i32);

impl ErrorCode {
    /// Its name, such as `CL_INVALID_EVENT`.
    pub fn name(self) -> Option<&'static str> {
        ERRORS.iter().find(|(code, _)| *code == self.0).map(|(_, name)| *name)
    }
}
