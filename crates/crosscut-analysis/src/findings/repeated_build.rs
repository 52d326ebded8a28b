//! `repeated-build`: a process compiles the same source again and again.

use foldhash::HashSet;

use super::{Finding, Place, matters};
use crate::{
    study::Study,
    tally::Sums,
    units::{counted, time},
};

pub(super) fn find(study: &Study) -> Option<Finding> {
    let trace = study.trace;
    let (mut built, mut repeated) = (HashSet::default(), HashSet::default());
    let (mut repeats, mut by_site) = (0, Sums::default());
    for call in trace.events.calls.iter() {
        let Some(source) = call.source_hash else { continue };
        if !built.insert((study.process_index(trace.sites[call.site].thread), source)) {
            repeats += 1;
            repeated.insert(source);
            by_site.add(call.site, call.end_ns.saturating_sub(call.start_ns));
        }
    }
    let place = Place::of(study, &trace.sites[by_site.largest()?]);
    let cost_ns = by_site.total();
    let what = match repeated.len() {
        1 => "The same source was".into(),
        sources => format!("{sources} sources were"),
    };
    let again = counted(repeats, "more time");
    matters(cost_ns, 2, study.window.times.total_ns()).then(|| Finding {
        id: "repeated-build",
        message: format!(
            "{what} built {again} with the same options{place}, at {} each.",
            time(cost_ns / repeats)
        ),
        cost_ns,
        cure: "Build each program once and keep it, with its kernels and context.",
        place,
    })
}
