//! `repeated-build`: a process compiles the same source again and again.

use std::collections::BTreeMap;

use crosscut_trace::{Call, Class, Id, Process, Site, Thread, Trace};
use foldhash::HashSet;

use super::{Evidence, Finding, Place, Suspicion, idle_during, least_ns};
use crate::{
    context::Context,
    intervals::{Interval, ThreadTimes},
    path::Scenario,
    tally::Sums,
    units::{counted, time},
};

/// The builds so far. Sources are known by their hashes.
#[derive(Default)]
pub(crate) struct RepeatedBuilds {
    built: HashSet<(Id<Process>, u64)>,
    repeated_sources: HashSet<u64>,
    repeats: Builds,
    /// Those that repeat no other.
    pub(super) firsts: Builds,
}

/// Some calls that build.
#[derive(Default)]
pub(super) struct Builds {
    pub(super) count: u64,
    pub(super) by_site: Sums<Id<Site>>,
    by_thread: BTreeMap<Id<Thread>, Vec<Interval>>,
}

impl Builds {
    pub(super) fn times(&self) -> ThreadTimes {
        self.by_thread
            .iter()
            .map(|(&thread, times)| (thread, times.iter().copied().collect()))
            .collect()
    }
}

impl RepeatedBuilds {
    pub(crate) fn add(&mut self, trace: &Trace, call: &Call) {
        let site = &trace.sites[call.site];
        if trace.operations[site.operation].class != Class::Build {
            return;
        }
        let process = trace.threads[site.thread].process;
        let repeated = call.source_hash.filter(|&source| !self.built.insert((process, source)));
        self.repeated_sources.extend(repeated);
        let builds = if repeated.is_some() { &mut self.repeats } else { &mut self.firsts };
        builds.count += 1;
        builds.by_site.add(call.site, call.end_ns.saturating_sub(call.start_ns));
        builds.by_thread.entry(site.thread).or_default().push((call.start_ns, call.end_ns));
    }
}

pub(super) fn find(context: &Context, builds: &RepeatedBuilds) -> Option<Suspicion> {
    let repeats = &builds.repeats;
    let worst = repeats.by_site.largest()?;
    let place = Place::of(context, &context.trace.sites[worst]);
    let times = repeats.times();
    let cost_ns = idle_during(context, &times);
    let what = match builds.repeated_sources.len() {
        1 => "The same source was".into(),
        sources => format!("{sources} sources were"),
    };
    let again = counted(repeats.count, "more time");
    let finding = Finding {
        id: "repeated-build",
        message: format!(
            "{what} built {again} with the same options{place}, at {} each.",
            time(repeats.by_site.total() / repeats.count)
        ),
        cost_ns,
        cure: "Build each program once and keep it, with its kernels and context.",
        place,
        evidence: Some(Evidence::Site(worst)),
    };
    let mut fix = Scenario::default();
    fix.scale_work(context, times, 0.0);
    Some(Suspicion::new(finding, least_ns(2, context.window.times.total_ns()), fix))
}
