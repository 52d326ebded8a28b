#![doc = include_str!("../README.md")]

#[cfg(all(feature = "criterion", target_os = "linux"))]
pub use crosscut_criterion as criterion;
pub use crosscut_frames as frames;
pub use crosscut_macros::instrument_through_facade as instrument;
pub use crosscut_opencl as opencl;
pub use crosscut_papi as papi;
#[cfg(all(feature = "record", target_os = "linux"))]
pub use crosscut_record::{Error, HandedCommand, HandedQueue, Options, Recording};
#[doc(hidden)]
pub use crosscut_span::__span_each_poll;
pub use crosscut_span::{Span, mark, span};
#[cfg(all(feature = "record", target_os = "linux"))]
pub use crosscut_trace::{self as trace, Trace};
#[cfg(all(feature = "tracing", target_os = "linux"))]
pub use crosscut_tracing as tracing;
pub use crosscut_verbosity as verbosity;
