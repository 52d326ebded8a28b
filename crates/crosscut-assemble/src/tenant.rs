//! Turns one thread's entries into rows.

use crosscut_journal::{self as journal, Entry, Record};
use crosscut_trace::{Class, Detail, Id, Mark, Operation, Queue, Site, Thread};
use foldhash::HashMap;

use crate::{code::CodeId, gather::Shared, rows::*, tables::Tables};

/// What a thread has defined and has under way, for as long as it writes one stream.
pub(crate) struct Tenant {
    stream: u32,
    thread: Id<Thread>,
    first_span: usize,
    codes: HashMap<u32, CodeId>,
    queues: HashMap<u32, Id<Queue>>,
    origins: HashMap<u32, Id<Origin>>,
    calls_under_way: Vec<Subject>,
    subject: Option<Subject>,
}

impl Tenant {
    pub(crate) fn new(stream: u32, thread: Id<Thread>, pid: u32, rows: &mut Rows) -> Self {
        rows.pid = pid;
        rows.tenants.push((thread, [rows.commands.len(), rows.calls.len(), rows.spans.len()]));
        let (codes, queues, origins, calls_under_way, subject) = Default::default();
        Self {
            stream,
            thread,
            first_span: rows.spans.len(),
            codes,
            queues,
            origins,
            calls_under_way,
            subject,
        }
    }

    /// `None` if the entry refers to something that was not defined.
    #[inline]
    pub(crate) fn add(
        &mut self,
        entry: Entry<'_>,
        time_ns: u64,
        rows: &mut Rows,
        shared: &mut Shared,
        tables: &mut Tables<'_>,
    ) -> Option<()> {
        let (start_ns, end_ns, detail) = (time_ns, NEVER, MaybeDetail::default());
        match entry {
            Entry::Begin { label } | Entry::Resume { label } => {
                let (label, is_resumed) =
                    (shared.labels.of(label), matches!(entry, Entry::Resume { .. }));
                self.subject = Some(Subject::Beginning(rows.spans.len()));
                rows.spans.push(SpanRow {
                    label,
                    detail,
                    start_ns,
                    end_ns,
                    is_resumed,
                    counts: None,
                });
            }
            Entry::End(span) if span.stream() == self.stream => {
                let ended = rows.end(span, time_ns);
                shared.unbalanced += u64::from(ended.is_none());
                // Counts at the end say nothing of a span that an earlier thread began.
                self.subject = ended.filter(|&index| index >= self.first_span).map(Subject::End);
            }
            Entry::End(span) => {
                shared.foreign_ends.push((span, rows.pid, time_ns));
                self.subject = None;
            }
            Entry::Enqueue { site } => {
                let origin = *self.origins.get(&site)?;
                shared.origins[origin].site.queue?;
                self.calls_under_way.push(Subject::Command(rows.commands.len()));
                rows.commands.push(CommandRow {
                    origin,
                    detail,
                    enqueue_ns: start_ns,
                    return_ns: end_ns,
                    fate: Fate::Unknown,
                });
            }
            Entry::Call { site } => {
                self.calls_under_way.push(Subject::Call(rows.calls.len()));
                rows.calls.push(CallRow {
                    origin: *self.origins.get(&site)?,
                    detail,
                    start_ns,
                    end_ns,
                    source_hash: None,
                });
            }
            // A child that was forked inside a call returns from one that it never made.
            Entry::Returned { refused } => {
                self.subject = self
                    .calls_under_way
                    .pop()
                    .inspect(|&call| rows.returned(call, time_ns, refused));
            }
            Entry::Outcome(command, outcome) if command.stream() == self.stream => {
                rows.settle(command, Fate::of(outcome))?
            }
            Entry::Outcome(command, outcome) => {
                shared.foreign_outcomes.push((command, Fate::of(outcome)))
            }
            Entry::Record(record) => self.record(record, time_ns, rows, shared, tables)?,
            _ => return None,
        }
        Some(())
    }

    fn record(
        &mut self,
        record: Record<'_>,
        time_ns: u64,
        rows: &mut Rows,
        shared: &mut Shared,
        tables: &mut Tables<'_>,
    ) -> Option<()> {
        let process = tables.census.threads[self.thread].process;
        match record {
            Record::ThreadName { tid, name } => {
                shared.thread_names.push((process, tid, name.into()))
            }
            Record::Category { domain, number, name } => {
                shared.labels.name_category(domain, number, name)
            }
            Record::Mark(label) => {
                self.subject = Some(Subject::Mark(rows.marks.len()));
                rows.marks
                    .push((Mark::new(self.thread, Id::at(0), time_ns), shared.labels.of(label)));
            }
            Record::Detail { bytes, fields } => {
                let mut detail = Detail::default();
                (detail.bytes, detail.fields) = (bytes, fields);
                self.subject.inspect(|&subject| rows.describe(subject, tables.details.id(detail)));
            }
            Record::Counts(counts) => _ = self.subject.map(|subject| rows.count(subject, counts)),
            Record::SourceHash(hash) => {
                if let Some(Subject::Call(index)) = self.subject {
                    rows.calls[index].source_hash = Some(hash);
                }
            }
            Record::Unbalanced => shared.unbalanced += 1,
            Record::Code(id, code) => _ = self.codes.insert(id, tables.code.id(code)),
            Record::Queue(id, queue) => {
                _ = self.queues.insert(id, tables.devices.queue(id, process, queue))
            }
            Record::Site(id, site) => {
                _ = self.origins.insert(id, shared.origins.id(self.origin(&site, tables)?))
            }
            Record::Warning(text) => tables.warn(text),
            Record::Intercepting => tables.census.facts[process.index()].is_intercepted = true,
            _ => return None,
        }
        Some(())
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
