//! Reads what the recorder saw from outside: processes, samples, switches, counters and times.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use crosscut_journal::{
    Change, Ending, Entry, Error, Journal, Launch, Note, Record, StoredStream, TickPair,
};
use crosscut_trace::{Builder, Counter, Exit, Id, Notice, Reading, Sample, Sampling, StackId};

use crate::{
    notices,
    schedule::{Place, Schedule, Sighting, Switch},
    symbolizer::{self, CodeId},
    tables::Tables,
    truncation::TruncatedShare,
    unnamed,
    window::{LONGEST_NS, Window},
};

/// The ID of the stream that the recorder writes.
pub(crate) const RECORDER_STREAM: u32 = 1;

#[derive(Default)]
pub(crate) struct RecorderNotes {
    pub(crate) launch: Launch,
    pub(crate) tick_pairs: Vec<TickPair>,
    /// With times on the host's clock.
    pub(crate) samples: Vec<Sample>,
    pub(crate) schedule: Schedule,
    /// When recording began, on the host's clock and since the Unix epoch.
    opened: Option<(u64, u64)>,
    closed_ns: Option<u64>,
    ended: Option<(u64, Ending)>,
    latest_ns: u64,
    /// The files of code, by their numbers in the stream.
    codes: Vec<CodeId>,
    /// The stacks by their numbers, each with whether it is truncated.
    stacks: Vec<(StackId, bool)>,
    truncated: TruncatedShare,
    truncations: Vec<(String, u64)>,
    /// Whether notes were lost before the present one. Code and stacks are numbered by counting,
    /// so those that are defined after that cannot be told apart.
    is_after_gap: bool,
    has_launch: bool,
    counters: Vec<Counter>,
    /// Each time at which the counters were read, with their values.
    counts: Vec<(u64, Vec<Option<u64>>)>,
}

/// What a journal's recorder set out to record.
///
/// # Errors
///
/// If the start of the recorder's stream cannot be read.
pub fn launch_of(journal: &Journal) -> Result<Launch, Error> {
    let streams = journal.inventory()?.streams;
    let recorders = streams.iter().find(|stream| stream.id() == RECORDER_STREAM);
    match recorders.ok_or(Error::Damaged)?.entries()?.read()? {
        Some((_, Entry::Record(Record::Note(Note::Launch(launch))))) => Ok(*launch),
        _ => Err(Error::Damaged),
    }
}

