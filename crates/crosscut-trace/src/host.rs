//! What happens on the host's threads.

use serde::{Deserialize, Serialize};

use crate::{Counter, Detail, EventId, Id, Label, Site, StackId, Thread};

row! {
    /// A call of the device API, such as a wait, a build, or a launch of many commands.
    #[derive(Copy)]
    pub struct Call {
        /// What it is and who made it.
        pub site: Id<Site>,
        /// When it began.
        pub start_ns: u64,
        /// When it returned or, if it never did, when its process ended.
        pub end_ns: u64,
        ..
        /// For a build from source, a hash of the source, the options and the devices.
        pub source_hash: Option<u64>,
        /// Its parameters.
        pub detail: Option<Id<Detail>>,
        /// What a [`Dependency`](crate::Dependency) or a [`Launch`](crate::Launch) calls it.
        #[serde(skip)]
        pub id: Option<EventId>,
    }
}

row! {
    /// What a running thread was doing at one moment.
    #[derive(Copy)]
    pub struct Sample {
        /// The thread.
        pub thread: Id<Thread>,
        /// The moment.
        pub time_ns: u64,
        ..
        /// How much it counts for; see [`Sampling::period_ns`](crate::Sampling::period_ns).
        pub weight: u32 = 1,
        /// Its stack, in [`Trace::stacks`](crate::Trace::stacks).
        pub stack: Option<StackId>,
        /// The spans open on the thread, in [`Trace::scopes`](crate::Trace::scopes).
        pub scope: Option<StackId>,
    }
}

row! {
    /// A named range on a thread. Ranges usually nest, but may overlap.
    pub struct Span {
        /// The thread that began it.
        pub thread: Id<Thread>,
        /// Its own label, inside those open when it began, in [`Trace::scopes`](crate::Trace::scopes).
        pub scope: StackId,
        /// When it began.
        pub start_ns: u64,
        /// When it ended or, if unfinished, when its thread did.
        pub end_ns: u64,
        ..
        /// Whether it was never closed.
        pub unfinished: bool,
        /// Whether it is a later poll of an asynchronous span, adding to its time but not its count.
        pub resumed: bool,
        /// Its fields.
        pub detail: Option<Id<Detail>>,
        /// How much each counter grew on its thread.
        pub counters: Vec<(Id<Counter>, u64)>,
    }
}

row! {
    /// A named instant on a thread.
    #[derive(Copy)]
    pub struct Mark {
        /// The thread.
        pub thread: Id<Thread>,
        /// Its name.
        pub label: Id<Label>,
        /// The instant.
        pub time_ns: u64,
        ..
        /// Its fields.
        pub detail: Option<Id<Detail>>,
    }
}

row! {
    /// A stretch of time in which a thread did one thing. Those of a thread do not overlap.
    #[derive(Copy)]
    pub struct ThreadState {
        /// The thread.
        pub thread: Id<Thread>,
        /// What it was doing.
        pub activity: Activity,
        /// When that began.
        pub start_ns: u64,
        /// When it ended.
        pub end_ns: u64,
        ..
        /// Its stack throughout, if it kept one that is known, in [`Trace::stacks`](crate::Trace::stacks).
        pub stack: Option<StackId>,
        /// The spans open on the thread, in [`Trace::scopes`](crate::Trace::scopes). A running thread
        /// opens and closes spans, so it has none here.
        pub scope: Option<StackId>,
        /// The thread that ended its wait or that created it, if the evidence points to just one.
        pub woken_by: Option<Id<Thread>>,
        /// Whether only its length was measured. It may then lie some milliseconds off.
        pub approximate: bool,
    }
}

/// What the scheduler was doing with a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Activity {
    /// It was on a CPU.
    Running,
    /// It could have run, but another thread had the CPU.
    Preempted,
    /// It was waiting for something, such as a lock, a read or a timer.
    Blocked,
    /// It is not known. A tracer saw the thread's stack, but not whether it had a CPU.
    Unknown,
    /// It came into being. This state has no length.
    Created,
}
