//! Reads the names that PyTorch gives Python's frames.
//!
//! | written | is |
//! |---|---|
//! | `model/bert.py(551): forward` | a function, with its file and a line |
//! | `<built-in method add of set object at 0x7f00>` | a function in C |
//! | `nn.Module: Linear_11` | a call of the twelfth `Linear` module that the trace met |

use crosscut_import::without_addresses;
use crosscut_trace::{Builder, Function, FunctionKind, Location, StackId};

const MODULE: &str = "[python]";

/// The frame of a `python_function` event. Its line is the one on which the function begins, which
/// is all that tells one class's `forward` from another's in the same file.
pub(crate) fn frame(builder: &mut Builder, written: &str) -> Location {
    let (mut function, line) = function_and_line(written);
    function.first_line = line;
    location(builder, function, line)
}

/// An operator's `Call stack`, as traces of 2021 have it. Its lines are those that were running.
pub(crate) fn call_stack(builder: &mut Builder, written: &str) -> Option<StackId> {
    let outermost_first = written.rsplit(';').filter(|frame| !frame.is_empty());
    outermost_first.fold(None, |caller, frame| {
        let (function, line) = function_and_line(frame);
        let location = location(builder, function, line);
        Some(builder.stack(caller, location))
    })
}

fn location(builder: &mut Builder, function: Function, line: Option<u32>) -> Location {
    let mut location = Location::new(builder.add(function));
    location.line = line;
    location
}

fn function_and_line(written: &str) -> (Function, Option<u32>) {
    let (name, file, line) = match split_source(written) {
        Some((file, line, name)) => (name, Some(file), Some(line)),
        None => (without_instance_number(written), None, None),
    };
    let mut function = Function::new(without_addresses(name), MODULE);
    function.kind = FunctionKind::Managed;
    // So that a trace from Windows compares with any other.
    function.file = file.map(|file| file.replace('\\', "/"));
    (function, line)
}

/// The parts of `file(line): name`.
fn split_source(written: &str) -> Option<(&str, u32, &str)> {
    let (place, name) = written.rsplit_once("): ")?;
    let (file, line) = place.rsplit_once('(')?;
    Some((file, line.parse().ok()?, name))
}

fn without_instance_number(written: &str) -> &str {
    match written.rsplit_once('_') {
        Some((class, number))
            if class.starts_with("nn.Module: ") && number.parse::<u64>().is_ok() =>
        {
            class
        }
        _ => written,
    }
}
