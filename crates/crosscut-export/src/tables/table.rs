//! Columns of numbers before a name.

use crosscut_analysis::{Report, names, units};
use serde::Serialize;

use crate::origin::Origin;

#[derive(Serialize)]
pub(crate) struct Table<'a> {
    pub(crate) title: String,
    pub(crate) headings: Vec<String>,
    pub(crate) rows: Vec<Row<'a>>,
    /// Whether its names are kernels', which are shortened in a way of their own.
    #[serde(skip)]
    pub(crate) names_kernels: bool,
}

#[derive(Serialize)]
pub(crate) struct Row<'a> {
    pub(crate) name: String,
    /// Where it is from, or what else sets it apart.
    pub(crate) note: String,
    /// What the page shows for a long kernel's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) short: Option<String>,
    /// With the name, this finds the row among the frames of a call tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Origin<'a>>,
    /// What sets the name in, in a tree.
    #[serde(skip)]
    pub(crate) indent: String,
    pub(crate) cells: Vec<Cell>,
}

/// A number to sort by, and how it reads. What was not measured reads as a dash.
#[derive(Serialize)]
pub(crate) struct Cell(pub(crate) Option<f64>, pub(crate) String);

impl Cell {
    fn new(value: Option<u64>, format: impl Fn(u64) -> String) -> Self {
        Self(value.map(|value| value as f64), value.map_or_else(|| "-".into(), format))
    }

    pub(crate) fn time(ns: impl Into<Option<u64>>) -> Self {
        Self::new(ns.into(), units::time)
    }

    pub(crate) fn count(number: impl Into<Option<u64>>) -> Self {
        Self::new(number.into(), units::count)
    }

    pub(crate) fn counter(name: &str, value: impl Into<Option<u64>>) -> Self {
        Self::new(value.into(), |value| units::counter(name, value))
    }

    /// CPU samples, as time if that is what they measure.
    pub(crate) fn samples(report: &Report, samples: Option<u64>) -> Self {
        match report.sampling.as_ref().and_then(|sampling| sampling.period_ns) {
            Some(period_ns) => Self::time(samples.map(|samples| samples.saturating_mul(period_ns))),
            None => Self::count(samples),
        }
    }

    pub(crate) fn bytes(bytes: Option<u64>) -> Self {
        Self::new(bytes, units::bytes)
    }

    pub(crate) fn share(part: Option<u64>, whole: Option<u64>) -> Self {
        Self::new(whole.and(part), |part| units::percent(part, whole.unwrap_or(0)))
    }
}

impl<'a> Table<'a> {
    /// Begins a table with one row for each item, given by its name and note.
    pub(crate) fn of<T>(
        title: &str,
        items: impl IntoIterator<Item = T>,
        label: impl Fn(&T) -> (String, String),
    ) -> Builder<'a, T> {
        let items: Vec<_> = items.into_iter().collect();
        let row = |(name, note)| Row {
            name,
            note,
            short: None,
            origin: None,
            indent: String::new(),
            cells: Vec::new(),
        };
        let rows = items.iter().map(label).map(row).collect();
        Builder {
            items,
            table: Self { title: title.into(), headings: Vec::new(), rows, names_kernels: false },
            closed: false,
        }
    }
}

pub(crate) struct Builder<'a, T> {
    items: Vec<T>,
    table: Table<'a>,
    closed: bool,
}

impl<'a, T> Builder<'a, T> {
    /// Adds a column, unless it was measured for no row.
    pub(crate) fn column(mut self, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        let cells: Vec<_> =
            if self.closed { Vec::new() } else { self.items.iter().map(cell).collect() };
        if cells.iter().any(|cell| cell.0.is_some()) {
            self.table.headings.push(heading.into());
            self.table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.cells.push(cell));
        }
        self
    }

    /// Lets each row lead to its callers and callees.
    pub(crate) fn linked(mut self, origin: impl Fn(&T) -> Option<Origin<'a>>) -> Self {
        for (row, item) in self.table.rows.iter_mut().zip(&self.items) {
            row.origin = origin(item);
        }
        self
    }

    pub(crate) fn indented(mut self, indent: impl Fn(&T) -> String) -> Self {
        for (row, item) in self.table.rows.iter_mut().zip(&self.items) {
            row.indent = indent(item);
        }
        self
    }

    pub(crate) fn of_kernels(mut self) -> Self {
        /// The page clips a name of up to this length by itself, and its start still tells it apart.
        const LONGEST_WHOLE: usize = 100;
        /// About what fits in the page's column of names.
        const PAGE_WIDTH: usize = 64;
        self.table.names_kernels = true;
        for row in self.table.rows.iter_mut().filter(|row| row.name.len() > LONGEST_WHOLE) {
            row.short = Some(names::kernel(&row.name, PAGE_WIDTH).into());
        }
        self
    }

    /// Ignores the columns that follow.
    pub(crate) fn stop_if(self, closed: bool) -> Self {
        Self { closed, ..self }
    }

    pub(crate) fn build(self) -> Table<'a> {
        self.table
    }
}
