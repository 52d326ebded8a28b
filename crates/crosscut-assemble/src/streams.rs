//! Reads the streams that the program's threads wrote, and joins what they say of each other.
//!
//! Each stream is read once, into its own rows. A stream can pass from a thread that has ended to a
//! new one, so each `Thread` record starts a new [`ThreadDecoder`].
//!
//! An entry that makes no sense is *damage*: the rest of its chunk is skipped, which leaves a gap.
//! After a gap, an entry may well refer to something that was lost. It is then an *orphan*, and is
//! only counted.

use std::collections::BTreeMap;

use crosscut_journal::{CommandId, Entry, Error, Record, StoredStream, TickClock};

use crate::{
    cross_stream::{CrossStream, ForeignEnd, ForeignOutcome, ForeignSighting, ThreadName},
    notices,
    rows::{Gap, StreamRows, Subject},
    tables::Tables,
    thread_decoder::{Output, ThreadDecoder},
};

/// All that the threads wrote.
pub(crate) struct ThreadStreams {
    /// By the stream's ID.
    pub(crate) rows: BTreeMap<u32, StreamRows>,
    pub(crate) shared: CrossStream,
    /// The first and the last time at which any of them wrote.
    pub(crate) earliest_ns: Option<u64>,
    pub(crate) latest_ns: u64,
}

/// How far the reading of one stream has come.
struct Progress {
    stream: u32,
    /// Threads of other processes are passed over.
    only_pid: Option<u32>,
    rows: StreamRows,
    /// `None` while the writer is unknown or is passed over.
    decoder: Option<ThreadDecoder>,
    time_ns: u64,
    /// An outcome has no time of its own. This is the latest, until a later entry shows by when it
    /// had been read.
    unstamped_outcome: Option<CommandId>,
}

impl ThreadStreams {
    /// With `only_pid`, other processes' streams give only their labels.
    pub(crate) fn read(
        streams: &[StoredStream],
        clock: &TickClock,
        only_pid: Option<u32>,
        tables: &mut Tables,
    ) -> Result<Self, Error> {
        let shared = CrossStream::new(&tables.scratch);
        let mut all = Self { rows: BTreeMap::new(), shared, earliest_ns: None, latest_ns: 0 };
        for stream in streams {
            let mut progress = Progress {
                stream: stream.id(),
                only_pid,
                rows: StreamRows::new(&tables.scratch),
                decoder: None,
                time_ns: 0,
                unstamped_outcome: None,
            };
            all.read_stream(stream, clock, &mut progress, tables)?;
            all.rows.insert(stream.id(), progress.rows);
        }
        all.join_outcomes(tables);
        all.join_span_ends(tables);
        all.rows.values_mut().for_each(StreamRows::finish);
        for ThreadName { process, tid, name } in all.shared.thread_names.drain(..) {
            if let Some(thread) = tables.processes.find_thread(process, tid) {
                tables.builder[thread].name = name;
            }
        }
        Ok(all)
    }

    fn read_stream(
        &mut self,
        stream: &StoredStream,
        clock: &TickClock,
        progress: &mut Progress,
        tables: &mut Tables,
    ) -> Result<(), Error> {
        let mut entries = stream.entries()?;
        loop {
            match entries.read() {
                Ok(None) => break,
                Ok(Some((ticks, entry))) => {
                    if self.add(entry, clock.ns(ticks), progress, tables).is_some() {
                        continue;
                    }
                    if !progress.rows.gaps.is_empty() {
                        tables.losses.orphans += 1;
                        continue;
                    }
                }
                Err(_) => {}
            }
            entries.skip_damage();
            progress.note_gap();
        }
        if let Some(damage) = entries.damage() {
            tables.losses.note_thread_stream(stream, damage);
            progress.rows.intact = Some(damage.intact);
        }
        Ok(())
    }

