//! Turns one thread's entries into rows.
//!
//! Entries are small because they lean on what came before. The decoder keeps that context:
//!
//! - the sites, queues and code that the thread has defined, by their numbers;
//! - the calls that are under way, as a stack, since a return does not say what it ends;
//! - the *subject*, which is the row that the latest entry began or ended. Parameters, counts and
//!   wait lists follow as records of their own, and apply to it.

use crosscut_journal::{self as journal, Entry, Record, cuda::Cuda};
use crosscut_trace::{Class, Detail, Id, Notice, Operation, Queue, Site, Thread};
use foldhash::HashMap;

use crate::{
    cross_stream::{CrossStream, ForeignEnd, ForeignOutcome, ThreadName},
    cuda::kernel_operation,
    labels::LOST_NAME,
    raw_outcome::RawOutcome,
    rows::{
        CallFacts, CallRow, CommandRow, MarkRow, NEVER, OptionalDetail, RawSite, SpanRow,
        StreamRows, Subject,
    },
    symbolizer::{self, CodeId},
    tables::Tables,
};

/// Decodes for as long as one thread writes one stream.
pub(crate) struct ThreadDecoder {
    stream: u32,
    thread: Id<Thread>,
    /// The index of the first span that this thread began.
    first_span: usize,
    codes: HashMap<u32, CodeId>,
    queues: HashMap<u32, Id<Queue>>,
    sites: HashMap<u32, Id<RawSite>>,
    calls_under_way: Vec<Subject>,
    subject: Option<Subject>,
}

/// Where decoded entries go.
pub(crate) struct Output<'a> {
    pub(crate) rows: &'a mut StreamRows,
    pub(crate) shared: &'a mut CrossStream,
    pub(crate) tables: &'a mut Tables,
}

impl ThreadDecoder {
    pub(crate) fn new(stream: u32, thread: Id<Thread>, pid: u32, rows: &mut StreamRows) -> Self {
        rows.pid = pid;
        rows.writers.push((thread, rows.position()));
        Self {
            stream,
            thread,
            first_span: rows.spans.len(),
            codes: HashMap::default(),
            queues: HashMap::default(),
            sites: HashMap::default(),
            calls_under_way: Vec::new(),
            subject: None,
        }
    }

    /// `None` if the entry refers to something that was not defined.
    #[inline]
    pub(crate) fn decode(
        &mut self,
        entry: Entry<'_>,
        time_ns: u64,
        out: &mut Output,
    ) -> Option<()> {
        match entry {
            Entry::Begin { label } => self.begin_span(label, time_ns, false, out),
            Entry::Resume { label } => self.begin_span(label, time_ns, true, out),
            Entry::End(span) if span.stream() == self.stream => {
                self.subject = out.rows.end_span(span, time_ns).map(Subject::SpanEnd);
                out.shared.unbalanced += u64::from(self.subject.is_none());
            }
            Entry::End(span) => {
                let ends = &mut out.shared.foreign_ends;
                self.subject = Some(Subject::ForeignEnd(ends.len()));
                ends.push(ForeignEnd { span, pid: out.rows.pid, time_ns, detail: None });
            }
            Entry::Dangling => self.subject = None,
            Entry::Enqueue { site } => self.begin_enqueue(site, time_ns, out)?,
            Entry::Call { site } => self.begin_call(site, time_ns, out)?,
            Entry::Returned { refused } => {
                // A child that was forked inside a call returns from one that it never made.
                self.subject = self.calls_under_way.pop();
                if let Some(call) = self.subject {
                    out.rows.returned(call, time_ns, refused);
                }
            }
            Entry::Outcome(command, outcome) if command.stream() == self.stream => {
                out.rows.set_outcome(command.index() as usize, RawOutcome::new(outcome))?;
            }
            Entry::Outcome(command, outcome) => {
                let outcome = RawOutcome::new(outcome);
                out.shared.foreign_outcomes.push(ForeignOutcome { command, outcome });
            }
            Entry::Record(record) => self.decode_record(record, time_ns, out)?,
            _ => return None,
        }
        Some(())
    }

    /// Ends the calls that were under way where the stream is damaged.
    pub(crate) fn interrupt(&mut self, time_ns: u64, rows: &mut StreamRows) {
        self.subject = None;
        for call in self.calls_under_way.drain(..) {
            rows.returned(call, time_ns, false);
        }
    }

    #[inline]
    fn begin_span(&mut self, label: u32, start_ns: u64, is_resumed: bool, out: &mut Output) {
        self.subject = Some(Subject::SpanStart(out.rows.spans.len()));
        out.rows.spans.push(SpanRow {
            label: out.shared.labels.of(label),
            detail: OptionalDetail::NONE,
            start_ns,
            end_ns: NEVER,
            is_resumed,
            is_cut: false,
            counts: None,
        });
    }

    #[inline]
    fn begin_enqueue(&mut self, site: u32, enqueue_ns: u64, out: &mut Output) -> Option<()> {
        let site = self.site(site, out)?;
        if out.shared.sites[site].site.queue.is_none() {
            // Only a site that was lost in a gap can lack its queue.
            out.rows.gaps.last()?;
            out.tables.losses.counts.commands += 1;
        }
        self.calls_under_way.push(Subject::Command(out.rows.commands.len()));
        out.rows.commands.push(CommandRow {
            site,
            detail: OptionalDetail::NONE,
            enqueue_ns,
            return_ns: NEVER,
            outcome: RawOutcome::Unknown,
        });
        Some(())
    }

    #[inline]
    fn begin_call(&mut self, site: u32, start_ns: u64, out: &mut Output) -> Option<()> {
        let site = self.site(site, out)?;
        let call = Subject::Call(out.rows.calls.len());
        self.calls_under_way.push(call);
        self.subject = Some(call);
        let detail = OptionalDetail::NONE;
        out.rows.calls.push(CallRow {
            site,
            detail,
            start_ns,
            end_ns: NEVER,
            facts: CallFacts::None,
        });
        Some(())
    }

