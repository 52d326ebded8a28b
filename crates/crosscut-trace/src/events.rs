//! The things that happen at a time.

use serde::{Deserialize, Serialize};

use crate::{Counter, Detail, Id, Label, Series, Site, StackId, Thread, series::Timed};

/// Every series of a trace.
///
/// Within a series, the events of one thread or counter are in order of time. Different threads
/// may follow each other or interleave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Events {
    /// Device commands.
    pub commands: Series<Command>,
    /// The host's waits and builds.
    pub calls: Series<Call>,
    /// CPU samples.
    pub samples: Series<Sample>,
    /// Named ranges, an outer one before those inside it.
    pub spans: Series<Span>,
    /// Named instants.
    pub marks: Series<Mark>,
    /// Counter readings.
    pub readings: Series<Reading>,
}

row! {
    /// One command given to a device.
    #[derive(Copy)]
    pub struct Command {
        /// What it is and who enqueued it.
        pub site: Id<Site>,
        /// When the enqueue call began.
        pub enqueue_ns: u64,
        /// When the enqueue call returned.
        pub return_ns: u64,
        /// What became of it.
        pub outcome: Outcome,
        ..
        /// Its parameters.
        pub detail: Option<Id<Detail>>,
    }
}

/// What became of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran, at these times.
    Timed(Stages),
    /// It was not seen to finish, or its times cannot be true.
    Untimed,
    /// The device gave it up with an error.
    Failed,
}

row! {
    /// When a command passed each stage, on the host's clock.
    #[derive(Copy)]
    pub struct Stages {
        /// When it began to run.
        pub start_ns: u64,
        /// When it finished. `end_ns - start_ns` is exactly what the device reported.
        pub end_ns: u64,
        ..
        /// When it entered its queue, if the driver said.
        pub queued_ns: Option<u64>,
        /// When it went to the device, if the driver said.
        pub submit_ns: Option<u64>,
    }
}

row! {
    /// A call in which the host waited for the device or built code for it.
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
    /// A counter's value at one moment.
    #[derive(Copy)]
    pub struct Reading {
        /// The counter.
        pub counter: Id<Counter>,
        /// The moment.
        pub time_ns: u64,
        /// The count since the recording began.
        pub value: u64,
        ..
    }
}

impl Timed for Command {
    fn times(&mut self, mut visit: impl FnMut(&mut u64)) {
        visit(&mut self.enqueue_ns);
        visit(&mut self.return_ns);
        if let Outcome::Timed(stages) = &mut self.outcome {
            stages.queued_ns.iter_mut().chain(&mut stages.submit_ns).for_each(&mut visit);
            visit(&mut stages.start_ns);
            visit(&mut stages.end_ns);
        }
    }
}

macro_rules! timed {
    ($($event:ty: $($time:ident)+;)+) => {$(
        impl Timed for $event {
            fn times(&mut self, mut visit: impl FnMut(&mut u64)) {
                $(visit(&mut self.$time);)+
            }
        }
    )+};
}

timed! {
    Call: start_ns end_ns;
    Sample: time_ns;
    Span: start_ns end_ns;
    Mark: time_ns;
    Reading: time_ns;
}
