//! `repeated-build`: a process compiles the same source again and again.

use crosscut_trace::{Call, Id, Process, Site, Trace};
use foldhash::HashSet;

use super::{Finding, Place, matters};
use crate::{
    context::Context,
    tally::Sums,
    units::{counted, time},
};

/// The builds so far. Sources are known by their hashes.
#[derive(Default)]
pub(crate) struct RepeatedBuilds {
    built: HashSet<(Id<Process>, u64)>,
    repeated_sources: HashSet<u64>,
    repeats: u64,
    /// The time of the repeats.
    by_site: Sums<Id<Site>>,
}

impl RepeatedBuilds {
    pub(crate) fn add(&mut self, trace: &Trace, call: &Call) {
        let Some(source) = call.source_hash else { return };
        let process = trace.threads[trace.sites[call.site].thread].process;
        if !self.built.insert((process, source)) {
            self.repeats += 1;
            self.repeated_sources.insert(source);
            self.by_site.add(call.site, call.end_ns.saturating_sub(call.start_ns));
        }
    }
}

pub(super) fn find(context: &Context, builds: &RepeatedBuilds) -> Option<Finding> {
    let place = Place::of(context, &context.trace.sites[builds.by_site.largest()?]);
    let cost_ns = builds.by_site.total();
    let what = match builds.repeated_sources.len() {
        1 => "The same source was".into(),
        sources => format!("{sources} sources were"),
    };
    let again = counted(builds.repeats, "more time");
    matters(cost_ns, 2, context.window.times.total_ns()).then(|| Finding {
        id: "repeated-build",
        message: format!(
            "{what} built {again} with the same options{place}, at {} each.",
            time(cost_ns / builds.repeats)
        ),
        cost_ns,
        cure: "Build each program once and keep it, with its kernels and context.",
        place,
    })
}
