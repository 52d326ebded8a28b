#![doc = include_str!("../README.md")]

#[macro_use]
mod row;

mod code;
mod counter;
mod events;
mod file;
mod lower;
mod run;
mod series;
mod system;
mod table;
mod trace;
mod validate;
mod work;

pub use code::{Function, FunctionKind, Location};
pub use counter::Counter;
pub use crosscut_frames::{StackId, StackTable};
pub use crosscut_verbosity::ProfilingVerbosity;
pub use events::{Call, Command, Events, Mark, Outcome, Reading, Sample, Span, Stages};
pub use file::{FORMAT_VERSION, ReadError, Writer, check_replaceable, holds_trace, replace_file};
pub use lower::RaiseError;
pub use run::{Exit, Lost, Origin, Run, Sampling};
pub use series::{Event, Series};
pub use system::{Device, Process, Queue, Thread};
pub use table::{Id, Table};
pub use trace::Trace;
pub use work::{Class, Detail, Label, Layer, Operation, Site};
