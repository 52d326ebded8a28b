//! Tells a function, span or command from others of its name.

use crosscut_analysis::FunctionRow;
use serde::Serialize;

use crate::{
    categories::{OTHER, SPAN},
    frames::ShownFrame,
};

/// Where something with a name is from. A table's row and a tree's frame are the same thing if their
/// names and origins are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Origin<'a> {
    /// A function's module, or else what it is.
    pub(crate) module: &'a str,
    pub(crate) file: Option<&'a str>,
    pub(crate) first_line: Option<u32>,
}

impl<'a> Origin<'a> {
    pub(crate) const SPAN: Self = Self::other("span");
    /// That of a command or an imported layer.
    pub(crate) const DEVICE: Self = Self::other("on the device");
    /// That of a frame which only holds others.
    pub(crate) const NONE: Self = Self::other("");

    const fn other(what: &'static str) -> Self {
        Self { module: what, file: None, first_line: None }
    }

    pub(crate) fn of_function(row: &'a FunctionRow) -> Self {
        Self { module: &row.module, file: row.file.as_deref(), first_line: row.first_line }
    }

    pub(crate) fn of_frame(frame: &ShownFrame<'a>) -> Self {
        match frame.module {
            Some(module) => Self { module, file: frame.file, first_line: frame.first_line },
            None if *frame.category() == *SPAN => Self::SPAN,
            None if *frame.category() == *OTHER => Self::NONE,
            None => Self::DEVICE,
        }
    }
}
