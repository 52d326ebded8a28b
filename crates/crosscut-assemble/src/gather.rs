//! Reads the streams that the program's threads wrote into rows.

use std::collections::BTreeMap;

use crosscut_journal::{
    self as journal, CommandId, Entry, Error, Outcome, Record, SpanId, StoredStream, TickClock,
};
use crosscut_trace::{Class, Detail, Id, Label, Mark, Operation, Process, Queue, Site, Thread};
use foldhash::HashMap;

use crate::{
    code::CodeId,
    rows::*,
    tables::{Interned, Tables},
};

#[derive(Default)]
pub(crate) struct Gathered {
    /// By stream.
    pub(crate) streams: BTreeMap<u32, Rows>,
    pub(crate) origins: Interned<Origin>,
    pub(crate) labels: Labels,
    pub(crate) latest_ns: u64,
    /// What one stream said of another's events, with the process and the time.
    foreign_ends: Vec<(SpanId, u32, u64)>,
    foreign_outcomes: Vec<(CommandId, Fate)>,
    thread_names: Vec<(Id<Process>, u32, String)>,
    unbalanced: u64,
}

#[derive(Default)]
pub(crate) struct Labels {
    raw: Interned<RawLabel>,
    /// What each of the journal's IDs stands for. A stream can use one that a later stream defines.
    by_id: HashMap<u32, LabelId>,
    categories: HashMap<(Option<String>, u32), String>,
    /// The label of each row whose ID was not defined when it was read.
    promised: HashMap<LabelId, u32>,
}

impl Labels {
    #[inline]
    fn of(&mut self, id: u32, inline: Option<LabelId>) -> Option<LabelId> {
        if id == 0 {
            return inline;
        }
        self.by_id.get(&id).copied().or_else(|| {
            // No real label has a domain that is a zero byte.
            let stand_in = self.raw.id(RawLabel {
                name: "[name lost]".into(),
                domain: Some("\0".into()),
                category: id,
            });
            self.promised.insert(stand_in, id);
            Some(*self.by_id.entry(id).or_insert(stand_in))
        })
    }

    pub(crate) fn resolve(&self, id: LabelId) -> Label {
        let id = self.promised.get(&id).map_or(id, |promise| self.by_id[promise]);
        let RawLabel { name, domain, category } = self.raw[id].clone();
        let mut label = Label::new(name);
        if !self.promised.contains_key(&id) {
            let named = self.categories.get(&(domain.clone(), category)).cloned();
            label.category = named.or_else(|| (category != 0).then(|| category.to_string()));
            label.domain = domain;
        }
        label
    }
}

/// What the next `Detail`, `Counts` or `SourceHash` is about.
#[derive(Clone, Copy)]
enum Subject {
    Nothing,
    Command(usize),
    Call(usize),
    Beginning(usize),
    End(usize),
    Mark(usize),
}

