#![doc = include_str!("../README.md")]

#[macro_use]
mod row;

mod builder;
mod code;
mod command;
mod counter;
mod dependency;
mod events;
mod file;
mod host;
mod lower;
mod notices;
mod parts;
mod run;
mod select;
mod series;
mod source;
mod system;
mod table;
mod trace;
mod validate;
mod walk;
mod wire;
mod work;

pub use builder::Builder;
pub use code::{Function, FunctionKind, Location};
pub use command::{Command, Launch, Outcome, Ready, Stages};
pub use counter::{Counter, Reading};
pub use crosscut_frames::{StackId, StackTable};
pub use crosscut_notice::Notice;
pub use crosscut_verbosity::ProfilingVerbosity;
pub use dependency::{Dependency, EventId};
pub use events::Events;
pub use file::{
    FORMAT_VERSION, OTHER_KERNELS, OTHER_SPANS, Ranking, ReadError, Reader, Writer,
    check_replaceable, holds_trace, replace_file,
};
pub use host::{Activity, Call, Mark, Sample, Span, ThreadState};
pub use lower::RaiseError;
pub use parts::{Event, Row};
pub use run::{Capabilities, Exit, Lost, Origin, Run, Sampling};
pub use select::Selection;
pub use series::Series;
pub use source::Source;
pub use system::{Device, Process, Queue, Thread};
pub use table::{Id, Table};
pub use trace::Trace;
pub use validate::Contradiction;
pub use work::{Class, Detail, Label, Layer, Operation, Site};
