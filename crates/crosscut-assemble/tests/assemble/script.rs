//! Writes a journal's files word by word, so that a test chooses every time.
//!
//! Ticks are nanoseconds. Times are given in microseconds since recording began.

use std::fs;

use crosscut_assemble::{Assembled, Overflow, Sources, assemble};
use crosscut_journal::{
    Change, Class, CommandId, Device, DeviceTimes, Ending, Journal, Label, Launch, Note, Outcome,
    Queue, Record, RunState, Site, SpanId, TickPair, Wakers,
};
use crosscut_trace::{Notice, ProfilingVerbosity, Trace};

pub(crate) const US: u64 = 1000;
pub(crate) const PID: u32 = 100;
/// Queues 1 and 2 are in order.
pub(crate) const OUT_OF_ORDER_QUEUE: u32 = 3;
/// When recording begins, on the host's clock.
const START_NS: u64 = 5_000_000_000;
const DURATION_US: u64 = 100_000;
/// How far the device's clock is ahead of the host's.
const DEVICE_AHEAD_NS: u64 = 777_000_000_000;

const CHUNK_WORDS: usize = 8192;

const RECORD: u64 = 0;
const BEGIN: u64 = 1;
const ENQUEUE: u64 = 4;
const CALL: u64 = 5;
const RETURNED: u64 = 6;

fn host_ns(us: u64) -> u64 {
    START_NS + us * US
}

/// A recording of the process [`PID`].
pub(crate) struct Script {
    /// The recorder's is the first.
    streams: Vec<Stream>,
}

pub(crate) struct Stream {
    id: u64,
    words: Vec<u64>,
    now_us: u64,
    spans: u64,
    commands: u64,
}

/// A command, and when it was enqueued.
#[derive(Clone, Copy)]
pub(crate) struct Enqueued {
    pub(crate) id: CommandId,
    at_us: u64,
}

impl Script {
    pub(crate) fn new() -> Self {
        let mut script = Self { streams: vec![Stream::new(1)] };
        let launch = Launch { command: vec!["./app".into()], pid: PID, ..Launch::default() };
        script.note(Note::Launch(launch.into()));
        for ns in [0, DURATION_US].map(host_ns) {
            script.note(Note::Ticks(TickPair { ticks: ns, ns }));
        }
        script.note(Note::Opened { time_ns: START_NS, unix_ns: 1 });
        script
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.streams[0].record(&Record::Note(note));
    }

    /// Ends the recording while the program runs on, as `--duration` does.
    pub(crate) fn close(&mut self, at_us: u64) {
        self.note(Note::Closed(host_ns(at_us)));
    }

    pub(crate) fn change(&mut self, at_us: u64, pid: u32, tid: u32, change: Change) {
        self.note(Note::Change { time_ns: host_ns(at_us), pid, tid, change });
    }

    pub(crate) fn sample(&mut self, at_us: u64, pid: u32, tid: u32) {
        self.note(Note::Sample { time_ns: host_ns(at_us), pid, tid, weight: 1, stack: None });
    }

    /// The thread `tid` enters each state at its time.
    pub(crate) fn switches(&mut self, tid: u32, switches: &[(u64, RunState)]) {
        let mut previous_ns = 0;
        let step = |&(at_us, state): &(u64, RunState)| {
            (host_ns(at_us) - std::mem::replace(&mut previous_ns, host_ns(at_us)), state)
        };
        self.note(Note::Switches { pid: PID, tid, steps: switches.iter().map(step).collect() });
    }

    pub(crate) fn switches_lost(&mut self, from_us: u64, to_us: u64) {
        self.note(Note::SwitchesLost(host_ns(from_us), host_ns(to_us)));
    }

    /// The recorder takes 20 µs to read that the thread `tid` is in this system call.
    pub(crate) fn sight(&mut self, at_us: u64, tid: u32, call: &str, wakers: Wakers) {
        let (from_ns, to_ns) = (host_ns(at_us), host_ns(at_us + 20));
        self.note(Note::Blocked {
            from_ns,
            to_ns,
            pid: PID,
            tid,
            stack: None,
            call: call.into(),
            wakers,
        });
    }

    /// Adds a stream, which `write` fills as the thread `tid`.
    pub(crate) fn thread<T>(&mut self, tid: u32, write: impl FnOnce(&mut Stream) -> T) -> T {
        let mut stream = Stream::new(self.streams.len() as u64 + 1);
        stream.take_over(tid);
        let result = write(&mut stream);
        self.streams.push(stream);
        result
    }

    pub(crate) fn assemble(self) -> Assembled {
        self.assemble_with(None)
    }