/// What one thread has defined and has under way.
struct Tenant {
    thread: Id<Thread>,
    first_span: usize,
    codes: HashMap<u32, CodeId>,
    queues: HashMap<u32, Id<Queue>>,
    origins: HashMap<u32, Id<Origin>>,
    inline_label: Option<LabelId>,
    calls_under_way: Vec<Subject>,
    subject: Subject,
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
                            Tenant::new(thread, pid, &mut rows)
                        });
                    }
                    (Entry::Record(Record::Label(id, label)), tenant) => {
                        let (name, domain) = (
                            String::from_utf8_lossy(label.name).into(),
                            label.domain.map(String::from),
                        );
                        let label =
                            all.labels.raw.id(RawLabel { name, domain, category: label.category });
                        match tenant.as_mut().filter(|_| id == 0) {
                            Some(tenant) => tenant.inline_label = Some(label),
                            None => _ = all.labels.by_id.insert(id, label),
                        }
                    }
                    (entry, Some(tenant)) => {
                        all.latest_ns = all.latest_ns.max(time_ns);
                        all.add(entry, time_ns, stream.id(), tenant, &mut rows, tables)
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

    /// `None` if the entry refers to something that was not defined.
    #[inline]
    fn add(
        &mut self,
        entry: Entry<'_>,
        time_ns: u64,
        stream: u32,
        tenant: &mut Tenant,
        rows: &mut Rows,
        tables: &mut Tables<'_>,
    ) -> Option<()> {
        let detail = MaybeDetail::default();
        tenant.subject = match entry {
            Entry::Begin { label } | Entry::Resume { label } => {
                let (label, is_resumed) = (
                    self.labels.of(label, tenant.inline_label)?,
                    matches!(entry, Entry::Resume { .. }),
                );
                rows.spans.push(SpanRow {
                    label,
                    detail,
                    start_ns: time_ns,
                    end_ns: NEVER,
                    is_resumed,
                    counts: None,
                });
                Subject::Beginning(rows.spans.len() - 1)
            }
            Entry::End(span) if span.stream() == stream => {
                let index = span.index() as usize;
                let has_ended = self.end(rows.spans.get_mut(index), time_ns);
                if has_ended && index >= tenant.first_span {
                    Subject::End(index)
                } else {
                    Subject::Nothing
                }
            }
            Entry::End(span) => {
                self.foreign_ends.push((span, rows.pid, time_ns));
                Subject::Nothing
            }
            Entry::Enqueue { site } => {
                let origin = *tenant
                    .origins
                    .get(&site)
                    .filter(|&&origin| self.origins[origin].site.queue.is_some())?;
                tenant.calls_under_way.push(Subject::Command(rows.commands.len()));
                rows.commands.push(CommandRow {
                    origin,
                    detail,
                    enqueue_ns: time_ns,
                    return_ns: NEVER,
                    fate: Fate::Unknown,
                });
                Subject::Nothing
            }
            Entry::Call { site } => {
                tenant.calls_under_way.push(Subject::Call(rows.calls.len()));
                rows.calls.push(CallRow {
                    origin: *tenant.origins.get(&site)?,
                    detail,
                    start_ns: time_ns,
                    end_ns: NEVER,
                    source_hash: None,
                });
                Subject::Nothing
            }
            // A child that was forked inside a call returns from one that it never made.
            Entry::Returned { refused } => tenant
                .calls_under_way
                .pop()
                .map_or(Subject::Nothing, |call| returned(call, time_ns, refused, rows)),
            Entry::Outcome(command, outcome) => {
                return self.outcome(command, outcome, stream, rows);
            }
            Entry::Record(record) => return self.record(record, time_ns, tenant, rows, tables),
            _ => return None,
        };
        Some(())
    }

    #[inline]
    fn outcome(
        &mut self,
        command: CommandId,
        outcome: Outcome,
        stream: u32,
        rows: &mut Rows,
    ) -> Option<()> {
        match command.stream() == stream {
            true => rows.commands.get_mut(command.index() as usize)?.fate = Fate::of(outcome),
            false => self.foreign_outcomes.push((command, Fate::of(outcome))),
        }
        Some(())
    }

    /// Returns whether `span` was there to be ended.
    #[inline]
    fn end(&mut self, span: Option<&mut SpanRow>, time_ns: u64) -> bool {
        let open = span.filter(|span| span.end_ns == NEVER);
        self.unbalanced += u64::from(open.is_none());
        open.map(|span| span.end_ns = time_ns.max(span.start_ns)).is_some()
    }

    fn record(
        &mut self,
        record: Record<'_>,
        time_ns: u64,
        tenant: &mut Tenant,
        rows: &mut Rows,
        tables: &mut Tables<'_>,
    ) -> Option<()> {
        let process = tables.census.threads[tenant.thread].process;
        match record {
            Record::ThreadName { tid, name } => self.thread_names.push((process, tid, name.into())),
            Record::Category { domain, number, name } => {
                self.labels.categories.insert((domain.map(String::from), number), name.into());
            }
            Record::Mark(label) => {
                tenant.subject = Subject::Mark(rows.marks.len());
                rows.marks.push((
                    Mark::new(tenant.thread, Id::at(0), time_ns),
                    self.labels.of(label, tenant.inline_label)?,
                ));
            }
            Record::Unbalanced => self.unbalanced += 1,
            Record::Code(id, code) => _ = tenant.codes.insert(id, tables.code.id(code)),
            Record::Queue(id, queue) => {
                _ = tenant.queues.insert(id, tables.devices.queue(id, process, queue))
            }
            Record::Site(id, site) => {
                let origin = self.origins.id(tenant.origin(&site, tables)?);
                tenant.origins.insert(id, origin);
            }
            Record::Warning(text) => tables.warn(text),
            Record::Intercepting => tables.census.facts[process.index()].is_intercepted = true,
            about_subject => describe(tenant.subject, about_subject, rows, tables),
        }
        Some(())
    }

    fn join_streams(&mut self, tables: &mut Tables<'_>) {
        let mut streams = std::mem::take(&mut self.streams);
        for (command, fate) in std::mem::take(&mut self.foreign_outcomes) {
            let rows = streams.get_mut(&command.stream());
            rows.and_then(|rows| rows.commands.get_mut(command.index() as usize))
                .into_iter()
                .zip([fate])
                .for_each(|(row, fate)| row.fate = fate);
        }
        for (span, pid, time_ns) in std::mem::take(&mut self.foreign_ends) {
            match streams.get_mut(&span.stream()) {
                // A forked child also leaves the spans that its parent was in.
                Some(rows) if rows.pid != pid => {}
                rows => {
                    _ = self.end(
                        rows.and_then(|rows| rows.spans.get_mut(span.index() as usize)),
                        time_ns,
                    )
                }
            }
        }
        self.streams = streams;
        for (process, tid, name) in self.thread_names.drain(..) {
            tables.census.rename(process, tid, name);
        }
        if self.unbalanced > 0 {
            tables
                .warn(format!("unbalanced NVTX calls, which ended no range: {}", self.unbalanced));
        }
    }
}

