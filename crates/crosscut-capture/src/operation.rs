//! What a program asks of a device, in terms that hold for any API.

use std::{borrow::Cow, hash::BuildHasher};

use crosscut_journal::{Class, Device, Journal};
use foldhash::fast::FixedState;

/// What one call asks for.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    /// The API's function, such as `clEnqueueReadBuffer`.
    pub function: &'static str,
    /// The type of the command that it makes, such as `READ_BUFFER`, or else the function again.
    pub kind: &'static str,
    /// What it does.
    pub class: Class,
    /// The kernel that it launches. It is left out at the `none` verbosity.
    pub kernel: Option<&'a KernelName<'a>>,
    /// Whether it is an enqueue that waits for its command.
    pub blocks: bool,
}

impl Operation<'_> {
    /// A call that launches no kernel and whose kind is its function's name.
    pub const fn new(function: &'static str, class: Class) -> Self {
        Self { function, kind: function, class, kernel: None, blocks: false }
    }
}

/// A kernel's name with its hash. Keep one for each kernel if you can, so that a launch reads no text.
#[derive(Debug)]
pub struct KernelName<'a> {
    pub(crate) text: Cow<'a, [u8]>,
    pub(crate) hash: u64,
}

impl<'a> KernelName<'a> {
    /// Hashes the name.
    pub fn new(text: String) -> Self {
        Self::of(text.into_bytes().into())
    }

    /// The same for a name that the driver lends for one call.
    #[inline]
    pub fn borrowed(text: &'a [u8]) -> Self {
        Self::of(text.into())
    }

    #[inline]
    fn of(text: Cow<'a, [u8]>) -> Self {
        Self { hash: FixedState::default().hash_one(&text), text }
    }
}

/// A stream of commands to a device.
#[derive(Debug)]
pub struct Queue {
    /// Its ID in the journal. Without one, its commands are counted as lost.
    pub(crate) id: Option<u32>,
    pub(crate) description: crosscut_journal::Queue,
}

impl Queue {
    /// A queue with a new ID in `journal`.
    pub fn new(journal: Option<&Journal>, device: Device, out_of_order: bool) -> Self {
        let description = crosscut_journal::Queue { device, out_of_order };
        Self { id: journal.and_then(Journal::new_queue_id), description }
    }

    /// Whether its commands may overtake each other.
    #[inline]
    pub fn is_out_of_order(&self) -> bool {
        self.description.out_of_order
    }
}
