//! The entries that are too rare or too large for one word.
//!
//! These types are the journal's format: fields never change, and variants are only appended.

use std::path::Path;

use crosscut_notice::Notice;
use serde::{Deserialize, Serialize};

use crate::{CommandId, Note, Outcome, SpanId, cuda::Cuda};

/// A definition, or a fact about the entry next to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Record<'a> {
    /// A thread took the stream over. Sites, queues and code must be defined anew.
    Thread {
        /// The process's ID.
        pid: u32,
        /// The thread's ID.
        tid: u32,
        /// The process's name.
        process_name: &'a str,
        /// The thread's name.
        name: &'a str,
    },
    /// The program named one of its threads.
    ThreadName {
        /// The ID of the thread, which need not be the one that writes this.
        tid: u32,
        /// The name that the program gave it.
        name: &'a str,
    },
    /// Defines a label for the whole journal or, with ID 0, for the next entry that uses 0.
    Label(u32, #[serde(borrow)] Label<'a>),
    /// Names a category of a domain, for this process.
    Category {
        /// The domain.
        domain: Option<&'a str>,
        /// The category's number.
        number: u32,
        /// Its name.
        name: &'a str,
    },
    /// An instant, with the ID of its label.
    Mark(u32),
    /// The parameters of the span, mark or return just written.
    Detail {
        /// How many bytes it moved.
        bytes: Option<u64>,
        /// Names with their values.
        fields: Vec<(String, String)>,
    },
    /// The thread's counters, in the order of the settings, at the beginning or end just written.
    Counts(Vec<Option<u64>>),
    /// A span ended that is not a recent one of this stream. Readers give it as an entry.
    End(SpanId),
    /// The program ended a range that it had not begun.
    Unbalanced,
    /// Defines code for this thread's stacks.
    Code(u32, Code),
    /// Defines a queue for this thread's sites, by an ID that is the same on every thread.
    Queue(u32, Queue),
    /// Defines, or defines again, a site for this thread.
    Site(u32, #[serde(borrow)] Site<'a>),
    /// The hash of what the build that just returned compiled.
    SourceHash(u64),
    /// A command's outcome that has no short form. Readers give it as an entry.
    Outcome(CommandId, Outcome),
    /// A notice without a code, as the first release wrote them.
    Warning(&'a str),
    /// The OpenCL calls of this process are being traced.
    Intercepting,
    /// What the recorder saw from outside.
    Note(Note),
    /// Something that was not measured, with the cause.
    Notice(#[serde(with = "crate::stored_notice")] Box<Notice>),
    /// The enqueue or wait that just returned waits for this command. `None` stands for something
    /// that is not a journalled command, such as an event that the host sets.
    Awaited(Option<CommandId>),
    /// A fact about this process's CUDA.
    Cuda(Cuda),
}

impl From<Notice> for Record<'_> {
    fn from(notice: Notice) -> Self {
        Self::Notice(Box::new(notice))
    }
}

/// What a span or mark is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label<'a> {
    /// Its own text, which a C program need not have made UTF-8.
    pub name: &'a [u8],
    /// Its NVTX domain.
    pub domain: Option<&'a str>,
    /// Its NVTX category, or 0.
    pub category: u32,
}

impl<'a> Label<'a> {
    /// A label with no domain and no category.
    #[inline]
    pub const fn new(name: &'a str) -> Self {
        Self { name: name.as_bytes(), domain: None, category: 0 }
    }
}

/// Where instructions came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Code {
    /// An executable or library.
    File {
        /// The bytes of its path.
        path: Vec<u8>,
        /// Its GNU build ID; empty if it has none.
        build_id: Vec<u8>,
    },
    /// Memory of one process that no file backs, such as a JIT compiler's.
    Anonymous {
        /// The process.
        pid: u32,
    },
    /// One function of Python's. An address in it is a line's number, or 0.
    Python {
        /// Its name.
        name: String,
        /// Its source file.
        file: String,
        /// The line on which it begins.
        first_line: u32,
    },
    /// Not code: the sample was taken just before Python reached the frame above.
    JustBefore,
    /// Not code: the thread of this name, in place of the outer callers that a stack lacks.
    Thread(String),
}

impl Code {
    /// A file, given by its path and build ID, or else the anonymous code of `pid`.
    pub fn new(file: Option<(&Path, &[u8])>, pid: u32) -> Self {
        file.map_or(Self::Anonymous { pid }, |(path, build_id)| Self::File {
            path: path.as_os_str().as_encoded_bytes().into(),
            build_id: build_id.into(),
        })
    }
}

/// A place in code. For a caller's frame it lies within the call instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    /// The ID of its [`Code`].
    pub code: u32,
    /// As the file states addresses, or absolute in anonymous code.
    pub address: u64,
}

/// An accelerator.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Device {
    /// The name that its driver gives it.
    pub name: String,
    /// What tells it from others of that name, the same in every process.
    pub identity: u64,
    /// The step of its clock.
    pub resolution_ns: u64,
    /// Whether it is the host's own CPU.
    pub is_host: bool,
}

/// A stream of commands to a device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Queue {
    /// The device.
    pub device: Device,
    /// Whether its commands may overtake each other.
    pub out_of_order: bool,
}

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Class {
    /// A command that runs code.
    Kernel,
    /// A command or a call that moves memory.
    Transfer,
    /// Any other command or call.
    Other,
    /// A call that waits.
    Wait,
    /// A call that compiles or links.
    Build,
    /// A call whose commands become known only later.
    Launch,
}

/// What repeated enqueues or calls have in common.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site<'a> {
    /// A command's type or a call's name.
    pub kind: &'a str,
    /// What it does.
    pub class: Class,
    /// The kernel that it launches.
    pub kernel: Option<&'a str>,
    /// For an enqueue that waits for its command, the function's name.
    pub blocks_in: Option<&'a str>,
    /// The ID of its [`Queue`].
    pub queue: Option<u32>,
    /// The host stack, innermost first.
    pub stack: Vec<Address>,
    /// Whether the stack stops short of its thread's start.
    pub is_truncated: bool,
}
