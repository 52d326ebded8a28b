//! Describes the things in a trace that viewers show as frames.

use crosscut_frames::{Category, Frame, FrameFlags, FrameInfo};
use crosscut_trace::{Class, FunctionKind, Id, Label, Layer, Location, Operation, Trace};

use crate::categories::{DEVICE, DRIVER, OTHER, PROGRAM, SPAN, SYSTEM, TRANSFER};

/// What a frame stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FrameKey {
    Code(Location),
    Span(Id<Label>),
    Operation(Id<Operation>),
    Layer(Id<Layer>),
    /// The whole stack of a sample that has none.
    Unknown,
}

/// A frame as every format shows it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShownFrame<'a> {
    /// A trace holds names and no addresses, so its frame is always a label.
    pub(crate) info: FrameInfo,
    pub(crate) module: Option<&'a str>,
    pub(crate) file: Option<&'a str>,
    pub(crate) first_line: Option<u32>,
    pub(crate) line: Option<u32>,
    pub(crate) inline_depth: u16,
}

impl ShownFrame<'_> {
    pub(crate) fn name(&self) -> &str {
        match &self.info.frame {
            Frame::Label(name) => name,
            _ => "",
        }
    }

    pub(crate) fn category(&self) -> &Category {
        &self.info.category_pair.category
    }
}

/// Whether any function belongs to a language such as Python or Java.
pub(crate) fn has_scripts(trace: &Trace) -> bool {
    trace.functions.rows().iter().any(|function| function.kind == FunctionKind::Managed)
}

impl FrameKey {
    pub(crate) fn name(self, trace: &Trace) -> &str {
        match self {
            Self::Code(location) => &trace.functions[location.function].name,
            Self::Span(id) => &trace.labels[id].name,
            Self::Operation(id) => trace.operations[id].name(),
            Self::Layer(id) => &trace.layers[id].name,
            Self::Unknown => "[no stack]",
        }
    }

    pub(crate) fn category(self, trace: &Trace) -> &'static Category {
        match self {
            Self::Code(location) => match trace.functions[location.function].kind {
                FunctionKind::Program | FunctionKind::Managed => &PROGRAM,
                FunctionKind::System | FunctionKind::SystemCall => &SYSTEM,
                FunctionKind::Driver => &DRIVER,
                FunctionKind::Kernel => &DEVICE,
                _ => &OTHER,
            },
            Self::Span(_) => &SPAN,
            Self::Operation(id) => match trace.operations[id].class {
                Class::Kernel => &DEVICE,
                Class::Transfer | Class::Communication => &TRANSFER,
                _ => &DRIVER,
            },
            Self::Layer(id) if trace.layers[id].is_reformat => &TRANSFER,
            Self::Layer(_) => &DEVICE,
            Self::Unknown => &OTHER,
        }
    }

    /// `has_scripts` is what [`has_scripts`] says of `trace`.
    pub(crate) fn show(self, trace: &Trace, has_scripts: bool) -> ShownFrame<'_> {
        let info = FrameInfo {
            frame: Frame::Label(self.name(trace).into()),
            category_pair: self.category(trace).clone().into(),
            flags: FrameFlags::empty(),
        };
        let mut frame = ShownFrame {
            info,
            module: None,
            file: None,
            first_line: None,
            line: None,
            inline_depth: 0,
        };
        match self {
            Self::Code(location) => {
                let function = &trace.functions[location.function];
                frame.info.flags.set(FrameFlags::IS_JS, function.kind == FunctionKind::Managed);
                frame.module = Some(&function.module);
                frame.file = function.file.as_deref();
                frame.first_line = function.first_line;
                frame.line = location.line;
                frame.inline_depth = location.inline_depth;
            }
            // A script's spans and kernels stay in the viewer's script-only call tree.
            Self::Span(_) | Self::Operation(_) => {
                frame.info.flags.set(FrameFlags::IS_RELEVANT_FOR_JS, has_scripts);
            }
            Self::Layer(_) | Self::Unknown => {}
        }
        frame
    }
}
