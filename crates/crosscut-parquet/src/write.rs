//! Streams a trace's events into its tables.

use std::path::Path;

use crosscut_analysis::units::counted;
use crosscut_trace::{Call, Command, Event, Mark, Sample, Source, Span, StackId};
use parquet::file::metadata::KeyValue;

use crate::{
    Error,
    column::Column,
    context::Context,
    folder::Folder,
    table::TableWriter,
    tables::{self, Frame},
};

/// What was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// Each table's name, and its number of rows.
    pub tables: Vec<(&'static str, u64)>,
    /// What the tables lack: what the trace lost or could not measure, and events that have no table.
    /// Each file has these too, as JSON under the key `crosscut.warnings`.
    pub warnings: Vec<String>,
}

/// Writes every table of `source` to `folder`, which is made if need be. A table without rows is
/// written too.
///
/// # Errors
///
/// If the events cannot be read or a file cannot be written, or if that would replace anything but an
/// earlier export of the same ranks. The folder's files are then as they were.
pub fn write<S: Source>(source: &S, folder: &Path) -> Result<Written, Error<S::Error>> {
    let trace = source.tables();
    let context = Context::new(trace);
    let warnings = warnings(source).map_err(Error::Read)?;
    let folder = Folder::create(folder, trace)?;
    let mut export = Export {
        source,
        metadata: folder.metadata(&warnings),
        folder,
        is_used: vec![false; trace.stacks.len()],
        tables: Vec::new(),
    };
    export.events("commands", tables::commands(&context), |it: &Command| {
        trace.sites[it.site].stack
    })?;
    export.events("calls", tables::calls(&context), |it: &Call| trace.sites[it.site].stack)?;
    export.events("spans", tables::spans(&context), |_: &Span| None)?;
    export.events("samples", tables::samples(&context), |it: &Sample| it.stack)?;
    export.stacks(tables::stacks(&context))?;
    export.folder.finish()?;
    Ok(Written { tables: export.tables, warnings })
}

struct Export<'a, S> {
    source: &'a S,
    folder: Folder<'a>,
    metadata: Vec<KeyValue>,
    /// For each stack, whether a row refers to it.
    is_used: Vec<bool>,
    tables: Vec<(&'static str, u64)>,
}

impl<S: Source> Export<'_, S> {
    fn events<T: Event>(
        &mut self,
        name: &'static str,
        columns: Vec<Column<T>>,
        stack: impl Fn(&T) -> Option<StackId>,
    ) -> Result<(), Error<S::Error>> {
        let mut table = TableWriter::new(self.folder.draft(name)?, columns, self.metadata.clone())?;
        let read = self.source.for_each(|event: T| {
            if let Some(stack) = stack(&event) {
                self.is_used[stack.index()] = true;
            }
            table.push(event);
        });
        read.map_err(Error::Read)?;
        self.tables.push((name, table.finish()?));
        Ok(())
    }

    fn stacks(&mut self, columns: Vec<Column<Frame>>) -> Result<(), Error<S::Error>> {
        const NAME: &str = "stacks";
        let stacks = &self.source.tables().stacks;
        let mut table = TableWriter::new(self.folder.draft(NAME)?, columns, self.metadata.clone())?;
        for (stack, ..) in stacks.iter().filter(|(stack, ..)| self.is_used[stack.index()]) {
            let innermost_first: Vec<_> = stacks.frames(stack).collect();
            for (depth, &location) in innermost_first.into_iter().rev().enumerate() {
                table.push(Frame { stack, depth, location });
            }
        }
        self.tables.push((NAME, table.finish()?));
        Ok(())
    }
}

fn warnings<S: Source>(source: &S) -> Result<Vec<String>, S::Error> {
    let trace = source.tables();
    let mut marks = 0;
    source.for_each(|_: Mark| marks += 1)?;
    let lost = trace.run.lost;
    let lacking = [
        (lost.commands, "command", "lost in recording"),
        (lost.spans, "span", "lost in recording"),
        (lost.samples, "sample", "lost in recording"),
        (marks, "mark", "in no table, but in the chrome format"),
        (trace.layers.len() as u64, "layer", "in no table, but in `crosscut report --json`"),
    ];
    let lacking = lacking.into_iter().filter(|&(number, ..)| number > 0);
    let lacking = lacking.map(|(number, noun, why)| format!("{why}: {}", counted(number, noun)));
    Ok(lacking.chain(trace.run.warnings.iter().cloned()).collect())
}
