//! The shared memory in which signal handlers leave samples for the recorder.

use std::{
    fs::File,
    io,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use crosscut_journal::Shared;
use crosscut_unwind::Registers;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

/// The environment variable that holds the buffer's path. Only an agent of the same build reads it.
pub const BUFFER_VARIABLE: &str = "CROSSCUT_TIMER_BUFFER";

/// Slots are used from the first, so only as many pages are touched as there are busy threads.
const SLOTS: usize = 384;
const SLOT_WORDS: usize = 8192;
const FIELDS: usize = 12;
/// The period, the incidents, the signature, and then the state of each slot.
const HEADER_WORDS: usize = 512;
const MAGIC: usize = 15;
const SIGNATURE: u64 = u64::from_le_bytes(*b"XCUTSMPL");
const STATES: usize = 16;
const WORDS: usize = HEADER_WORDS + SLOTS * SLOT_WORDS;

const FREE: u64 = 0;
const FILLING: u64 = 1;
const FULL: u64 = 2;

/// What the sampled processes count for the recorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Incident {
    /// A program loaded the agent and began sampling.
    Started = 1,
    /// Periods whose sample found no free slot.
    Lost,
    /// A program took the signal for itself.
    SignalWanted,
    /// A thread could not be given a timer.
    NoTimer,
    /// A thread's alternate signal stack had no room for the signal.
    SmallSignalStack,
}

/// A thread at one moment.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sample<Stack> {
    /// Its process's ID.
    pub pid: u32,
    /// Its own.
    pub tid: u32,
    /// Its name, padded with zeros.
    pub name: [u8; 16],
    /// When its program began, which changes at an `exec`.
    pub program_ns: u64,
    /// The moment.
    pub time_ns: u64,
    /// How many periods it ran for since its last sample. Signals come only at the kernel's tick.
    pub weight: u32,
    /// Its registers.
    pub registers: Registers,
    /// Its stack, from the stack pointer up.
    pub stack: Stack,
}

/// Room for samples that any number of processes fill and one empties.
#[derive(Debug)]
pub struct SampleBuffer(Shared<WORDS>);

impl SampleBuffer {
    /// A new buffer that asks for a sample every `period_ns` of CPU time, with the file that holds it.
    pub fn create(period_ns: u64) -> io::Result<(Self, File)> {
        let file = File::from(memfd_create(
            "crosscut-samples",
            MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING,
        )?);
        file.set_len(WORDS as u64 * 8)?;
        // Every sampled process can open it, and would raise SIGBUS in the others by shortening it.
        fcntl_add_seals(&file, SealFlags::SHRINK)?;
        let buffer = Self(Shared::open(&file)?);
        buffer.0.words()[MAGIC].store(SIGNATURE, Relaxed);
        buffer.0.words()[0].store(period_ns, Relaxed);
        Ok((buffer, file))
    }

    /// Once the recorder is gone, the path that led to its buffer can lead to another process's file.
    pub(crate) fn open(file: &File) -> Option<Self> {
        Shared::open(file)
            .ok()
            .map(Self)
            .filter(|buffer| buffer.0.words()[MAGIC].load(Relaxed) == SIGNATURE)
    }

    pub(crate) fn period_ns(&self) -> u64 {
        self.0.words()[0].load(Relaxed)
    }

    /// How often something has happened.
    pub fn incident(&self, incident: Incident) -> u64 {
        self.0.words()[incident as usize].load(Relaxed)
    }

    pub(crate) fn count(&self, incident: Incident, times: u64) {
        self.0.words()[incident as usize].fetch_add(times, Relaxed);
    }

    fn slots(&self) -> impl Iterator<Item = (&AtomicU64, &[AtomicU64])> {
        let (header, slots) = self.0.words().split_at(HEADER_WORDS);
        header[STATES..].iter().zip(slots.chunks(SLOT_WORDS))
    }

    /// This is safe in a signal handler.
    pub(crate) fn put(&self, sample: Sample<impl Iterator<Item = u64>>) {
        let take =
            |state: &AtomicU64| state.compare_exchange(FREE, FILLING, Acquire, Relaxed).is_ok();
        let Some((state, slot)) = self.slots().find(|(state, _)| take(state)) else {
            return self.count(Incident::Lost, sample.weight.into());
        };
        let Sample { pid, tid, program_ns, time_ns, weight, registers, .. } = sample;
        let (Registers { ip, sp, fp, lr }, name) = (registers, u128::from_ne_bytes(sample.name));
        let copied =
            slot[FIELDS..].iter().zip(sample.stack).map(|(to, word)| to.store(word, Relaxed));
        let fields: [u64; FIELDS] = [
            pid.into(),
            tid.into(),
            (name >> 64) as u64,
            name as u64,
            program_ns,
            time_ns,
            weight.into(),
            ip,
            sp,
            fp,
            lr,
            copied.fold(0, |words, ()| words + 1),
        ];
        slot.iter().zip(fields).for_each(|(to, field)| to.store(field, Relaxed));
        state.store(FULL, Release);
    }

    /// Takes out every sample, in no particular order.
    pub fn empty(&self, mut each: impl FnMut(Sample<&[u8]>)) {
        let mut stack = Vec::new();
        for (state, slot) in self.slots().filter(|(state, _)| state.load(Acquire) == FULL) {
            let fields: [u64; FIELDS] = std::array::from_fn(|place| slot[place].load(Relaxed));
            let [pid, tid, name_high, name_low, program_ns, time_ns, weight, ip, sp, fp, lr, words] =
                fields;
            stack.clear();
            stack.extend(
                slot[FIELDS..].iter().take(words as usize).map(|w| w.load(Relaxed).to_ne_bytes()),
            );
            state.store(FREE, Release);
            each(Sample {
                pid: pid as u32,
                tid: tid as u32,
                name: (u128::from(name_high) << 64 | u128::from(name_low)).to_ne_bytes(),
                program_ns,
                time_ns,
                weight: weight as u32,
                registers: Registers { ip, sp, fp, lr },
                stack: stack.as_flattened(),
            });
        }
    }
}
