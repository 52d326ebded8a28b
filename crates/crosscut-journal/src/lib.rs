#![doc = include_str!("../README.md")]
#![cfg(target_os = "linux")]

pub mod cuda;
#[allow(unsafe_code)]
mod current;
mod entry;
mod error;
mod journal;
mod layout;
mod note;
mod read;
mod read_ahead;
mod record;
#[allow(unsafe_code)]
mod shared;
#[allow(unsafe_code)]
mod slots;
mod store;
mod stored;
mod stored_notice;
mod stream;
mod tick_clock;
#[allow(unsafe_code)]
mod ticks;
mod words;

pub use crosscut_notice::Notice;
pub use current::{JOURNAL_VARIABLE, current, install, is_on, note, with_stream};
pub use entry::{CommandId, DeviceTimes, Entry, Outcome, SpanId};
pub use error::Error;
pub use journal::{Journal, Loss, Settings};
pub use note::{Change, Ending, Launch, Note, RunState, Wakers};
pub use read::{Counts, Damage, Entries};
pub use read_ahead::ReadAhead;
pub use record::{Address, Class, Code, Device, Label, Queue, Record, Site};
pub use shared::Shared;
pub use stored::{Inventory, StoredStream};
pub use stream::{RecentLabels, Stream};
pub use tick_clock::TickClock;
pub use ticks::{TickPair, monotonic_ns};
