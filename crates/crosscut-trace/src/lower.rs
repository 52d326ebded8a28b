//! Removes annotations from a trace, so that it can be shared.

use crate::{Event, FunctionKind, ProfilingVerbosity, Series, Trace};

/// What stands for a kernel's symbol and module at the `none` verbosity.
const HIDDEN_KERNEL: &str = "[kernel]";

/// A trace was asked for more detail than it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "cannot raise the verbosity to {asked}: this trace holds only {held}; make it again with --verbosity {asked}"
)]
pub struct RaiseError {
    held: ProfilingVerbosity,
    asked: ProfilingVerbosity,
}

impl Trace {
    /// Removes everything that `level` does not allow. Counts and times stay as they are.
    pub fn lower_verbosity(&mut self, level: ProfilingVerbosity) -> Result<(), RaiseError> {
        let held = self.run.verbosity;
        if !held.allows(level) {
            return Err(RaiseError { held, asked: level });
        }
        if level != ProfilingVerbosity::Detailed && (held != level || !self.details.is_empty()) {
            self.remove_details();
        }
        if level == ProfilingVerbosity::None {
            self.remove_names();
        }
        self.run.verbosity = level;
        Ok(())
    }

    fn remove_details(&mut self) {
        self.details = Default::default();
        edit(&mut self.events.commands, |command| command.detail = None);
        edit(&mut self.events.calls, |call| call.detail = None);
        edit(&mut self.events.spans, |span| span.detail = None);
        edit(&mut self.events.marks, |mark| mark.detail = None);
        for layer in self.layers.rows_mut() {
            (layer.kind, layer.precision, layer.detail) = (None, None, None);
            // It is part of the layer's type, unless the name gives it away.
            layer.is_reformat &= layer.name.to_ascii_lowercase().contains("reformat");
        }
    }

    fn remove_names(&mut self) {
        // An argument can be a kernel's name, or a whole script.
        self.run.command.truncate(1);
        self.labels = Default::default();
        self.scopes = Default::default();
        self.events.spans = Default::default();
        self.events.marks = Default::default();
        edit(&mut self.events.samples, |sample| sample.scope = None);
        for site in self.sites.rows_mut() {
            (site.stack, site.scope) = (None, None);
        }
        for operation in self.operations.rows_mut() {
            operation.kernel = None;
        }
        for layer in self.layers.rows_mut() {
            (layer.name, layer.is_reformat) = ("[layer]".into(), false);
        }
        for function in self.functions.rows_mut() {
            if function.kind == FunctionKind::Kernel {
                (function.name, function.module, function.file) =
                    (HIDDEN_KERNEL.into(), HIDDEN_KERNEL.into(), None);
            }
        }
    }
}

fn edit<T: Event>(series: &mut Series<T>, change: impl Fn(&mut T)) {
    let changed = series.iter().map(|mut event| {
        change(&mut event);
        event
    });
    *series = changed.collect();
}
