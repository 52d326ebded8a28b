//! The page's colours. Each means one thing, wherever it is used.

use crosscut_analysis::Cause;
use crosscut_frames::Category;
use crosscut_trace::Class;
use serde::{Serialize, Serializer};

use crate::categories::{DEVICE, DRIVER, PROGRAM, SPAN, SYSTEM, TRANSFER};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Colour {
    Kernel,
    Transfer,
    Span,
    Program,
    System,
    Driver,
    Build,
    Waiting,
    Preempted,
    Path,
    Other,
}

/// The key, in its order.
pub(super) const KEY: [(Colour, &str); 11] = [
    (Colour::Kernel, "Device work"),
    (Colour::Transfer, "Copy or collective"),
    (Colour::Span, "Span"),
    (Colour::Program, "Program"),
    (Colour::System, "System"),
    (Colour::Driver, "Driver"),
    (Colour::Build, "Building"),
    (Colour::Waiting, "Waiting"),
    (Colour::Preempted, "Preempted"),
    (Colour::Path, "Critical path"),
    (Colour::Other, "Other"),
];

impl Colour {
    /// The name of its class and of its variable in `page.css`.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Transfer => "transfer",
            Self::Span => "span",
            Self::Program => "program",
            Self::System => "system",
            Self::Driver => "driver",
            Self::Build => "build",
            Self::Waiting => "waiting",
            Self::Preempted => "preempted",
            Self::Path => "path",
            Self::Other => "other",
        }
    }

    pub(super) fn of_frame(category: &Category) -> Self {
        let colours = [
            (&DEVICE, Self::Kernel),
            (&TRANSFER, Self::Transfer),
            (&SPAN, Self::Span),
            (&PROGRAM, Self::Program),
            (&SYSTEM, Self::System),
            (&DRIVER, Self::Driver),
        ];
        let known = colours.into_iter().find(|(known, _)| ***known == *category);
        known.map_or(Self::Other, |(_, colour)| colour)
    }

    /// That of the host's time in a call of the device API.
    pub(super) fn of_call(class: Class) -> Self {
        match class {
            Class::Build => Self::Build,
            Class::Wait => Self::Waiting,
            _ => Self::Driver,
        }
    }

    /// That of what the host was doing while a device idled.
    pub(super) fn of_cause(cause: Cause) -> Self {
        match cause {
            Cause::HostCode => Self::Program,
            Cause::Build => Self::Build,
            Cause::Wait => Self::Waiting,
            Cause::Enqueue | Cause::Driver => Self::Driver,
            _ => Self::Other,
        }
    }
}

impl Serialize for Colour {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.class())
    }
}
