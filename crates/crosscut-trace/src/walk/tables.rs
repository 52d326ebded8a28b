//! The walks of the tables' rows. None of them ever removes its row, which has a handle.

use super::{Visitor, Walk, optional, optional_scope, optional_stack};
use crate::{
    Counter, Detail, Device, Function, FunctionKind, Id, Label, Layer, Location, Operation,
    Process,
    ProfilingVerbosity::{Detailed, LayerNamesOnly},
    Queue, Site, Thread,
};

/// What stands for a kernel's symbol and module at the `none` verbosity.
const HIDDEN_KERNEL: &str = "[kernel]";
const HIDDEN_LAYER: &str = "[layer]";

impl Walk for Process {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { pid: _, name: _, host: _, rank: _, start_ns, end_ns } = self;
        if let Some(end_ns) = end_ns {
            visitor.in_order(*start_ns, *end_ns);
            visitor.time(end_ns);
        }
        visitor.time(start_ns);
        Some(())
    }
}

impl Walk for Thread {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { process, tid: _, name: _, works_for_tid: _ } = self;
        *process = visitor.handle(*process)?;
        Some(())
    }
}

impl Walk for Device {
    fn walk(&mut self, _: &mut impl Visitor) -> Option<()> {
        let Self { name: _, clock_error_ns: _, is_host: _ } = self;
        Some(())
    }
}

impl Walk for Queue {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { process, device, out_of_order: _ } = self;
        *process = visitor.handle(*process)?;
        *device = visitor.handle(*device)?;
        Some(())
    }
}

impl Walk for Function {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { name, module, file, kind, first_line: _, is_installed: _ } = self;
        if *kind == FunctionKind::Kernel && !visitor.keeps(LayerNamesOnly) {
            *name = HIDDEN_KERNEL.into();
            *module = HIDDEN_KERNEL.into();
            *file = None;
        }
        Some(())
    }
}

impl Walk for Location {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { function, line: _, inline_depth: _ } = self;
        *function = visitor.handle(*function)?;
        Some(())
    }
}

impl Walk for Label {
    fn walk(&mut self, _: &mut impl Visitor) -> Option<()> {
        let Self { name: _, domain: _, category: _ } = self;
        Some(())
    }
}

/// The frame of a scope.
impl Walk for Id<Label> {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        *self = visitor.handle(*self)?;
        Some(())
    }
}

impl Walk for Operation {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { kind: _, class: _, kernel } = self;
        if !visitor.keeps(LayerNamesOnly) {
            *kernel = None;
        }
        Some(())
    }
}

impl Walk for Site {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self { thread, operation, queue, stack, scope } = self;
        *thread = visitor.handle(*thread)?;
        *operation = visitor.handle(*operation)?;
        optional(visitor, queue);
        optional_stack(visitor, stack);
        optional_scope(visitor, scope);
        if !visitor.keeps(LayerNamesOnly) {
            *stack = None;
        }
        Some(())
    }
}

impl Walk for Detail {
    fn walk(&mut self, _: &mut impl Visitor) -> Option<()> {
        let Self { bytes: _, fields: _ } = self;
        Some(())
    }
}

impl Walk for Counter {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self {
            process,
            name: _,
            source: _,
            total: _,
            unavailable: _,
            estimated: _,
            in_spans: _,
        } = self;
        *process = visitor.handle(*process)?;
        Some(())
    }
}

impl Walk for Layer {
    fn walk(&mut self, visitor: &mut impl Visitor) -> Option<()> {
        let Self {
            name,
            kind,
            precision,
            is_reformat,
            detail,
            iterations: _,
            total_ns: _,
            median_ns: _,
        } = self;
        optional(visitor, detail);
        if !visitor.keeps(LayerNamesOnly) {
            *name = HIDDEN_LAYER.into();
        }
        if !visitor.keeps(Detailed) {
            *kind = None;
            *precision = None;
            // It is part of the layer's type, unless the name gives it away.
            *is_reformat &= name.to_ascii_lowercase().contains("reformat");
        }
        Some(())
    }
}
