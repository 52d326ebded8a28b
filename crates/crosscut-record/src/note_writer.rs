//! Writes what the recorder sees to its stream of the journal.
//!
//! A sample is written as a reference to a stack, and a stack as a frame and a reference to the stack
//! beneath it. Each stack and each file of code is defined the first time that it is needed, and is
//! numbered by how many came before it. Switches are many and small, so each thread's are gathered
//! into one note.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::Path,
    sync::Arc,
};

use crosscut_journal::{Address, Change, Code, Loss, Note, Record, RunState, Stream};
use crosscut_sampler::{
    self as sampler, Blocked, Frame, Function, Observation, Sample, Truncation,
};
use foldhash::HashMap;

/// The most switches in one note, which then takes a few kilobytes.
const SWITCHES_PER_NOTE: usize = 1024;

/// What tells one [`Code`] from another.
#[derive(PartialEq, Eq, Hash)]
enum CodeKey {
    /// The address of its image, which the sampler keeps alive.
    Image(usize),
    /// The process that generated it.
    Anonymous(u32),
    Python(Arc<Function>),
    JustBefore,
    Thread(String),
}

pub(crate) struct NoteWriter {
    stream: Stream,
    /// Notes that must reach the trace, for which the journal had no room.
    pub(crate) unwritten: Vec<Note>,
    /// Samples outside this are not wanted.
    pub(crate) window_ns: Range<u64>,
    pub(crate) sampled_weight: u64,
    /// The processes that were seen to start and not to end.
    pub(crate) living: BTreeSet<u32>,
    /// Those that were seen to end since this was last emptied.
    pub(crate) lately_ended: BTreeSet<u32>,
    /// The weight of the samples that each cause truncated.
    truncations: BTreeMap<Truncation, u64>,
    codes: HashMap<CodeKey, u32>,
    stacks: HashMap<(Option<u32>, Option<Address>), u32>,
    /// The switches that are yet to be written, with their times, by process and thread.
    switches: HashMap<(u32, u32), Vec<(u64, RunState)>>,
    has_dropped_switches: bool,
}

impl NoteWriter {
    pub(crate) fn new(stream: Stream) -> Self {
        Self {
            stream,
            unwritten: Vec::new(),
            window_ns: u64::MAX..u64::MAX,
            sampled_weight: 0,
            living: BTreeSet::new(),
            lately_ended: BTreeSet::new(),
            truncations: BTreeMap::new(),
            codes: HashMap::default(),
            stacks: HashMap::default(),
            switches: HashMap::default(),
            has_dropped_switches: false,
        }
    }

    /// Writes one of the notes that come without limit, such as a sample; `None` if there is no room.
    pub(crate) fn write(&mut self, note: Note) -> Option<()> {
        self.stream.record(&Record::Note(note))
    }

    /// Writes one of the few notes that the trace cannot do without, or else keeps it in memory.
    pub(crate) fn write_essential(&mut self, note: Note) {
        if self.write(note.clone()).is_none() {
            self.unwritten.push(note);
        }
    }

    /// The note that says why the samples so far were truncated.
    pub(crate) fn truncations(&self) -> Note {
        let causes = self.truncations.iter().map(|(cause, weight)| (cause.to_string(), *weight));
        Note::Truncations(causes.collect())
    }

    pub(crate) fn observe(&mut self, observation: Observation<'_>) {
        match observation {
            Observation::Sample(sample) if self.window_ns.contains(&sample.time_ns) => {
                self.sampled_weight += u64::from(sample.weight);
                if self.sample(&sample).is_none() {
                    self.stream.journal().lose(Loss::Sample, 1);
                }
            }
            Observation::Lost(count) => self.stream.journal().lose(Loss::Sample, count),
            Observation::Change { time_ns, pid, tid, change } => {
                if let Some(change) = self.change(pid, change) {
                    self.write(Note::Change { time_ns, pid, tid, change });
                }
            }
            Observation::Switch { time_ns, pid, tid, state } => {
                self.switches.entry((pid, tid)).or_default().push((time_ns, state));
            }
            Observation::SwitchesLost(from_ns, to_ns) => {
                self.write_essential(Note::SwitchesLost(from_ns, to_ns));
            }
            Observation::Blocked(blocked) => _ = self.blocked(&blocked),
            _ => {}
        }
    }

    /// Call this after each batch of observations.
    pub(crate) fn write_switches(&mut self) {
        let mut dropped_from_ns = None;
        for ((pid, tid), switches) in std::mem::take(&mut self.switches) {
            for switches in switches.chunks(SWITCHES_PER_NOTE) {
                let mut previous_ns = 0;
                let step = |&(time_ns, state): &(u64, RunState)| {
                    (time_ns.wrapping_sub(std::mem::replace(&mut previous_ns, time_ns)), state)
                };
                let steps = switches.iter().map(step).collect();
                if self.write(Note::Switches { pid, tid, steps }).is_none() {
                    let (first_ns, _) = switches[0];
                    dropped_from_ns = Some(first_ns.min(dropped_from_ns.unwrap_or(u64::MAX)));
                }
            }
        }
        // A stream that is full stays so. Each thread's last state must not seem to last.
        if let Some(from_ns) = dropped_from_ns.filter(|_| !self.has_dropped_switches) {
            self.has_dropped_switches = true;
            self.write_essential(Note::SwitchesLost(from_ns, u64::MAX));
        }
    }