    pub(crate) fn assemble_with(mut self, overflow: Option<Overflow>) -> Assembled {
        self.note(Note::Ended(host_ns(DURATION_US), Ending::Exited(0)));
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, words: &[u64]| {
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
            fs::write(folder.path().join(name), bytes).unwrap();
        };
        let mut control = [0; 512];
        let verbosity = i32::from(ProfilingVerbosity::Detailed) as u64;
        control[..3].copy_from_slice(&[u64::from_le_bytes(*b"XCUTJRNL"), 1, verbosity]);
        write("control", &control);
        for Stream { id, words, .. } in &self.streams {
            let signature = u64::from_le_bytes(*b"XCUTSTRM");
            let (stored, live) = words.split_at(words.len() / CHUNK_WORDS * CHUNK_WORDS);
            let state = (stored.len() << 16 | live.len()) as u64;
            let mut file = [&[signature, 1, state, START_NS, START_NS, 0, 0, 0], live].concat();
            file.resize(2 * CHUNK_WORDS, 0);
            write(&format!("{id}.stream"), &[&file, stored].concat());
        }
        let journal = Journal::open_to_read(folder.path()).unwrap();
        let mut sources = Sources::new(&journal);
        sources.overflow = overflow;
        assemble(sources).unwrap()
    }

    /// The trace, as it is once it has been saved and opened.
    pub(crate) fn trace(self) -> Trace {
        let mut file = Vec::new();
        self.assemble().trace.write(&mut file).unwrap();
        Trace::read(file.as_slice()).unwrap()
    }
}

impl Stream {
    fn new(id: u64) -> Self {
        Self { id, words: Vec::new(), now_us: 0, spans: 0, commands: 0 }
    }

    /// Moves the thread's clock on.
    pub(crate) fn at(&mut self, us: u64) -> &mut Self {
        self.now_us = us;
        self
    }

    fn word(&mut self, kind: u64, argument: u64) {
        self.words.push(kind << 61 | argument << 37 | host_ns(self.now_us));
    }

    pub(crate) fn record(&mut self, record: &Record<'_>) {
        let mut bytes = postcard::to_stdvec(record).unwrap();
        self.word(RECORD, bytes.len() as u64);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        self.words.extend(bytes.chunks(8).map(|word| u64::from_le_bytes(word.try_into().unwrap())));
    }

    /// Writes what no writer would.
    pub(crate) fn garbage(&mut self) {
        self.words.push(0x1234);
    }

    pub(crate) fn take_over(&mut self, tid: u32) {
        self.record(&Record::Thread { pid: PID, tid, process_name: "app", name: "worker" });
    }

    pub(crate) fn begin(&mut self, name: &str) -> SpanId {
        self.record(&Record::Label(0, Label::new(name)));
        self.word(BEGIN, 0);
        self.spans += 1;
        SpanId((self.id << 36 | (self.spans - 1)).try_into().unwrap())
    }

    pub(crate) fn end(&mut self, span: SpanId) {
        self.record(&Record::End(span));
    }

    fn site(&mut self, kind: &str, class: Class, queue: Option<u32>, blocks_in: Option<&str>) {
        if let Some(queue) = queue {
            let device =
                Device { name: "GPU".into(), identity: 1, resolution_ns: 1, is_host: false };
            let out_of_order = queue == OUT_OF_ORDER_QUEUE;
            self.record(&Record::Queue(queue, Queue { device, out_of_order }));
        }
        let (kernel, stack, is_truncated) = (None, Vec::new(), false);
        self.record(&Record::Site(
            0,
            Site { kind, class, kernel, blocks_in, queue, stack, is_truncated },
        ));
    }

    /// Begins an enqueue call, which is to be ended with [`returned`](Self::returned).
    pub(crate) fn begin_enqueue(&mut self, queue: u32, blocks_in: Option<&str>) -> Enqueued {
        self.site("KERNEL", Class::Kernel, Some(queue), blocks_in);
        self.word(ENQUEUE, 0);
        let bits = self.id << 42 | self.commands;
        self.commands += 1;
        let id = postcard::from_bytes(&postcard::to_stdvec(&bits).unwrap()).unwrap();
        Enqueued { id, at_us: self.now_us }
    }

    pub(crate) fn returned(&mut self, refused: bool) {
        self.word(RETURNED, refused.into());
    }

    /// An enqueue call of 2 µs.
    pub(crate) fn enqueue(&mut self, queue: u32) -> Enqueued {
        let command = self.begin_enqueue(queue, None);
        self.now_us += 2;
        self.returned(false);
        command
    }

    /// A wait, for all of `queue` if there is one.
    pub(crate) fn wait_until(&mut self, end_us: u64, queue: Option<u32>) {
        self.site("wait", Class::Wait, queue, None);
        self.word(CALL, 0);
        self.at(end_us).returned(false);
    }

    /// The driver's times. It stamps QUEUED 1 µs into the enqueue call.
    pub(crate) fn ran(&mut self, command: Enqueued, start_us: u64, end_us: u64) {
        let times = [command.at_us + 1, start_us, start_us, end_us];
        let [queued, submit, start, end] = times.map(|us| host_ns(us) + DEVICE_AHEAD_NS);
        let times = DeviceTimes { queued, submit, start, end };
        self.record(&Record::Outcome(command.id, Outcome::Times(times)));
    }
}

/// The trace's only notice.
pub(crate) fn only_notice(trace: &Trace) -> Notice {
    let mut notices = trace.run.notices();
    assert_eq!(notices.len(), 1, "{notices:?}");
    notices.remove(0)
}
