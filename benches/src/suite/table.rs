//! The figures, and the table that shows them.

use serde::{Deserialize, Serialize};

/// One measurement from each round.
#[derive(Clone, Default)]
pub(crate) struct Series(pub(crate) Vec<f64>);

impl Series {
    /// One series for each of the things that every round measured.
    pub(crate) fn columns<const N: usize>(rounds: Vec<[f64; N]>) -> [Self; N] {
        std::array::from_fn(|column| Self(rounds.iter().map(|round| round[column]).collect()))
    }

    /// Combines the measurements of each round, which were taken next to each other.
    pub(crate) fn with(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| combine(*a, *b)).collect())
    }

    pub(crate) fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }

    pub(crate) fn median(&self) -> f64 {
        self.quantile(0.5)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    name: String,
    unit: String,
    median: f64,
    quartiles: [f64; 2],
    at_most: Option<f64>,
    note: String,
}

impl Row {
    pub(crate) fn new(name: impl Into<String>, series: &Series, unit: &str) -> Self {
        let (median, quartiles) =
            (series.median(), [0.25, 0.75].map(|share| series.quantile(share)));
        Self {
            name: name.into(),
            unit: unit.into(),
            median,
            quartiles,
            at_most: None,
            note: String::new(),
        }
    }

    /// Both series are in nanoseconds.
    pub(crate) fn ratio(name: impl Into<String>, ours: &Series, other: &Series) -> Self {
        let [ours_ns, other_ns] = [ours, other].map(|series| match series.median() {
            ns @ ..1e5 => format!("{ns:.1} ns"),
            ns => format!("{:.0} ms", ns / 1e6),
        });
        Self::new(name, &ours.with(other, |a, b| a / b), "×")
            .noting(format!("{ours_ns} against {other_ns}"))
    }

    pub(crate) fn at_most(self, target: f64) -> Self {
        Self { at_most: Some(target), ..self }
    }

    pub(crate) fn noting(self, note: String) -> Self {
        Self { note, ..self }
    }
}

fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.5].iter().take_while(|limit| value.abs() < **limit).count();
    format!("{value:.decimals$}")
}

/// A table in Markdown.
pub(crate) fn render(rows: &[Row], baseline: Option<&[Row]>, is_judged: bool) -> String {
    let mut lines =
        vec![["what", "median", "quartiles", "target", "baseline", ""].map(String::from)];
    lines.extend(rows.iter().map(|row| {
        let verdict = |target| if is_judged && row.median > target { ", missed" } else { "" };
        let earlier = baseline.into_iter().flatten().find(|earlier| earlier.name == row.name);
        [
            row.name.clone(),
            format!("{} {}", figure(row.median), row.unit),
            row.quartiles.map(figure).join(" to "),
            row.at_most.map_or_else(String::new, |target| format!("≤ {target}{}", verdict(target))),
            earlier.map_or_else(String::new, |it| {
                format!("{} ({:+.2})", figure(it.median), row.median - it.median)
            }),
            row.note.clone(),
        ]
    }));
    let columns: Vec<usize> = (0..6).filter(|&column| column != 4 || baseline.is_some()).collect();
    let width =
        |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..6).map(width).collect();
    lines.insert(1, std::array::from_fn(|column| "-".repeat(widths[column])));
    let line = |cells: &[String; 6]| {
        let cells =
            columns.iter().map(|&column| format!("| {:1$} ", cells[column], widths[column]));
        cells.collect::<String>() + "|\n"
    };
    lines.iter().map(line).collect()
}
