//! One table of stacks, in which a command's goes on through its spans to its kernel.

use crosscut_trace::{
    FunctionKind, Id, Label, Layer, Location, Operation, Site, StackId, StackTable, Trace,
};
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Frame {
    Code(Location),
    Span(Id<Label>),
    Operation(Id<Operation>),
    Layer(Id<Layer>),
    /// The whole stack of a sample that has none.
    Unknown,
}

/// What a viewer colours a frame by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Category {
    Other,
    Program,
    System,
    Driver,
    Span,
    Device,
    Transfer,
}

/// A frame as every format shows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FrameText<'a> {
    pub(crate) name: &'a str,
    pub(crate) module: Option<&'a str>,
    pub(crate) file: Option<&'a str>,
    pub(crate) line: Option<u32>,
    pub(crate) inline_depth: u16,
    pub(crate) category: Category,
}

pub(crate) struct Stacks<'a> {
    trace: &'a Trace,
    /// It begins with the trace's stacks, which keep their handles.
    pub(crate) table: StackTable<Frame>,
    of_site: HashMap<Id<Site>, StackId>,
}

impl<'a> Stacks<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let mut table = StackTable::new();
        for (_, parent, &location) in trace.stacks.iter() {
            table.push(parent, Frame::Code(location));
        }
        Self { trace, table, of_site: HashMap::default() }
    }

    pub(crate) fn of_sample(&mut self, stack: Option<StackId>) -> StackId {
        stack.unwrap_or_else(|| self.table.push(None, Frame::Unknown))
    }

    pub(crate) fn of_site(&mut self, id: Id<Site>) -> StackId {
        *self.of_site.entry(id).or_insert_with(|| {
            let site = &self.trace.sites[id];
            let spans: Vec<_> = self.trace.scopes.frames(site.scope).copied().collect();
            let push = |stack, span| Some(self.table.push(stack, Frame::Span(span)));
            let stack = spans.into_iter().rev().fold(site.stack, push);
            self.table.push(stack, Frame::Operation(site.operation))
        })
    }

    pub(crate) fn of_layer(&mut self, layer: Id<Layer>) -> StackId {
        self.table.push(None, Frame::Layer(layer))
    }

    pub(crate) fn text(&self, frame: Frame) -> FrameText<'a> {
        text(self.trace, frame)
    }
}

pub(crate) fn text(trace: &Trace, frame: Frame) -> FrameText<'_> {
    let label = |name, category| FrameText {
        name,
        module: None,
        file: None,
        line: None,
        inline_depth: 0,
        category,
    };
    match frame {
        Frame::Code(location) => {
            let function = &trace.functions[location.function];
            let category = match function.kind {
                FunctionKind::Program | FunctionKind::Managed => Category::Program,
                FunctionKind::System => Category::System,
                FunctionKind::Driver => Category::Driver,
                FunctionKind::Kernel => Category::Device,
                _ => Category::Other,
            };
            FrameText {
                module: Some(&function.module),
                file: function.file.as_deref(),
                line: location.line,
                inline_depth: location.inline_depth,
                ..label(&function.name, category)
            }
        }
        Frame::Span(id) => label(&trace.labels[id].name, Category::Span),
        Frame::Operation(id) => {
            let category = match trace.operations[id].class {
                crosscut_trace::Class::Kernel => Category::Device,
                crosscut_trace::Class::Transfer => Category::Transfer,
                _ => Category::Driver,
            };
            label(trace.operations[id].name(), category)
        }
        Frame::Layer(id) => {
            let layer = &trace.layers[id];
            label(
                &layer.name,
                if layer.is_reformat { Category::Transfer } else { Category::Device },
            )
        }
        Frame::Unknown => label("[no stack]", Category::Other),
    }
}
