//! Checks that a trace from outside keeps the model's promises.

use crate::{Event, Outcome, Series, Trace};

/// Two years. Sums of many intervals can still pass 2^64, so totals saturate.
const LATEST_NS: u64 = 1 << 56;

impl Trace {
    /// The name of the first table or series that breaks a promise.
    pub(crate) fn first_fault(&self) -> Option<&'static str> {
        let Self {
            processes,
            threads,
            queues,
            stacks,
            labels,
            scopes,
            sites,
            details,
            counters,
            events,
            ..
        } = self;
        let checks = [
            ("run", self.run.duration_ns <= LATEST_NS),
            (
                "processes",
                processes
                    .rows()
                    .iter()
                    .all(|p| [p.start_ns, p.end_ns.unwrap_or(p.start_ns), LATEST_NS].is_sorted()),
            ),
            ("threads", threads.rows().iter().all(|thread| processes.holds(thread.process))),
            (
                "queues",
                queues
                    .rows()
                    .iter()
                    .all(|q| processes.holds(q.process) && self.devices.holds(q.device)),
            ),
            ("stacks", stacks.iter().all(|(.., location)| self.functions.holds(location.function))),
            ("scopes", scopes.iter().all(|(.., &label)| labels.holds(label))),
            (
                "sites",
                sites.rows().iter().all(|site| {
                    threads.holds(site.thread)
                        && self.operations.holds(site.operation)
                        && queues.holds(site.queue)
                        && stacks.holds(site.stack)
                        && scopes.holds(site.scope)
                }),
            ),
            ("counters", counters.rows().iter().all(|counter| processes.holds(counter.process))),
            ("layers", self.layers.rows().iter().all(|layer| details.holds(layer.detail))),
            (
                "commands",
                all(&events.commands, |command| {
                    let ordered = match command.outcome {
                        Outcome::Timed(at) => {
                            [at.queued_ns, at.submit_ns, Some(at.start_ns), Some(at.end_ns)]
                                .iter()
                                .flatten()
                                .is_sorted()
                        }
                        _ => true,
                    };
                    ordered
                        && command.enqueue_ns <= command.return_ns
                        && sites.holds(command.site)
                        && sites[command.site].queue.is_some()
                        && details.holds(command.detail)
                }),
            ),
            (
                "calls",
                all(&events.calls, |c| {
                    sites.holds(c.site) && details.holds(c.detail) && c.start_ns <= c.end_ns
                }),
            ),
            (
                "samples",
                all(&events.samples, |s| {
                    threads.holds(s.thread) && stacks.holds(s.stack) && scopes.holds(s.scope)
                }),
            ),
            (
                "spans",
                all(&events.spans, |span| {
                    threads.holds(span.thread)
                        && scopes.holds(Some(span.scope))
                        && details.holds(span.detail)
                        && span.start_ns <= span.end_ns
                        && span.counters.iter().all(|&(counter, _)| counters.holds(counter))
                }),
            ),
            (
                "marks",
                all(&events.marks, |m| {
                    threads.holds(m.thread) && labels.holds(m.label) && details.holds(m.detail)
                }),
            ),
            ("readings", all(&events.readings, |reading| counters.holds(reading.counter))),
        ];
        checks.into_iter().find(|(_, sound)| !sound).map(|(name, _)| name)
    }
}

fn all<T: Event>(series: &Series<T>, sound: impl Fn(&T) -> bool) -> bool {
    series.iter().all(|mut event| {
        let mut latest = 0;
        event.times(|time| latest = latest.max(*time));
        latest <= LATEST_NS && sound(&event)
    })
}
