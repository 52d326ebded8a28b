//! Performance counters.

use crate::{Id, Process};

row! {
    /// One event, counted over a process tree. A merged trace has one for each rank.
    pub struct Counter {
        /// The name that the user gave.
        pub name: String,
        /// The root of the tree.
        pub process: Id<Process>,
        ..
        /// What counted it: `perf_event` or `papi`.
        pub source: String,
        /// The count over the recording; `None` if it could not be counted.
        pub total: Option<u64>,
        /// Why it could not be counted, and the cure.
        pub unavailable: Option<String>,
        /// Whether it shared the hardware, so that its counts are scaled estimates.
        pub estimated: bool,
        /// Whether spans were asked to read it. A span without a value for it could not.
        pub in_spans: bool,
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