    /// After a gap, a site that is not defined gets a stand-in that has no queue. Its commands are
    /// then lost, but their rows keep the numbers of the later ones right.
    #[inline]
    fn site(&self, number: u32, out: &mut Output) -> Option<Id<RawSite>> {
        if let Some(&site) = self.sites.get(&number) {
            return Some(site);
        }
        out.rows.gaps.last()?;
        let operation = out.tables.builder.add(Operation::new(LOST_NAME, Class::Other));
        let site = Site::new(self.thread, operation);
        Some(out.shared.sites.intern(RawSite {
            site,
            wait: None,
            kernel: None,
            is_truncated: None,
        }))
    }

    fn decode_record(&mut self, record: Record<'_>, time_ns: u64, out: &mut Output) -> Option<()> {
        let Output { rows, shared, tables } = out;
        let process = tables.builder[self.thread].process;
        match record {
            Record::Code(number, code) => {
                self.codes.insert(number, tables.symbolizer.code_id(code));
            }
            Record::Queue(number, queue) => {
                let queue = tables.devices.queue(number, process, queue, &mut tables.builder);
                self.queues.insert(number, queue);
            }
            Record::Site(number, site) => {
                self.sites.insert(number, shared.sites.intern(self.raw_site(&site, tables)?));
            }
            Record::ThreadName { tid, name } => {
                shared.thread_names.push(ThreadName { process, tid, name: name.into() });
            }
            Record::Category { domain, number, name } => {
                shared.labels.name_category(domain, number, name);
            }
            Record::Mark(label) => {
                self.subject = Some(Subject::Mark(rows.marks.len()));
                let label = shared.labels.of(label);
                let detail = OptionalDetail::NONE;
                rows.marks.push(MarkRow { thread: self.thread, label, time_ns, detail });
            }
            Record::Unbalanced => shared.unbalanced += 1,
            Record::Warning(message) => tables.builder.notice(Notice::uncoded(message)),
            Record::Notice(notice) => tables.builder.notice(*notice),
            Record::Intercepting => tables.processes.note_intercepted(process),
            Record::Detail { .. }
            | Record::Counts(_)
            | Record::SourceHash(_)
            | Record::Awaited(_)
            | Record::Cuda(Cuda::Call(_)) => self.add_to_subject(record, out),
            Record::Cuda(fact) => {
                tables.processes.note_cuda_started(process);
                shared.cuda.entry(process).or_default().add(fact, self.thread, time_ns)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn add_to_subject(&self, record: Record<'_>, out: &mut Output) {
        let Some(subject) = self.subject else { return };
        match (record, subject) {
            (Record::Detail { bytes, fields }, _) => {
                let mut detail = Detail::default();
                detail.bytes = bytes;
                detail.fields = fields;
                match subject {
                    Subject::ForeignEnd(index) => {
                        out.shared
                            .foreign_ends
                            .update(index, |end| end.detail = Some(Box::new(detail)));
                    }
                    _ => out.rows.add_detail(subject, detail, &mut out.tables.details),
                }
            }
            // Counts at the end say nothing of a span that an earlier thread began.
            (Record::Counts(_), Subject::SpanEnd(index)) if index < self.first_span => {}
            (Record::Counts(counts), _) => out.rows.add_counts(subject, counts),
            (Record::SourceHash(hash), Subject::Call(index)) => {
                out.rows.calls.update(index, |row| row.facts = CallFacts::SourceHash(hash));
            }
            (Record::Cuda(Cuda::Call(effect)), Subject::Call(index)) => {
                let facts = CallFacts::OnCudaStream { is_refused: false };
                out.rows.calls.update(index, |row| row.facts = facts);
                let row = out.rows.calls.at(index);
                let process = out.tables.builder[self.thread].process;
                let cuda = out.shared.cuda.entry(process).or_default();
                cuda.add_call(effect, self.thread, (self.stream, index), row.start_ns);
            }
            (Record::Awaited(command), _) => out.rows.add_wait(subject, command),
            _ => {}
        }
    }

    fn raw_site(&self, given: &journal::Site<'_>, tables: &mut Tables) -> Option<RawSite> {
        let Tables { builder, symbolizer, processes, .. } = tables;
        let class = match given.class {
            journal::Class::Kernel => Class::Kernel,
            journal::Class::Transfer => Class::Transfer,
            journal::Class::Wait => Class::Wait,
            journal::Class::Build => Class::Build,
            journal::Class::Launch => Class::Launch,
            _ => Class::Other,
        };
        let mut operation = Operation::new(given.kind, class);
        let mut kernel = None;
        if class == Class::Launch {
            kernel = given.kernel.map(|symbol| builder.add(kernel_operation(Some(symbol))));
        } else {
            operation.kernel = given.kernel.map(String::from);
        }
        let mut site = Site::new(self.thread, builder.add(operation));
        if let Some(queue) = given.queue {
            site.queue = Some(*self.queues.get(&queue)?);
        }

        let mut stack = given.is_truncated.then(|| symbolizer::truncated_root(builder));
        for frame in given.stack.iter().rev() {
            let code = *self.codes.get(&frame.code)?;
            stack = Some(symbolizer.push(stack, code, frame.address, processes, builder));
        }
        site.stack = symbolizer::caller_of_api(builder.trace(), stack);

        let wait = given.blocks_in.map(|name| builder.add(Operation::new(name, Class::Wait)));
        let is_truncated = (!given.stack.is_empty()).then_some(given.is_truncated);
        Some(RawSite { site, wait, kernel, is_truncated })
    }
}
