//! Where in the program something happened.

use std::fmt;

use crosscut_trace::{Site, StackId};
use serde::Serialize;

use crate::{context::Context, names};

/// A place in the program, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The innermost function of the program's own.
    pub function: Option<String>,
    /// Its source file.
    pub file: Option<String>,
    /// The line.
    pub line: Option<u32>,
    /// The function that called it, with its line if that is known.
    pub caller: Option<String>,
    /// The innermost span.
    pub span: Option<String>,
}

impl Place {
    pub(crate) fn new(context: &Context, stack: Option<StackId>, scope: Option<StackId>) -> Self {
        let trace = context.trace;
        let frame = context.blames.frame(stack);
        let function = frame.map(|frame| &trace.functions[frame.function]);
        Self {
            function: function.map(|function| function.name.clone()),
            file: function.and_then(|function| function.file.clone()),
            line: frame.and_then(|frame| frame.line),
            caller: None,
            span: scope.map(|scope| trace.labels[*trace.scopes.frame(scope)].name.clone()),
        }
    }

    pub(crate) fn of(context: &Context, site: &Site) -> Self {
        Self::with_caller(context, site.stack, site.scope)
    }

    pub(crate) fn with_caller(
        context: &Context,
        stack: Option<StackId>,
        scope: Option<StackId>,
    ) -> Self {
        // Programs wrap the device API, so the innermost function is often the same everywhere.
        let caller = Self::new(context, context.blames.caller(stack), None).code();
        Self { caller, ..Self::new(context, stack, scope) }
    }

    /// Such as `step (solver.c:41)`.
    pub(crate) fn code(&self) -> Option<String> {
        let function = names::short(self.function.as_ref()?);
        Some(match &self.file {
            Some(file) => format!("{function} ({})", names::file_line(file, self.line)),
            None => function.into(),
        })
    }
}

/// Prints the end of a sentence, such as ` in step (solver.c:41)`, or nothing.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(code) = self.code() {
            write!(f, " in {code}")?;
        }
        if let Some(caller) = &self.caller {
            write!(f, " from {caller}")?;
        }
        self.span.as_ref().map_or(Ok(()), |span| write!(f, " under span \"{span}\""))
    }
}
