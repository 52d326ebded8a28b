//! Works out what part of each counter's total falls to a narrowed trace.

use std::ops::Range;

use crosscut_trace::{Counter, Reading, Source, Span};
use foldhash::HashMap;

use crate::{
    tally::{add_measured, scale},
    window::Window,
};

/// Replaces each total. The spans must be narrowed already. `range` is `None` for all of the time.
pub(super) fn narrow<S: Source>(
    source: &mut S,
    span: Option<&str>,
    range: Option<Range<u64>>,
    window: &Window,
) -> Result<(), S::Error> {
    let trace = source.tables();
    let (totals, why_lacking) = if let Some(name) = span {
        (in_spans(source, name)?, "that span did not read it; record with -e and its name")
    } else if window.threads.is_some() {
        (vec![None; trace.counters.len()], "it covers all threads together; leave out --thread")
    } else if trace.processes.iter().any(|(process, _)| !window.shows(process)) {
        (vec![None; trace.counters.len()], "it covers all processes together; leave out --pid")
    } else if let Some(range) = range {
        (in_range(source, range)?, "it was not read while the program ran")
    } else {
        return Ok(());
    };
    for (counter, total) in source.tables_mut().counters.rows_mut().iter_mut().zip(totals) {
        counter.total = total;
        counter.estimated |= total.is_some() && span.is_none();
        if total.is_none() {
            counter.unavailable.get_or_insert_with(|| why_lacking.into());
        }
    }
    Ok(())
}

/// A span inside another of its name is not counted again.
fn in_spans<S: Source>(source: &S, name: &str) -> Result<Vec<Option<u64>>, S::Error> {
    let trace = source.tables();
    let mut totals = vec![None; trace.counters.len()];
    let mut counted_until = HashMap::default();
    source.for_each(|span: Span| {
        let until_ns = counted_until.entry(span.thread).or_insert(0);
        if trace.labels[*trace.scopes.frame(span.scope)].name == name && span.end_ns > *until_ns {
            *until_ns = span.end_ns;
            for (counter, growth) in span.counters {
                add_measured(&mut totals[counter.index()], Some(growth));
            }
        }
    })?;
    Ok(totals)
}

fn in_range<S: Source>(source: &S, range: Range<u64>) -> Result<Vec<Option<u64>>, S::Error> {
    let trace = source.tables();
    let mut curves = vec![vec![(0, 0)]; trace.counters.len()];
    source.for_each(|reading: Reading| {
        curves[reading.counter.index()].push((reading.time_ns, reading.value));
    })?;
    let growth = |(counter, mut curve): (&Counter, Vec<(u64, u64)>)| {
        let total = counter.total.filter(|_| curve.len() > 1)?;
        curve.push((trace.run.duration_ns, total));
        Some(value_at(&curve, range.end).saturating_sub(value_at(&curve, range.start)))
    };
    Ok(trace.counters.rows().iter().zip(curves).map(growth).collect())
}

/// Interpolates between the readings on either side.
fn value_at(curve: &[(u64, u64)], time_ns: u64) -> u64 {
    let next = curve.iter().position(|&(at_ns, _)| at_ns > time_ns).unwrap_or(curve.len());
    let (before_ns, before) = curve[next - 1];
    curve.get(next).map_or(before, |&(after_ns, after)| {
        before + scale(after.saturating_sub(before), time_ns - before_ns, after_ns - before_ns)
    })
}
