//! Reads what the recorder saw from outside.

use crosscut_journal::{
    Ending, Entry, Error, Journal, Launch, Note, Record, StoredStream, TickPair,
};
use crosscut_trace::{Counter, Exit, Id, Reading, Sample, Sampling, StackId};

use crate::{code::CodeId, tables::Tables};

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
    stacks: Vec<StackId>,
    counters: Vec<Counter>,
    counts: Vec<(u64, Vec<Option<u64>>)>,
}

/// What a journal's recorder set out to record.
pub fn launch_of(journal: &Journal) -> Result<Launch, Error> {
    match journal.streams()?.first().ok_or(Error::Damaged)?.entries()?.read()? {
        Some((_, Entry::Record(Record::Note(Note::Launch(launch))))) => Ok(*launch),
        _ => Err(Error::Damaged),
    }
}

impl Notes {
    pub(crate) fn read(
        stream: &StoredStream,
        unwritten: Vec<Note>,
        tables: &mut Tables<'_>,
    ) -> Result<Self, Error> {
        let mut notes = Self { pairs: vec![stream.latest()], ..Self::default() };
        let mut entries = stream.entries()?;
        while let Some((_, entry)) = entries.read()? {
            let Entry::Record(Record::Note(note)) = entry else { return Err(Error::Damaged) };
            notes.add(note, tables).ok_or(Error::Damaged)?;
        }
        unwritten.into_iter().try_for_each(|note| notes.add(note, tables)).ok_or(Error::Damaged)?;
        Ok(notes)
    }

    /// `None` if it refers to something that was not defined.
    fn add(&mut self, note: Note, tables: &mut Tables<'_>) -> Option<()> {
        let stack = |id: Option<u32>| {
            id.map_or(Some(None), |id| self.stacks.get(id as usize).copied().map(Some))
        };
        match note {
            Note::Launch(launch) => {
                tables.census.begin(&launch);
                self.launch = *launch;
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
            Note::Code(code) => self.codes.push(tables.code.id(code)),
            Note::Stack { parent, frame } => {
                let parent = stack(parent)?;
                self.stacks.push(match frame {
                    Some(frame) => tables.code.push(
                        parent,
                        *self.codes.get(frame.code as usize)?,
                        frame.address,
                        &tables.census,
                    ),
                    None => tables.code.truncated(),
                });
            }
            Note::Sample { time_ns, pid, tid, weight, stack: id } => {
                let mut sample = Sample::new(tables.census.thread(pid, tid, time_ns), time_ns);
                (sample.weight, sample.stack) = (weight, stack(id)?);
                self.latest_ns = self.latest_ns.max(time_ns);
                self.samples.push(sample);
            }
            Note::Change { time_ns, pid, tid, change } => {
                tables.census.change(time_ns, pid, tid, change)
            }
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
            _ => return None,
        }
        Some(())
    }

    /// `latest_ns` is the last time that any thread wrote, which stands for an end that was not seen.
    pub(crate) fn window(&self, latest_ns: u64) -> Window {
        let end_ns = self.ended.map(|(ns, _)| ns);
        let to_ns = self.closed_ns.or(end_ns).unwrap_or(latest_ns.max(self.latest_ns));
        let from_ns = self.opened.map_or(to_ns, |(ns, _)| ns.min(to_ns));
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
        tables: &mut Tables<'_>,
    ) {
        match (self.opened, self.ended) {
            (None, None) => tables.warn("nothing was recorded, because the recorder was killed during the --delay"),
            (None, _) => tables.warn("nothing was recorded, because the program ended before the --delay did"),
            (_, None) => tables.warn(
                "the recorder did not see the program end, so CPU samples and counters stop where the recorder did",
            ),
            _ => {}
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
