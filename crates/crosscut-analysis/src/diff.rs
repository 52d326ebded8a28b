//! What changed between two reports.

mod causes;
mod change;
mod namesakes;

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use crosscut_trace::Notice;
use itertools::Itertools;
use serde::Serialize;

pub use self::change::{Change, Status};
use self::{change::Measure, namesakes::Namesakes};
use crate::{
    CommandClass, FunctionRow, Report, SpanRow, distribution::Noise, notices, tally::scale,
};

/// Two reports side by side. Each list is sorted by the size of the change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The version of the JSON form.
    pub schema: u32,
    /// Whether times are for one iteration, as they are for imported profiles.
    pub per_iteration: bool,
    /// The part of the later trace that is compared, in words; `None` for all of it.
    pub narrowed: Option<String>,
    /// The threshold that was applied, in percent.
    pub fail_above: Option<f64>,
    /// The threshold that was applied to the wall time, in percent.
    pub fail_wall_above: Option<f64>,
    /// Whether anything is a regression past either.
    pub failed: bool,
    /// The wall time, in nanoseconds.
    pub duration: Change,
    /// The total device time.
    pub device: Change,
    /// Each finding's cost.
    pub findings: Vec<Change>,
    /// The devices' idle time with each cause. Its `group` is the cause's name in JSON.
    pub idle: Vec<Change>,
    /// The host's time in each call of the device API, such as its builds and waits.
    pub calls: Vec<Change>,
    /// The time that threads ran or were blocked beneath each function of the program's own.
    pub own_functions: Vec<Change>,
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
    /// The messages of the `notices`.
    pub warnings: Vec<String>,
    /// Why the comparison may mislead.
    pub notices: Vec<Notice>,
}

/// Why two reports cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DiffError {
    #[error(
        "only one is a TensorRT profile, whose times are for one iteration; compare two of a kind"
    )]
    DifferentOrigins,
    #[error(
        "only one has device times, so a threshold cannot be judged; `crosscut report` says why \
         the other has none"
    )]
    DeviceTimeMissing,
    #[error("an imported profile has no wall time to judge")]
    WallTimeMissing,
}

impl Diff {
    /// Compares two reports. With `fail_above`, marks as regressions the times that matter and that
    /// grew by more than that many percent, beyond what the spread of their calls explains.
    ///
    /// # Errors
    ///
    /// If only one is for a single iteration, or there is a threshold and only one has device times.
    pub fn between(
        before: &Report,
        after: &Report,
        fail_above: Option<f64>,
    ) -> Result<Self, DiffError> {
        let per_iteration = before.capabilities.per_iteration;
        if per_iteration != after.capabilities.per_iteration {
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
        let notices = doubts(before, after, fail_above.is_some());
        let mut diff = Self {
            schema: 1,
            per_iteration,
            narrowed: after.narrowed.clone(),
            fail_above,
            fail_wall_above: None,
            failed: false,
            duration: whole("wall time", duration),
            device: whole("device time", device),
            findings: each(causes::findings),
            idle: each(causes::idle),
            calls: each(causes::calls),
            own_functions: causes::own_functions(before, after),
            commands: each(commands),
            spans: each(spans),
            spans_device: each(spans_device),
            functions: if same_sampling { function_changes(before, after) } else { Vec::new() },
            counters: each(counters),
            warnings: notices.iter().map(Notice::to_string).collect(),
            notices,
        };
        if let Some(percent) = fail_above {
            diff.judge(percent);
        }
        Ok(diff)
    }

    /// Also marks the wall time as a regression, if it grew by more than `percent`.
    ///
    /// # Errors
    ///
    /// If either run has none.
    pub fn judge_wall_time(&mut self, percent: f64) -> Result<(), DiffError> {
        self.duration.regression =
            self.duration.percent.ok_or(DiffError::WallTimeMissing)? > percent;
        self.fail_wall_above = Some(percent);
        let failed = self.regressions().next().is_some();
        self.failed = failed;
        Ok(())
    }

    /// The changes that are regressions.
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        let judged = [&self.commands, &self.spans_device, &self.spans].into_iter().flatten();
        [&self.duration, &self.device].into_iter().chain(judged).filter(|change| change.regression)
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
type Rows<'a> = Vec<(Key<'a>, Measure)>;
type Key<'a> = (&'a str, Option<Cow<'a, str>>);

fn changes<'a>(before: Rows<'a>, after: Rows<'a>) -> Vec<Change> {
    let mut pairs = BTreeMap::<_, [Option<Measure>; 2]>::new();
    for (side, rows) in [before, after].into_iter().enumerate() {
        for (key, measure) in rows {
            pairs.entry(key).or_default()[side] = Some(measure);
        }
    }
    let change = |((name, group), [before, after]): (Key, [_; 2])| {
        Change::new(name.into(), group.map(Into::into), before, after)
    };
    let mut changes: Vec<_> = pairs.into_iter().map(change).collect();
    changes.sort_by_key(|c| Reverse(c.before.unwrap_or(0).abs_diff(c.after.unwrap_or(0))));
    changes
}