impl RecorderNotes {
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
        notes.schedule.settle(notes.ended.map_or(notes.latest_ns, |(end_ns, _)| end_ns));
        Ok(notes)
    }

    fn read_stream(&mut self, stream: &StoredStream, tables: &mut Tables) -> Result<(), Error> {
        self.tick_pairs.extend(stream.latest());
        let mut entries = stream.entries()?;
        loop {
            let added = match entries.read() {
                Ok(None) => break,
                Ok(Some((_, Entry::Record(Record::Note(note))))) => self.add(note, tables),
                Ok(Some(_)) | Err(_) => None,
            };
            if added.is_none() {
                entries.skip_damage();
                self.schedule.add_gap(self.latest_ns, u64::MAX);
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
            None => self
                .is_after_gap
                .then(|| (Some(symbolizer::truncated_root(&mut tables.builder)), true)),
        }
    }

    /// `None` if it refers to something that was not defined.
    fn add(&mut self, note: Note, tables: &mut Tables) -> Option<()> {
        match note {
            Note::Launch(launch) => {
                tables.processes.begin(&launch, &mut tables.builder);
                self.launch = *launch;
                self.has_launch = true;
            }
            Note::Opened { time_ns, unix_ns } => self.opened = Some((time_ns, unix_ns)),
            Note::Closed(time_ns) => self.closed_ns = Some(time_ns),
            Note::Ended(time_ns, ending) => self.ended = Some((time_ns, ending)),
            Note::Ticks(pair) => {
                self.latest_ns = pair.ns;
                self.tick_pairs.push(pair);
            }
            Note::Sampling { event, sampler, period_ns, includes_kernel } => {
                let mut sampling = Sampling::new(event, sampler);
                sampling.period_ns = period_ns;
                sampling.includes_kernel = includes_kernel;
                tables.builder.run_mut().sampling = Some(sampling);
            }
            Note::Code(_) | Note::Stack { .. } if self.is_after_gap => {}
            Note::Code(code) => self.codes.push(tables.symbolizer.code_id(code)),
            Note::Stack { frame: None, .. } => {
                self.stacks.push((symbolizer::truncated_root(&mut tables.builder), true))
            }
            Note::Stack { parent, frame: Some(frame) } => {
                let (parent, is_truncated) = self.stack(parent, tables)?;
                let code = *self.codes.get(frame.code as usize)?;
                let Tables { symbolizer, processes, builder, .. } = tables;
                let stack = symbolizer.push(parent, code, frame.address, processes, builder);
                self.stacks.push((stack, is_truncated));
            }
            Note::Sample { time_ns, pid, tid, weight, stack } => {
                let (stack, is_truncated) = self.stack(stack, tables)?;
                let thread = tables.processes.thread(pid, tid, time_ns, &mut tables.builder);
                let mut sample = Sample::new(thread, time_ns);
                sample.weight = weight;
                sample.stack =
                    stack.map(|it| tables.symbolizer.of_sample(tables.builder.trace(), it));
                self.truncated.add(weight, is_truncated);
                self.latest_ns = self.latest_ns.max(time_ns);
                self.samples.push(sample);
            }
            Note::Change { time_ns, pid, tid, change } => {
                self.add_change(time_ns, pid, tid, change, tables);
            }
            Note::Switches { pid, tid, steps } => {
                let &(first_ns, _) = steps.first()?;
                let thread = tables.processes.thread(pid, tid, first_ns, &mut tables.builder);
                let switches = &mut self.schedule.history(thread, &tables.scratch).switches;
                let mut time_ns = 0u64;
                for (step_ns, state) in steps {
                    time_ns = time_ns.wrapping_add(step_ns);
                    switches.push(Switch::new(time_ns, state));
                }
            }
            Note::SwitchesLost(from_ns, to_ns) => self.schedule.add_gap(from_ns, to_ns),
            Note::Blocked { from_ns, to_ns, pid, tid, stack, call, wakers } => {
                let (stack, _) = self.stack(stack, tables)?;
                let stack = symbolizer::in_system_call(stack, &call, &mut tables.builder);
                let thread = tables.processes.thread(pid, tid, from_ns, &mut tables.builder);
                let sighting = Sighting { from_ns, to_ns, place: Place { stack, wakers } };
                self.schedule.history(thread, &tables.scratch).sightings.push(sighting);
            }
            // A counter belongs to the launched process.
            Note::Counter { .. } if !self.has_launch => {}
            Note::Counter { name, source, unavailable, estimated } => {
                let place = self.counters.iter().position(|counter| counter.name == name);
                let mut counter = Counter::new(name, Id::at(0));
                counter.source = source;
                counter.unavailable = unavailable;
                counter.estimated = estimated;
                match place {
                    Some(place) => self.counters[place] = counter,
                    None => self.counters.push(counter),
                }
            }
            Note::Counts(time_ns, counts) => self.counts.push((time_ns, counts)),
            Note::Warning(message) => tables.builder.notice(Notice::uncoded(message)),
            Note::Notice(notice) => tables.builder.notice(*notice),
            Note::CudaWanted { is_injected } => tables.processes.note_cuda_wanted(is_injected),
            Note::InterpreterFramesWanted => tables.symbolizer.keeps_interpreter_frames = true,
            Note::JitDump { pid, path } => {
                tables.symbolizer.add_jitdump(pid, OsString::from_vec(path).into());
            }
            Note::Truncations(causes) => self.truncations = causes,
            _ => return None,
        }
        Some(())
    }

    fn add_change(&mut self, time_ns: u64, pid: u32, tid: u32, change: Change, to: &mut Tables) {
        let Tables { processes, builder, scratch, .. } = to;
        processes.change(time_ns, pid, tid, change.clone(), builder);
        let history = self.schedule.history(processes.thread(pid, tid, time_ns, builder), scratch);
        match change {
            Change::Started(parent_pid, parent_tid) => {
                let creator = processes.thread(parent_pid, parent_tid, time_ns, builder);
                history.creation.get_or_insert((time_ns, creator));
            }
            Change::Ended => history.exit_ns = Some(time_ns),
            _ => {}
        }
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

    /// Fills in the facts about the run, and says what the recorder missed.
    pub(crate) fn describe_run(&self, window: Window, builder: &mut Builder) {
        match (self.opened, self.ended) {
            (None, _) if self.is_after_gap => {}
            (None, None) => builder.notice(notices::killed_during_delay()),
            (None, Some(_)) => builder.notice(notices::ended_during_delay()),
            (Some(_), None) => builder.notice(notices::end_not_seen()),
            (Some(_), Some(_)) => {}
        }
        if let Some(notice) = self.truncated.of_samples(&self.truncations) {
            builder.notice(notice);
        }
        for notice in unnamed::notices(builder.trace(), &self.samples) {
            builder.notice(notice);
        }
        // Timers work only with the program's help, so no sample does not mean no CPU time.
        let is_unmeasured =
            |it: &mut Sampling| it.sampler == "cpu-timer" && self.samples.is_empty();
        if builder.run_mut().sampling.take_if(is_unmeasured).is_some() {
            builder.notice(notices::timers_took_no_sample());
        }

        let run = builder.run_mut();
        run.command = self.launch.command.clone();
        run.ranks = self.launch.ranks;
        run.start_unix_ns = self.opened.map(|(_, unix_ns)| unix_ns);
        run.wall_clock_error_ns = self.launch.wall_clock_error_ns;
        run.duration_ns = window.to_ns - window.from_ns;
        run.exit = match self.ended {
            Some((_, Ending::Exited(status))) => Some(Exit::Code(status)),
            Some((_, Ending::Killed(signal))) => Some(Exit::Signal(signal)),
            _ => None,
        };
    }

    /// Adds the counters with their readings. `in_spans` names those that spans read too.
    pub(crate) fn add_counters(&self, window: Window, in_spans: &[String], builder: &mut Builder) {
        for (index, counter) in self.counters.iter().enumerate() {
            let id = builder.add(counter.clone());
            builder[id].in_spans = in_spans.contains(&counter.name);
            if counter.unavailable.is_some() {
                continue;
            }
            for (time_ns, counts) in &self.counts {
                if let Some(&Some(count)) = counts.get(index) {
                    builder.push(Reading::new(id, window.clip(*time_ns), count));
                    builder[id].total = Some(count);
                }
            }
            if builder[id].total.is_none() {
                builder[id].unavailable = Some("it was never read".into());
            }
        }
    }
}