fn returned(call: Subject, time_ns: u64, refused: bool, rows: &mut Rows) -> Subject {
    match call {
        Subject::Command(index) if refused => rows.commands[index].fate = Fate::Refused,
        Subject::Command(index) => rows.commands[index].return_ns = time_ns,
        Subject::Call(index) => rows.calls[index].end_ns = time_ns,
        _ => {}
    }
    call
}

fn describe(subject: Subject, record: Record<'_>, rows: &mut Rows, tables: &mut Tables<'_>) {
    match (subject, record) {
        (_, Record::Detail { bytes, fields }) => {
            let mut detail = Detail::default();
            (detail.bytes, detail.fields) = (bytes, fields);
            let detail = tables.details.id(detail);
            match subject {
                Subject::Command(index) => rows.commands[index].detail = MaybeDetail::some(detail),
                Subject::Call(index) => rows.calls[index].detail = MaybeDetail::some(detail),
                Subject::Beginning(index) => rows.spans[index].detail = MaybeDetail::some(detail),
                Subject::Mark(index) => rows.marks[index].0.detail = Some(detail),
                Subject::End(_) | Subject::Nothing => {}
            }
        }
        (Subject::Call(index), Record::SourceHash(hash)) => {
            rows.calls[index].source_hash = Some(hash)
        }
        (Subject::Beginning(index), Record::Counts(counts)) => {
            rows.spans[index].counts = Some(Box::new(Counts::AtStart(counts)))
        }
        (Subject::End(index), Record::Counts(at_end)) => {
            if let Some(counts) = rows.spans[index].counts.as_deref_mut()
                && let Counts::AtStart(at_start) = counts
            {
                let growth =
                    at_start.iter().zip(at_end).map(|(&start, end)| end?.checked_sub(start?));
                *counts = Counts::Grown(growth.collect());
            }
        }
        _ => {}
    }
}

impl Tenant {
    fn new(thread: Id<Thread>, pid: u32, rows: &mut Rows) -> Self {
        rows.pid = pid;
        rows.tenants.push((thread, [rows.commands.len(), rows.calls.len(), rows.spans.len()]));
        let (codes, queues, origins, inline_label, calls_under_way) = Default::default();
        let (first_span, subject) = (rows.spans.len(), Subject::Nothing);
        Self { thread, first_span, codes, queues, origins, inline_label, calls_under_way, subject }
    }

    fn origin(&self, given: &journal::Site<'_>, tables: &mut Tables<'_>) -> Option<Origin> {
        let class = match given.class {
            journal::Class::Kernel => Class::Kernel,
            journal::Class::Transfer => Class::Transfer,
            journal::Class::Wait => Class::Wait,
            journal::Class::Build => Class::Build,
            _ => Class::Other,
        };
        let mut operation = Operation::new(given.kind, class);
        operation.kernel = given.kernel.map(String::from);
        let mut site = Site::new(self.thread, tables.operations.id(operation));
        if let Some(queue) = given.queue {
            site.queue = Some(*self.queues.get(&queue)?);
        }
        let mut stack = given.is_truncated.then(|| tables.code.truncated());
        for frame in given.stack.iter().rev() {
            stack = Some(tables.code.push(
                stack,
                *self.codes.get(&frame.code)?,
                frame.address,
                &tables.census,
            ));
        }
        site.stack = tables.code.caller_of_api(stack);
        let wait = given
            .blocks_in
            .map(|function| tables.operations.id(Operation::new(function, Class::Wait)));
        Some(Origin { site, wait })
    }
}
