//! The two lists of a report that grow with a program's names.

use crosscut_trace::Source;

use crate::{CommandRow, SpanRow, Window, commands, passes, spans};

/// A report's commands and spans, which take a fraction of its time to work out.
///
/// With these a caller can go through a million names in portions, each from another
/// [condensed](crosscut_trace::Reader::condensed) reader of one trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NamedRows {
    /// As [`Report::commands`](crate::Report::commands), but none has a gain.
    pub commands: Vec<CommandRow>,
    /// As [`Report::spans`](crate::Report::spans).
    pub spans: Vec<SpanRow>,
}

impl NamedRows {
    /// Those of a trace that was narrowed to `window`.
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn read<S: Source>(source: &S, window: &Window) -> Result<Self, S::Error> {
        let (context, folds) = passes::run(source, window)?;
        let commands = commands::commands(&context, folds.command_durations, folds.like_launches);
        Ok(Self { commands, spans: spans::spans(source, &context)? })
    }
}
