//! Works out what part of each counter's total falls to a narrowed trace.

use crosscut_trace::{Counter, Trace};
use foldhash::HashMap;

use super::{Filter, Window};
use crate::{
    intervals::Interval,
    tally::{add_measured, scale},
};

/// Replaces each total. The trace's spans must be narrowed already.
pub(super) fn narrow(filter: &Filter, trace: &mut Trace, window: &Window, range: Interval) {
    let (totals, lacking) = if let Some(name) = &filter.span {
        (in_spans(trace, name), "that span did not read it; record with -e and its name")
    } else if trace.processes.iter().any(|(process, _)| !window.shows(process)) {
        (vec![None; trace.counters.len()], "it covers all processes together; leave out --pid")
    } else if filter.has_range() {
        (in_range(trace, range), "it was not read while the program ran")
    } else {
        return;
    };
    for (counter, total) in trace.counters.rows_mut().iter_mut().zip(totals) {
        counter.total = total;
        counter.estimated |= total.is_some() && filter.span.is_none();
        if total.is_none() {
            counter.unavailable.get_or_insert_with(|| lacking.into());
        }
    }
}

fn in_spans(trace: &Trace, name: &str) -> Vec<Option<u64>> {
    let mut totals = vec![None; trace.counters.len()];
    let mut counted_until = HashMap::default();
    for span in trace.events.spans.iter() {
        let until_ns = counted_until.entry(span.thread).or_insert(0);
        if trace.labels[*trace.scopes.frame(span.scope)].name == name && span.end_ns > *until_ns {
            *until_ns = span.end_ns;
            for (counter, growth) in span.counters {
                add_measured(&mut totals[counter.index()], Some(growth));
            }
        }
    }
    totals
}

fn in_range(trace: &Trace, (from_ns, to_ns): Interval) -> Vec<Option<u64>> {
    let mut curves = vec![vec![(0, 0)]; trace.counters.len()];
    for reading in trace.events.readings.iter() {
        curves[reading.counter.index()].push((reading.time_ns, reading.value));
    }
    let growth = |(counter, mut curve): (&Counter, Vec<(u64, u64)>)| {
        let total = counter.total.filter(|_| curve.len() > 1)?;
        curve.push((trace.run.duration_ns, total));
        Some(value_at(&curve, to_ns).saturating_sub(value_at(&curve, from_ns)))
    };
    trace.counters.rows().iter().zip(curves).map(growth).collect()
}

/// Interpolates between the readings on either side.
fn value_at(curve: &[(u64, u64)], time_ns: u64) -> u64 {
    let next = curve.iter().position(|&(at_ns, _)| at_ns > time_ns).unwrap_or(curve.len());
    let (before_ns, before) = curve[next - 1];
    curve.get(next).map_or(before, |&(after_ns, after)| {
        before + scale(after.saturating_sub(before), time_ns - before_ns, after_ns - before_ns)
    })
}
