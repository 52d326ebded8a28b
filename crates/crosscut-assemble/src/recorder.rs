//! Reads what the recorder saw from outside.

use crosscut_journal::{
    Ending, Entry, Error, Journal, Launch, Note, Record, StoredStream, TickPair,
};
use crosscut_trace::{Counter, Exit, Id, Reading, Sample, Sampling, StackId};

use crate::{code::CodeId, tables::Tables, truncation::TruncatedShare};

/// The ID of the stream that the recorder writes.
pub(crate) const RECORDER_STREAM: u32 = 1;

/// The most that a trace's times can be.
const LONGEST_NS: u64 = 1 << 55;

/// The part of the host's clock that the trace covers.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub(crate) from_ns: u64,
    pub(crate) to_ns: u64,
    /// Nothing that was recorded can have happened after this.
    pub(crate) horizon_ns: u64,
}

impl Window {
    pub(crate) fn contains(self, ns: u64) -> bool {
        (self.from_ns..=self.to_ns).contains(&ns)
    }

    /// The trace's time for `ns`, or for the nearest moment that it covers.
    pub(crate) fn clip(self, ns: u64) -> u64 {
        ns.clamp(self.from_ns, self.to_ns) - self.from_ns
    }
}

#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) launch: Launch,
    pub(crate) pairs: Vec<TickPair>,
    /// With times on the host's clock.
    pub(crate) samples: Vec<Sample>,
    opened: Option<(u64, u64)>,
    closed_ns: Option<u64>,
    ended: Option<(u64, Ending)>,
    latest_ns: u64,
    codes: Vec<CodeId>,
    /// Each with whether it is truncated.
    stacks: Vec<(StackId, bool)>,
    truncated: TruncatedShare,
    truncations: Vec<(String, u64)>,
    /// Whether notes were lost before the present one. Code and stacks are numbered by counting,
    /// so those that are defined after that cannot be told apart.
    is_after_gap: bool,
    has_launch: bool,
    counters: Vec<Counter>,
    counts: Vec<(u64, Vec<Option<u64>>)>,
}

/// What a journal's recorder set out to record.
pub fn launch_of(journal: &Journal) -> Result<Launch, Error> {
    let streams = journal.inventory()?.streams;
    let recorders = streams.iter().find(|stream| stream.id() == RECORDER_STREAM);
    match recorders.ok_or(Error::Damaged)?.entries()?.read()? {
        Some((_, Entry::Record(Record::Note(Note::Launch(launch))))) => Ok(*launch),
        _ => Err(Error::Damaged),
    }
}

impl Notes {
    pub(crate) fn read(
        stream: Option<&StoredStream>,
        unwritten: Vec<Note>,
        tables: &mut Tables,
    ) -> Result<Self, Error> {
        let mut notes = Self { is_after_gap: stream.is_none(), ..Self::default() };
        if let Some(stream) = stream {
            notes.read_stream(stream, tables)?;
        }
        for note in unwritten {
            tables.losses.orphans += u64::from(notes.add(note, tables).is_none());
        }
        Ok(notes)
    }

    fn read_stream(&mut self, stream: &StoredStream, tables: &mut Tables) -> Result<(), Error> {
        self.pairs.extend(stream.latest());
        let mut entries = stream.entries()?;
        loop {
            let added = match entries.read() {
                Ok(None) => break,
                Ok(Some((_, Entry::Record(Record::Note(note))))) => self.add(note, tables),
                Ok(Some(_)) | Err(_) => None,
            };
            if added.is_none() {
                entries.skip_damage();
                self.is_after_gap = true;
            }
        }
        if let Some(damage) = entries.damage() {
            tables.losses.note_recorder_stream(stream, damage);
        }
        Ok(())
    }

    /// The stack of this ID, and whether it is truncated; `None` if it was not defined.
    fn stack(&self, id: Option<u32>, tables: &mut Tables) -> Option<(Option<StackId>, bool)> {
        let Some(id) = id else { return Some((None, false)) };
        match self.stacks.get(id as usize) {
            Some(&(stack, is_truncated)) => Some((Some(stack), is_truncated)),
            None => self.is_after_gap.then(|| (Some(tables.code.truncated()), true)),
        }
    }

