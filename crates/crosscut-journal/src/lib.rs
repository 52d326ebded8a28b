#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

#[allow(unsafe_code)]
mod current;
mod entry;
#[allow(unsafe_code)]
mod errno;
mod error;
mod journal;
mod layout;
mod note;
mod read;
mod record;
#[allow(unsafe_code)]
mod shared;
mod store;
mod stream;
mod tick_clock;
#[allow(unsafe_code)]
mod ticks;

pub use current::{JOURNAL_VARIABLE, current, install, is_on, with_stream};
pub use entry::{CommandId, Entry, Outcome, SpanId};
pub use error::Error;
pub use journal::{Journal, Loss, Settings};
pub use note::{Change, Ending, Launch, Note};
pub use read::{Entries, StoredStream};
pub use record::{Address, Class, Code, Device, Label, Queue, Record, Site};
pub use shared::Shared;
pub use stream::Stream;
pub use tick_clock::TickClock;
pub use ticks::{TickPair, monotonic_ns};
