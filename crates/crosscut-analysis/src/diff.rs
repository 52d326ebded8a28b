//! What changed between two reports.

mod change;

use std::{cmp::Reverse, collections::BTreeMap};

use crosscut_trace::Origin;
use serde::Serialize;

use self::change::Measure;
pub use self::change::{Change, Status};
use crate::{Report, SpanRow, distribution::Noise, tally::scale};

/// Two reports side by side. Each list is sorted by the size of the change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The version of the JSON form.
    pub schema: u32,
    /// Whether times are for one iteration, as they are for imported profiles.
    pub per_iteration: bool,
    /// The threshold that was applied, in percent.
    pub fail_above: Option<f64>,
    /// Whether anything is a regression past it.
    pub failed: bool,
    /// The wall time, in nanoseconds.
    pub duration: Change,
    /// The total device time.
    pub device: Change,
    /// Each command's device time.
    pub commands: Vec<Change>,
    /// Each span's host time.
    pub spans: Vec<Change>,
    /// Each span's or layer's device time.
    pub spans_device: Vec<Change>,
    /// Each function's self samples.
    pub functions: Vec<Change>,
    /// Each counter's total.
    pub counters: Vec<Change>,
    /// Why the comparison may mislead.
    pub warnings: Vec<String>,
}

/// Why two reports cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DiffError {
    #[error("one is an imported profile and the other a recording; compare two of a kind")]
    DifferentOrigins,
    #[error(
        "only one has device times, so a threshold cannot be judged; `crosscut report` says why \
         the other has none"
    )]
    DeviceTimeMissing,
}

impl Diff {
    /// Compares two reports. With `fail_above`, marks as regressions the times that matter and that
    /// grew by more than that many percent, beyond what the spread of their calls explains.
    pub fn between(
        before: &Report,
        after: &Report,
        fail_above: Option<f64>,
    ) -> Result<Self, DiffError> {
        let per_iteration = before.origin == Origin::Imported;
        if per_iteration != (after.origin == Origin::Imported) {
            return Err(DiffError::DifferentOrigins);
        }
        if fail_above.is_some() && before.device_ns.is_some() != after.device_ns.is_some() {
            return Err(DiffError::DeviceTimeMissing);
        }
        let whole = |name: &str, measure: fn(&Report) -> Measure| {
            Change::new(name.into(), None, Some(measure(before)), Some(measure(after)))
        };
        let each = |rows: fn(&Report) -> Rows| changes(rows(before), rows(after));
        let same_sampling = sample_unit(before) == sample_unit(after);
        let mut diff = Self {
            schema: 1,
            per_iteration,
            fail_above,
            failed: false,
            duration: whole("wall time", duration),
            device: whole("device time", device),
            commands: each(commands),
            spans: each(spans),
            spans_device: each(spans_device),
            functions: if same_sampling { each(functions) } else { Vec::new() },
            counters: each(counters),
            warnings: warnings(before, after, fail_above.is_some()),
        };
        if let Some(percent) = fail_above {
            diff.judge(percent);
        }
        Ok(diff)
    }

    /// The changes that are regressions.
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        let judged = [&self.commands, &self.spans_device, &self.spans].into_iter().flatten();
        [&self.device].into_iter().chain(judged).filter(|change| change.regression)
    }

    fn judge(&mut self, percent: f64) {
        let (device_ns, wall_ns) = (self.device.before, self.duration.before);
        self.device.judge(percent, None);
        for change in self.commands.iter_mut().chain(&mut self.spans_device) {
            change.judge(percent, device_ns);
        }
        self.spans.iter_mut().for_each(|change| change.judge(percent, wall_ns));
        let failed = self.regressions().next().is_some();
        self.failed = failed;
    }
}

/// Measures by name and by what tells equal names apart.
type Rows<'a> = Vec<((&'a str, Option<&'a str>), Measure)>;

fn changes<'a>(before: Rows<'a>, after: Rows<'a>) -> Vec<Change> {
    let mut pairs = BTreeMap::<_, [Option<Measure>; 2]>::new();
    for (side, rows) in [before, after].into_iter().enumerate() {
        for (key, measure) in rows {
            pairs.entry(key).or_default()[side] = Some(measure);
        }
    }
    let change = |((name, group), [before, after]): ((&str, Option<&str>), [_; 2])| {
        Change::new(name.into(), group.map(Into::into), before, after)
    };
    let mut changes: Vec<_> = pairs.into_iter().map(change).collect();
    changes.sort_by_key(|c| Reverse(c.before.unwrap_or(0).abs_diff(c.after.unwrap_or(0))));
    changes
}

