//! Which rows of a trace count as one in a report.

use crosscut_trace::{Class, Function, Id, Label, Operation, Site, Trace};

use crate::tally::first_alike;

/// For each function, label and operation, the first row that means the same.
pub(crate) struct Canonical {
    functions: Vec<usize>,
    labels: Vec<usize>,
    operations: Vec<usize>,
}

impl Canonical {
    pub(crate) fn new(trace: &Trace) -> Self {
        Self {
            functions: first_alike(trace.functions.rows(), |it| {
                (&it.name, &it.module, &it.file, it.first_line)
            }),
            labels: first_alike(trace.labels.rows(), |it| (&it.name, &it.domain)),
            operations: first_alike(trace.operations.rows(), |it| {
                // At the `none` verbosity, only its class sets a communication kernel apart.
                (&it.kind, &it.kernel, it.class == Class::Communication)
            }),
        }
    }

    /// The one that stands for all functions of this name, module and place in the source.
    pub(crate) fn function(&self, id: Id<Function>) -> Id<Function> {
        Id::at(self.functions[id.index()])
    }

    /// The one that stands for all labels of this name and domain.
    pub(crate) fn label(&self, id: Id<Label>) -> Id<Label> {
        Id::at(self.labels[id.index()])
    }

    /// The one that stands for all operations of this site's type and kernel.
    #[inline]
    pub(crate) fn operation(&self, site: &Site) -> Id<Operation> {
        Id::at(self.operations[site.operation.index()])
    }
}