/// Imported profiles ran for as many iterations as fitted their time.
fn comparable(report: &Report, measure: Measure) -> Measure {
    match measure.count.filter(|_| report.capabilities.per_iteration) {
        None => measure,
        Some(count) => Measure {
            value: measure.value.map(|value| scale(value, 1, count)),
            noise: Noise {
                variance: measure.noise.variance / (count.max(1) as f64).powi(2),
                groups: None,
                ..measure.noise
            },
            count: None,
        },
    }
}

fn duration(report: &Report) -> Measure {
    Measure::exact(report.duration_ns.filter(|_| !report.capabilities.per_iteration))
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
        // Without their names, communication kernels would be taken for the others.
        let is_unnamed_communication =
            row.class == CommandClass::Communication && row.name == row.kind;
        let group = if is_unnamed_communication { "communication" } else { &row.kind };
        ((row.name.as_str(), Some(group.into())), comparable(report, measure))
    });
    rows.collect()
}

fn span_key(row: &SpanRow) -> Key<'_> {
    (&row.name, row.domain.as_deref().map(Cow::from))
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
        let noise = Noise { variance: row.device_variance, ..Noise::default() };
        let measure = Measure { value: row.device_ns, count: row.commands.or(row.count), noise };
        (span_key(row), comparable(report, measure))
    });
    rows.collect()
}

fn function_changes(before: &Report, after: &Report) -> Vec<Change> {
    let namesakes = Namesakes::new([&before.functions, &after.functions]);
    let row = |function: &FunctionRow| {
        let samples = function.self_samples.filter(|&samples| samples > 0)?;
        // Samples fall as in a Poisson process.
        let noise = Noise { variance: samples as f64, ..Noise::default() };
        Some((namesakes.group(function), Measure { value: Some(samples), count: None, noise }))
    };
    let [before, after] = [before, after].map(|report| {
        let rows = report.functions.iter().filter_map(|function| {
            let (group, measure) = row(function)?;
            Some(((function.name.as_str(), Some(group.into())), measure))
        });
        rows.collect()
    });
    changes(before, after)
}

fn counters(report: &Report) -> Rows<'_> {
    let rows = report.counters.iter();
    rows.map(|row| ((row.name.as_str(), None), Measure::exact(row.total))).collect()
}

fn sample_unit(report: &Report) -> Option<(&str, Option<u64>)> {
    Some((report.sample_event.as_deref()?, report.sampling.as_ref()?.period_ns))
}

/// How many ranks a parallel job has.
fn ranks(report: &Report) -> Option<u64> {
    Some(report.ranks.as_ref()?.each.len() as u64)
}

/// How many steps PyTorch's profiler marked on each rank.
fn steps(report: &Report) -> Option<u64> {
    let steps = report.spans.iter().find(|span| span.name == "ProfilerStep")?;
    Some(steps.count? / ranks(report).unwrap_or(1))
}

fn doubts(before: &Report, after: &Report, judged: bool) -> Vec<Notice> {
    let mut doubts = Vec::new();
    if before.verbosity != after.verbosity {
        doubts.push(notices::verbosities_differ(before.verbosity, after.verbosity));
    }
    if sample_unit(before) != sample_unit(after) {
        doubts.push(notices::samplings_differ());
    }
    let device_names = |report: &Report| -> BTreeSet<String> {
        report.devices.iter().filter(|it| it.commands > 0).map(|it| it.name.clone()).collect()
    };
    let [devices_before, devices_after] = [before, after].map(device_names);
    if devices_before != devices_after && !devices_before.is_empty() && !devices_after.is_empty() {
        doubts.push(notices::devices_differ(
            &devices_before.iter().join(", "),
            &devices_after.iter().join(", "),
        ));
    }
    if let (Some(steps_before), Some(steps_after)) = (steps(before), steps(after))
        && steps_before != steps_after
    {
        doubts.push(notices::steps_differ(steps_before, steps_after));
    }
    if let (Some(ranks_before), Some(ranks_after)) = (ranks(before), ranks(after))
        && ranks_before != ranks_after
    {
        doubts.push(notices::ranks_differ(ranks_before, ranks_after));
    }
    for (side, report) in [("before", before), ("after", after)] {
        let untimed = report.commands.iter().any(|row| row.untimed + row.failed > 0);
        if untimed || report.lost.commands > 0 || report.lost.spans > 0 {
            doubts.push(notices::run_lacks_events(side));
        }
        if report.exit.is_some_and(|exit| exit.code != Some(0)) {
            doubts.push(notices::run_failed(side));
        }
    }
    let mut stated = [after, before].into_iter().flat_map(|report| &report.notices);
    doubts.extend(stated.find(|notice| notice.code == "names-condensed").cloned());
    if judged && after.device_ns.is_none() && after.spans.is_empty() {
        doubts.push(notices::nothing_judged());
    }
    doubts
}
