//! Reads the streams that the program's threads wrote, and joins what they say of each other.

use std::collections::BTreeMap;

use crosscut_journal::{CommandId, Entry, Error, Record, SpanId, StoredStream, TickClock};
use crosscut_trace::{Detail, Id, Process};

use crate::{
    labels::Labels,
    rows::{Fate, Origin, Rows, Subject},
    tables::{Interned, Tables},
    tenant::Tenant,
};

#[derive(Default)]
pub(crate) struct Gathered {
    /// By stream.
    pub(crate) streams: BTreeMap<u32, Rows>,
    pub(crate) shared: Shared,
    pub(crate) earliest_ns: Option<u64>,
    pub(crate) latest_ns: u64,
    /// Commands of other streams, each with a time by which its outcome had been read.
    foreign_sightings: Vec<(CommandId, u64)>,
}

/// What a stream says that does not belong to it alone.
#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) origins: Interned<Origin>,
    pub(crate) labels: Labels,
    pub(crate) foreign_ends: Vec<ForeignEnd>,
    pub(crate) foreign_outcomes: Vec<(CommandId, Fate)>,
    pub(crate) thread_names: Vec<(Id<Process>, u32, String)>,
    pub(crate) unbalanced: u64,
}

/// The end of a span that began in another stream.
pub(crate) struct ForeignEnd {
    pub(crate) span: SpanId,
    /// The process that ended it.
    pub(crate) pid: u32,
    pub(crate) time_ns: u64,
    pub(crate) detail: Option<Box<Detail>>,
}

/// How far the reading of one stream has come.
#[derive(Default)]
struct StreamState {
    rows: Rows,
    tenant: Option<Tenant>,
    time_ns: u64,
    /// The latest outcome, until a later time stamp shows by when it had been read.
    unstamped_outcome: Option<CommandId>,
}

impl Gathered {
    /// With `only_pid`, other processes' streams give only their labels.
    pub(crate) fn read(
        streams: &[StoredStream],
        clock: &TickClock,
        only_pid: Option<u32>,
        tables: &mut Tables,
    ) -> Result<Self, Error> {
        let mut all = Self::default();
        for stream in streams {
            let rows = all.read_stream(stream, clock, only_pid, tables)?;
            all.streams.insert(stream.id(), rows);
        }
        all.join_streams(tables);
        Ok(all)
    }

    fn read_stream(
        &mut self,
        stream: &StoredStream,
        clock: &TickClock,
        only_pid: Option<u32>,
        tables: &mut Tables,
    ) -> Result<Rows, Error> {
        let mut entries = stream.entries()?;
        let mut state = StreamState::default();
        loop {
            let is_damaged = match entries.read() {
                Ok(None) => break,
                Err(_) => true,
                Ok(Some((ticks, entry))) => {
                    let time_ns = clock.ns(ticks);
                    let added = self.add(stream.id(), &mut state, entry, time_ns, only_pid, tables);
                    // After a gap, an entry may well refer to something that was lost there.
                    let is_orphan = added.is_none() && !state.rows.gaps.is_empty();
                    tables.losses.orphans += u64::from(is_orphan);
                    added.is_none() && !is_orphan
                }
            };
            if is_damaged {
                entries.skip_damage();
                state.rows.gaps.push((state.rows.spans.len(), state.time_ns));
                if let Some(tenant) = &mut state.tenant {
                    tenant.interrupt(state.time_ns, &mut state.rows);
                }
            }
        }
        if let Some(damage) = entries.damage() {
            tables.losses.note_thread_stream(stream, damage);
            state.rows.intact = Some(damage.intact);
        }
        Ok(state.rows)
    }