    /// `None` if it refers to something that was not defined.
    fn add(&mut self, note: Note, tables: &mut Tables) -> Option<()> {
        match note {
            Note::Launch(launch) => {
                tables.census.begin(&launch);
                self.launch = *launch;
                self.has_launch = true;
            }
            Note::Opened { time_ns, unix_ns } => self.opened = Some((time_ns, unix_ns)),
            Note::Closed(time_ns) => self.closed_ns = Some(time_ns),
            Note::Ended(time_ns, ending) => self.ended = Some((time_ns, ending)),
            Note::Ticks(pair) => {
                self.latest_ns = pair.ns;
                self.pairs.push(pair);
            }
            Note::Sampling { event, sampler, period_ns, includes_kernel } => {
                let sampling = tables.trace.run.sampling.insert(Sampling::new(event, sampler));
                (sampling.period_ns, sampling.includes_kernel) = (period_ns, includes_kernel);
            }
            Note::Code(_) | Note::Stack { .. } if self.is_after_gap => {}
            Note::Code(code) => self.codes.push(tables.code.id(code)),
            Note::Stack { frame: None, .. } => self.stacks.push((tables.code.truncated(), true)),
            Note::Stack { parent, frame: Some(frame) } => {
                let (parent, is_truncated) = self.stack(parent, tables)?;
                let code = *self.codes.get(frame.code as usize)?;
                let stack = tables.code.push(parent, code, frame.address, &tables.census);
                self.stacks.push((stack, is_truncated));
            }
            Note::Sample { time_ns, pid, tid, weight, stack } => {
                let (stack, is_truncated) = self.stack(stack, tables)?;
                let mut sample = Sample::new(tables.census.thread(pid, tid, time_ns), time_ns);
                sample.weight = weight;
                sample.stack = stack;
                self.truncated.add(weight, is_truncated);
                self.latest_ns = self.latest_ns.max(time_ns);
                self.samples.push(sample);
            }
            Note::Change { time_ns, pid, tid, change } => {
                tables.census.change(time_ns, pid, tid, change)
            }
            // A counter belongs to the launched process.
            Note::Counter { .. } if !self.has_launch => {}
            Note::Counter { name, source, unavailable, estimated } => {
                let place = self.counters.iter().position(|counter| counter.name == name);
                let mut counter = Counter::new(name, Id::at(0));
                (counter.source, counter.unavailable, counter.estimated) =
                    (source, unavailable, estimated);
                match place {
                    Some(place) => self.counters[place] = counter,
                    None => self.counters.push(counter),
                }
            }
            Note::Counts(time_ns, counts) => self.counts.push((time_ns, counts)),
            Note::Warning(text) => tables.warn(text),
            Note::Truncations(causes) => self.truncations = causes,
            _ => return None,
        }
        Some(())
    }

    /// The first and the last time that any thread wrote stand for a start that was lost, and for
    /// an end that was not seen.
    pub(crate) fn window(&self, earliest_ns: Option<u64>, latest_ns: u64) -> Window {
        let end_ns = self.ended.map(|(ns, _)| ns);
        let to_ns = self.closed_ns.or(end_ns).unwrap_or(latest_ns.max(self.latest_ns));
        let first_event_ns = || self.samples.iter().map(|it| it.time_ns).chain(earliest_ns).min();
        let opened_ns = self.opened.map(|(ns, _)| ns);
        let opened_ns = opened_ns.or_else(|| self.is_after_gap.then(first_event_ns)?);
        let from_ns = opened_ns.map_or(to_ns, |ns| ns.min(to_ns));
        let limit_ns = from_ns.saturating_add(LONGEST_NS);
        Window {
            from_ns,
            to_ns: to_ns.min(limit_ns),
            horizon_ns: end_ns.unwrap_or(limit_ns).min(limit_ns),
        }
    }

    pub(crate) fn describe_run(
        &mut self,
        window: Window,
        in_spans: &[String],
        tables: &mut Tables,
    ) {
        match (self.opened, self.ended) {
            (None, _) if self.is_after_gap => {}
            (None, None) => tables.warn("nothing was recorded, because the recorder was killed during the --delay"),
            (None, _) => tables.warn("nothing was recorded, because the program ended before the --delay did"),
            (_, None) => tables.warn(
                "the recorder did not see the program end, so CPU samples and counters stop where the recorder did",
            ),
            _ => {}
        }
        if let Some(warning) = self.truncated.of_samples(&self.truncations) {
            tables.warn(warning);
        }
        // Timers work only with the program's help, so no sample does not mean no CPU time.
        let is_unmeasured =
            |it: &mut Sampling| it.sampler == "cpu-timer" && self.samples.is_empty();
        if tables.trace.run.sampling.take_if(is_unmeasured).is_some() {
            tables.warn("CPU time is not measured, because timers took no sample; they get none from a program that \
                 is very brief, is static, or holds SIGURG back, as ThreadSanitizer does");
        }
        let (run, launch) = (&mut tables.trace.run, &self.launch);
        (run.command, run.ranks) = (launch.command.clone(), launch.ranks);
        (run.start_unix_ns, run.wall_clock_error_ns) =
            (self.opened.map(|(_, ns)| ns), launch.wall_clock_error_ns);
        run.duration_ns = window.to_ns - window.from_ns;
        run.exit = match self.ended {
            Some((_, Ending::Exited(status))) => Some(Exit::Code(status)),
            Some((_, Ending::Killed(signal))) => Some(Exit::Signal(signal)),
            _ => None,
        };
        for (index, mut counter) in self.counters.drain(..).enumerate() {
            let counts =
                self.counts.iter().filter_map(|(ns, counts)| Some((*ns, (*counts.get(index)?)?)));
            for (time_ns, count) in counts.filter(|_| counter.unavailable.is_none()) {
                tables.trace.events.readings.push(Reading::new(
                    Id::at(index),
                    window.clip(time_ns),
                    count,
                ));
                counter.total = Some(count);
            }
            if counter.total.is_none() {
                counter.unavailable.get_or_insert_with(|| "it was never read".into());
            }
            counter.in_spans = in_spans.contains(&counter.name);
            tables.trace.counters.push(counter);
        }
    }
}
