#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

mod cores;
mod event;
mod explain;
mod guest;
mod names;
mod options;
mod papi;
mod process;
mod reading;
mod scale;
mod survey;
mod sys;
mod thread;

pub use cores::online_cpus;
pub use event::{Event, PerfEvent, UnknownEvent};
pub use explain::explain_refusal;
pub use options::OptionReading;
pub use process::ProcessCounters;
pub use reading::{Cause, Reading, Source, Unavailable};
pub use survey::{PapiSurvey, Survey, default_events};
pub use thread::ThreadCounters;