    /// `None` if the entry refers to something that was not defined.
    #[inline]
    fn add(
        &mut self,
        stream: u32,
        state: &mut StreamState,
        entry: Entry<'_>,
        time_ns: u64,
        only_pid: Option<u32>,
        tables: &mut Tables,
    ) -> Option<()> {
        let StreamState { rows, tenant, .. } = state;
        match (entry, tenant) {
            (Entry::Record(Record::Thread { pid, tid, process_name, name }), tenant) => {
                *tenant = only_pid.is_none_or(|only| only == pid).then(|| {
                    let thread = tables.census.thread(pid, tid, time_ns);
                    tables.census.introduce(thread, process_name, name);
                    Tenant::new(stream, thread, pid, rows)
                });
            }
            (Entry::Record(Record::Label(id, label)), _) => self.shared.labels.define(id, label),
            (entry, Some(tenant)) => {
                if let Entry::Outcome(command, _) = entry {
                    state.unstamped_outcome = Some(command);
                }
                tenant.add(entry, time_ns, rows, &mut self.shared, tables)?;
                self.earliest_ns = Some(self.earliest_ns.map_or(time_ns, |ns| ns.min(time_ns)));
                self.latest_ns = self.latest_ns.max(time_ns);
            }
            // The thread that wrote it is known only from the entry that was lost.
            (_, None) if only_pid.is_none() && !rows.gaps.is_empty() => return None,
            (_, None) => {}
        }
        match state.unstamped_outcome.take_if(|_| time_ns > state.time_ns) {
            Some(command) if command.stream() == stream => {
                self.shared.note_sighting(&state.rows, command, time_ns, tables);
            }
            Some(command) => self.foreign_sightings.push((command, time_ns)),
            None => {}
        }
        state.time_ns = time_ns;
        Some(())
    }

    fn join_streams(&mut self, tables: &mut Tables) {
        for (command, fate) in std::mem::take(&mut self.shared.foreign_outcomes) {
            let rows = self.streams.get_mut(&command.stream());
            if let Some(rows) =
                rows.filter(|it| it.intact.is_none_or(|n| command.index() < n.commands))
            {
                rows.settle(command, fate);
            }
        }
        for (command, time_ns) in std::mem::take(&mut self.foreign_sightings) {
            if let Some(rows) = self.streams.get(&command.stream()).filter(|it| it.intact.is_none())
            {
                self.shared.note_sighting(rows, command, time_ns, tables);
            }
        }
        let is_whole = tables.losses.is_empty();
        for end in std::mem::take(&mut self.shared.foreign_ends) {
            // An end whose beginning was lost is no mistake of the program's.
            if self.join_end(end, tables).is_none() && is_whole {
                self.shared.unbalanced += 1;
            }
        }
        self.streams.values_mut().for_each(Rows::cut_spans_at_gaps);
        for (process, tid, name) in self.shared.thread_names.drain(..) {
            tables.census.rename(process, tid, name);
        }
        if let count @ 1.. = self.shared.unbalanced {
            tables.warn(format!("unbalanced NVTX calls, which ended no range: {count}"));
        }
    }

    /// `None` if there was no such span to end.
    fn join_end(&mut self, end: ForeignEnd, tables: &mut Tables) -> Option<()> {
        let rows = self.streams.get_mut(&end.span.stream())?;
        // A forked child also leaves the spans that its parent was in.
        if rows.pid != end.pid {
            return Some(());
        }
        rows.intact.is_none_or(|intact| end.span.index() < intact.spans).then_some(())?;
        let index = rows.end(end.span, end.time_ns)?;
        if let Some(detail) = end.detail {
            rows.describe(Subject::End(index), *detail, &mut tables.details);
        }
        Some(())
    }
}

impl Shared {
    /// The outcome of `command`, which is among `rows`, had been read by `time_ns`.
    #[inline]
    fn note_sighting(&self, rows: &Rows, command: CommandId, time_ns: u64, tables: &mut Tables) {
        if let Some(row) = rows.commands.get(command.index() as usize)
            && let Some(queue) = self.origins[row.origin].site.queue
        {
            tables.devices.note_over_by(queue, row, time_ns);
        }
    }
}
