//! Reads the streams that the program's threads wrote, and joins what they say of each other.

use std::collections::BTreeMap;

use crosscut_journal::{CommandId, Entry, Error, Record, SpanId, StoredStream, TickClock};
use crosscut_trace::{Id, Process};

use crate::{
    labels::Labels,
    rows::{Fate, Origin, Rows},
    tables::{Interned, Tables},
    tenant::Tenant,
};

#[derive(Default)]
pub(crate) struct Gathered {
    /// By stream.
    pub(crate) streams: BTreeMap<u32, Rows>,
    pub(crate) shared: Shared,
    pub(crate) latest_ns: u64,
}

/// What a stream says that does not belong to it alone.
#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) origins: Interned<Origin>,
    pub(crate) labels: Labels,
    /// Each with the process that wrote it, and the time.
    pub(crate) foreign_ends: Vec<(SpanId, u32, u64)>,
    pub(crate) foreign_outcomes: Vec<(CommandId, Fate)>,
    pub(crate) thread_names: Vec<(Id<Process>, u32, String)>,
    pub(crate) unbalanced: u64,
}

impl Gathered {
    /// With `only_pid`, other processes' streams give only their labels.
    pub(crate) fn read(
        streams: &[StoredStream],
        clock: &TickClock,
        only_pid: Option<u32>,
        tables: &mut Tables<'_>,
    ) -> Result<Self, Error> {
        let mut all = Self::default();
        for stream in streams {
            let (mut entries, mut rows, mut tenant) = (stream.entries()?, Rows::default(), None);
            while let Some((ticks, entry)) = entries.read()? {
                let time_ns = clock.ns(ticks);
                match (entry, &mut tenant) {
                    (Entry::Record(Record::Thread { pid, tid, process_name, name }), _) => {
                        tenant = only_pid.is_none_or(|only| only == pid).then(|| {
                            let thread = tables.census.thread(pid, tid, time_ns);
                            tables.census.introduce(thread, process_name, name);
                            Tenant::new(stream.id(), thread, pid, &mut rows)
                        });
                    }
                    (Entry::Record(Record::Label(id, label)), _) => {
                        all.shared.labels.define(id, label)
                    }
                    (entry, Some(tenant)) => {
                        all.latest_ns = all.latest_ns.max(time_ns);
                        tenant
                            .add(entry, time_ns, &mut rows, &mut all.shared, tables)
                            .ok_or(Error::Damaged)?;
                    }
                    (_, None) => {}
                }
            }
            all.streams.insert(stream.id(), rows);
        }
        all.join_streams(tables);
        Ok(all)
    }

    fn join_streams(&mut self, tables: &mut Tables<'_>) {
        let Shared { foreign_ends, foreign_outcomes, thread_names, unbalanced, .. } =
            &mut self.shared;
        for (command, fate) in std::mem::take(foreign_outcomes) {
            self.streams.get_mut(&command.stream()).and_then(|rows| rows.settle(command, fate));
        }
        for (span, pid, time_ns) in foreign_ends.drain(..) {
            match self.streams.get_mut(&span.stream()) {
                // A forked child also leaves the spans that its parent was in.
                Some(rows) if rows.pid != pid => {}
                rows => {
                    *unbalanced +=
                        u64::from(rows.and_then(|rows| rows.end(span, time_ns)).is_none())
                }
            }
        }
        for (process, tid, name) in thread_names.drain(..) {
            tables.census.rename(process, tid, name);
        }
        if *unbalanced > 0 {
            tables.warn(format!("unbalanced NVTX calls, which ended no range: {unbalanced}"));
        }
    }
}