    /// `None` if the entry refers to something that was not defined.
    #[inline]
    fn add(
        &mut self,
        entry: Entry<'_>,
        time_ns: u64,
        progress: &mut Progress,
        tables: &mut Tables,
    ) -> Option<()> {
        let rows = &mut progress.rows;
        match (entry, &mut progress.decoder) {
            (Entry::Record(Record::Thread { pid, tid, process_name, name }), decoder) => {
                *decoder = None;
                if progress.only_pid.is_none_or(|only| only == pid) {
                    let thread = tables.processes.thread(pid, tid, time_ns, &mut tables.builder);
                    tables.processes.introduce(thread, process_name, name, &mut tables.builder);
                    *decoder = Some(ThreadDecoder::new(progress.stream, thread, pid, rows));
                }
            }
            (Entry::Record(Record::Label(id, label)), _) => self.shared.labels.define(id, label),
            (entry, Some(decoder)) => {
                if let Entry::Outcome(command, _) = entry {
                    progress.unstamped_outcome = Some(command);
                }
                decoder.decode(
                    entry,
                    time_ns,
                    &mut Output { rows, shared: &mut self.shared, tables },
                )?;
                self.earliest_ns = Some(self.earliest_ns.map_or(time_ns, |ns| ns.min(time_ns)));
                self.latest_ns = self.latest_ns.max(time_ns);
            }
            // The thread that wrote it is known only from the entry that was lost.
            (_, None) if progress.only_pid.is_none() && !rows.gaps.is_empty() => return None,
            (_, None) => {}
        }
        match progress.unstamped_outcome.take_if(|_| time_ns > progress.time_ns) {
            Some(command) if command.stream() == progress.stream => {
                self.note_sighting(&progress.rows, command, time_ns, tables);
            }
            Some(command) => {
                self.shared.foreign_sightings.push(ForeignSighting { command, time_ns })
            }
            None => {}
        }
        progress.time_ns = time_ns;
        Some(())
    }

    /// The outcome of `command`, which is among `rows`, had been read by `time_ns`.
    #[inline]
    fn note_sighting(&self, rows: &StreamRows, command: CommandId, time_ns: u64, to: &mut Tables) {
        if let Some(row) = rows.commands.get(command.index() as usize)
            && let Some(queue) = self.shared.sites[row.site].site.queue
        {
            to.devices.clock_mut(queue).note_over_by(&row, time_ns);
        }
    }

    fn join_outcomes(&mut self, tables: &mut Tables) {
        for ForeignOutcome { command, outcome } in self.shared.foreign_outcomes.take().iter() {
            if let Some(rows) = self.rows.get_mut(&command.stream())
                && let Some(index) = rows.index_of(command)
            {
                rows.set_outcome(index, outcome);
            }
        }
        for ForeignSighting { command, time_ns } in self.shared.foreign_sightings.take().iter() {
            if let Some(rows) = self.rows.get(&command.stream()).filter(|it| it.intact.is_none()) {
                self.note_sighting(rows, command, time_ns, tables);
            }
        }
    }

    fn join_span_ends(&mut self, tables: &mut Tables) {
        let is_whole = tables.losses.is_empty();
        for end in self.shared.foreign_ends.take().iter() {
            // An end whose beginning was lost is no mistake of the program's.
            if self.join_span_end(end, tables).is_none() && is_whole {
                self.shared.unbalanced += 1;
            }
        }
        if self.shared.unbalanced > 0 {
            tables.builder.notice(notices::unbalanced_ranges(self.shared.unbalanced));
        }
    }

    /// `None` if there was no such span to end.
    fn join_span_end(&mut self, end: ForeignEnd, tables: &mut Tables) -> Option<()> {
        let rows = self.rows.get_mut(&end.span.stream())?;
        // A forked child also leaves the spans that its parent was in.
        if rows.pid != end.pid {
            return Some(());
        }
        if rows.intact.is_some_and(|intact| end.span.index() >= intact.spans) {
            return None;
        }
        let index = rows.end_span(end.span, end.time_ns)?;
        if let Some(detail) = end.detail {
            rows.add_detail(Subject::SpanEnd(index), *detail, &mut tables.details);
        }
        Some(())
    }
}

impl Progress {
    fn note_gap(&mut self) {
        self.rows.gaps.push(Gap { spans_before: self.rows.spans.len(), time_ns: self.time_ns });
        if let Some(decoder) = &mut self.decoder {
            decoder.interrupt(self.time_ns, &mut self.rows);
        }
    }
}