    fn change(&mut self, pid: u32, change: sampler::Change<'_>) -> Option<Change> {
        Some(match change {
            sampler::Change::Started { parent_pid, parent_tid } => {
                self.living.insert(pid);
                Change::Started(parent_pid, parent_tid)
            }
            sampler::Change::Named(name) => Change::Named(name.into()),
            sampler::Change::Runs(name) => {
                self.living.insert(pid);
                Change::Runs(name.into())
            }
            sampler::Change::Mapped(path) if is_jitdump(path) => {
                self.write(Note::JitDump { pid, path: path.as_os_str().as_encoded_bytes().into() });
                return None;
            }
            sampler::Change::Mapped(path) if path.is_absolute() && !path.starts_with("//anon") => {
                Change::Mapped(path.file_name()?.to_string_lossy().into())
            }
            sampler::Change::Ended => Change::Ended,
            sampler::Change::ProcessEnded => {
                self.living.remove(&pid);
                self.lately_ended.insert(pid);
                Change::ProcessEnded
            }
            _ => return None,
        })
    }

    fn blocked(&mut self, blocked: &Blocked<'_>) -> Option<()> {
        let Blocked { ref sample, until_ns: to_ns, call, wakers, .. } = *blocked;
        let Sample { time_ns: from_ns, pid, tid, .. } = *sample;
        let stack = self.stack_of(sample)?;
        self.write(Note::Blocked { from_ns, to_ns, pid, tid, stack, call: call.into(), wakers })
    }

    /// Defines a sample's stack, and gives its ID if it has any frame; `None` if there is no room.
    fn stack_of(&mut self, sample: &Sample<'_>) -> Option<Option<u32>> {
        let mut stack =
            if sample.truncation.is_none() { None } else { Some(self.stack(None, None)?) };
        if let Some(name) = sample.thread_name {
            let code = self.code(CodeKey::Thread(name.into()), || Code::Thread(name.into()))?;
            stack = Some(self.stack(stack, Some(Address { code, address: 0 }))?);
        }
        for frame in sample.frames.iter().rev() {
            let frame = self.address(sample, frame)?;
            stack = Some(self.stack(stack, Some(frame))?);
        }
        Some(stack)
    }

    fn sample(&mut self, sample: &Sample<'_>) -> Option<()> {
        let stack = self.stack_of(sample)?;
        let Sample { time_ns, pid, tid, weight, .. } = *sample;
        self.write(Note::Sample { time_ns, pid, tid, weight, stack })?;
        if let Some(cause) = sample.truncation {
            *self.truncations.entry(cause).or_default() += u64::from(weight);
        }
        Some(())
    }

    fn stack(&mut self, parent: Option<u32>, frame: Option<Address>) -> Option<u32> {
        if let Some(&id) = self.stacks.get(&(parent, frame)) {
            return Some(id);
        }
        self.write(Note::Stack { parent, frame })?;
        let id = self.stacks.len() as u32;
        self.stacks.insert((parent, frame), id);
        Some(id)
    }

    fn address(&mut self, sample: &Sample<'_>, frame: &Frame) -> Option<Address> {
        let (code, address) = match *frame {
            Frame::Native(address) => match sample.space.locate(address) {
                Some((image, own)) => {
                    let key = CodeKey::Image(Arc::as_ptr(image).addr());
                    let file = Some((image.path(), image.build_id()));
                    (self.code(key, || Code::new(file, sample.pid))?, own)
                }
                None => {
                    let anonymous = || Code::new(None, sample.pid);
                    (self.code(CodeKey::Anonymous(sample.pid), anonymous)?, address)
                }
            },
            Frame::Python(ref function, line) => {
                let define = || {
                    let Function { name, file, first_line } = Function::clone(function);
                    Code::Python { name, file, first_line }
                };
                (self.code(CodeKey::Python(function.clone()), define)?, line.unwrap_or(0).into())
            }
            Frame::JustBefore => (self.code(CodeKey::JustBefore, || Code::JustBefore)?, 0),
        };
        Some(Address { code, address })
    }

    /// The ID of some code, which is defined first if it is new.
    fn code(&mut self, key: CodeKey, define: impl FnOnce() -> Code) -> Option<u32> {
        if let Some(&id) = self.codes.get(&key) {
            return Some(id);
        }
        self.write(Note::Code(define()))?;
        let id = self.codes.len() as u32;
        self.codes.insert(key, id);
        Some(id)
    }
}

/// A runtime maps its `jit-PID.dump` only so that profilers learn of it.
fn is_jitdump(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"jit-") && name.ends_with(b".dump")
}
