//! Turns one thread's entries into rows.

use crosscut_journal::{self as journal, Entry, Record};
use crosscut_trace::{Class, Detail, Id, Mark, Operation, Queue, Site, Thread};
use foldhash::HashMap;

use crate::{
    code::CodeId,
    gather::{ForeignEnd, Shared},
    labels::LOST_NAME,
    rows::*,
    tables::Tables,
};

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
        tables: &mut Tables,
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
                    is_cut: false,
                    counts: None,
                });
            }
            Entry::End(span) if span.stream() == self.stream => {
                let ended = rows.end(span, time_ns);
                shared.unbalanced += u64::from(ended.is_none());
                self.subject = ended.map(Subject::End);
            }
            Entry::End(span) => {
                self.subject = Some(Subject::ForeignEnd(shared.foreign_ends.len()));
                shared.foreign_ends.push(ForeignEnd { span, pid: rows.pid, time_ns, detail: None });
            }
            Entry::Dangling => self.subject = None,
            Entry::Enqueue { site } => {
                let origin = self.origin_of(site, rows, shared, tables)?;
                if shared.origins[origin].site.queue.is_none() {
                    rows.gaps.last()?;
                    tables.losses.counts.commands += 1;
                }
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
                let origin = self.origin_of(site, rows, shared, tables)?;
                self.calls_under_way.push(Subject::Call(rows.calls.len()));
                rows.calls.push(CallRow { origin, detail, start_ns, end_ns, source_hash: None });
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

    /// Ends the calls that were under way where the stream is damaged.
    pub(crate) fn interrupt(&mut self, time_ns: u64, rows: &mut Rows) {
        self.subject = None;
        for call in self.calls_under_way.drain(..) {
            rows.returned(call, time_ns, false);
        }
    }

    /// After a gap, a site that is not defined gets a stand-in that has no queue. Its commands are
    /// then lost, but their rows keep the numbers of the later ones right.
    #[inline]
    fn origin_of(
        &self,
        site: u32,
        rows: &Rows,
        shared: &mut Shared,
        tables: &mut Tables,
    ) -> Option<Id<Origin>> {
        self.origins.get(&site).copied().or_else(|| {
            rows.gaps.last()?;
            let operation = tables.operations.id(Operation::new(LOST_NAME, Class::Other));
            let site = Site::new(self.thread, operation);
            Some(shared.origins.id(Origin { site, wait: None, is_truncated: None }))
        })
    }

    fn record(
        &mut self,
        record: Record<'_>,
        time_ns: u64,
        rows: &mut Rows,
        shared: &mut Shared,
        tables: &mut Tables,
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
                match self.subject {
                    Some(Subject::ForeignEnd(index)) => {
                        shared.foreign_ends[index].detail = Some(Box::new(detail))
                    }
                    Some(subject) => rows.describe(subject, detail, &mut tables.details),
                    None => {}
                }
            }
            Record::Counts(counts) => match self.subject {
                // Counts at the end say nothing of a span that an earlier thread began.
                Some(Subject::End(index)) if index < self.first_span => {}
                Some(subject) => rows.count(subject, counts),
                None => {}
            },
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

    fn origin(&self, given: &journal::Site<'_>, tables: &mut Tables) -> Option<Origin> {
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
        let is_truncated = (!given.stack.is_empty()).then_some(given.is_truncated);
        Some(Origin { site, wait, is_truncated })
    }
}