/// Imported profiles ran for as many iterations as fitted their time.
fn comparable(report: &Report, measure: Measure) -> Measure {
    match measure.count.filter(|_| report.origin == Origin::Imported) {
        None => measure,
        Some(count) => Measure {
            value: measure.value.map(|value| scale(value, 1, count)),
            noise: Noise {
                variance: measure.noise.variance / (count.max(1) as f64).powi(2),
                ..measure.noise
            },
            count: None,
        },
    }
}

fn duration(report: &Report) -> Measure {
    Measure::exact(report.duration_ns.filter(|_| report.origin != Origin::Imported))
}

fn device(report: &Report) -> Measure {
    if let Some(layers) = report.layers.as_ref().filter(|layers| layers.device_ns.is_some()) {
        let measure = Measure { count: layers.iterations, ..Measure::exact(layers.device_ns) };
        return comparable(report, measure);
    }
    let parts = commands(report).into_iter().map(|(_, measure)| measure);
    parts.fold(Measure::exact(report.device_ns.map(|_| 0)), Measure::plus)
}

fn commands(report: &Report) -> Rows<'_> {
    let rows = report.commands.iter().map(|row| {
        let measure =
            Measure { value: row.device_ns, count: Some(row.count), noise: row.distribution.noise };
        ((row.name.as_str(), Some(row.kind.as_str())), comparable(report, measure))
    });
    rows.collect()
}

fn span_key(row: &SpanRow) -> (&str, Option<&str>) {
    (&row.name, row.domain.as_deref())
}

fn spans(report: &Report) -> Rows<'_> {
    let rows = report.spans.iter().filter(|row| row.total_ns.is_some()).map(|row| {
        let noise = row.distribution.noise;
        (span_key(row), Measure { value: row.total_ns, count: row.count, noise })
    });
    rows.collect()
}

fn spans_device(report: &Report) -> Rows<'_> {
    let rows = report.spans.iter().filter(|row| row.commands != Some(0)).map(|row| {
        let noise = Noise { variance: row.device_variance, quartiles: None };
        let measure = Measure { value: row.device_ns, count: row.commands.or(row.count), noise };
        (span_key(row), comparable(report, measure))
    });
    rows.collect()
}

fn functions(report: &Report) -> Rows<'_> {
    let rows = report.functions.iter().filter_map(|row| {
        let samples = row.self_samples.filter(|&samples| samples > 0)?;
        // Samples fall as in a Poisson process.
        let noise = Noise { variance: samples as f64, quartiles: None };
        let key = (row.name.as_str(), Some(row.module.as_str()));
        Some((key, Measure { value: Some(samples), count: None, noise }))
    });
    rows.collect()
}

fn counters(report: &Report) -> Rows<'_> {
    let rows = report.counters.iter();
    rows.map(|row| ((row.name.as_str(), None), Measure::exact(row.total))).collect()
}

fn sample_unit(report: &Report) -> Option<(&str, Option<u64>)> {
    Some((report.sample_event.as_deref()?, report.sampling.as_ref()?.period_ns))
}

fn warnings(before: &Report, after: &Report, judged: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    if before.verbosity != after.verbosity {
        let (before, after) = (before.verbosity, after.verbosity);
        warnings.push(format!("the verbosity was {before} before and {after} after"));
    }
    if sample_unit(before) != sample_unit(after) {
        warnings.push("the two were not sampled alike, so functions are not compared".into());
    }
    for (side, report) in [("before", before), ("after", after)] {
        let untimed = report.commands.iter().any(|row| row.untimed + row.failed > 0);
        if untimed || report.lost.commands > 0 || report.lost.spans > 0 {
            warnings.push(format!(
                "the run {side} has failed, untimed or lost events, whose time is missing"
            ));
        }
        if report.exit.is_some_and(|exit| exit.code != Some(0)) {
            warnings.push(format!("the run {side} did not exit with status 0"));
        }
    }
    if judged && after.device_ns.is_none() && after.spans.is_empty() {
        warnings.push("there are no device times or spans, so the threshold judged nothing".into());
    }
    warnings
}
