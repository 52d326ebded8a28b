//! Gives Python's functions their rows, and folds the interpreter's frames into them.

use crosscut_libraries::is_python;
use crosscut_trace::{Builder, Function, FunctionKind, Id, StackId, Trace};
use foldhash::HashMap;

use crate::symbolizer::{function_at, outwards};

/// The module of Python's functions, as in an import.
const MODULE: &str = "[python]";
/// The one frame of the interpreter's that says why a thread waits.
const LOCK_WAIT: &str = "take_gil";

#[derive(Default)]
pub(crate) struct PythonFunctions {
    /// The first function that had each name and file, with the line on which it begins.
    first_seen: HashMap<(String, String), (Id<Function>, u32)>,
}

impl PythonFunctions {
    /// A function is known by its first line only where that is needed, as for two called `forward`
    /// in one file. Otherwise `diff` would take any edit above it for a new function.
    pub(crate) fn add(
        &mut self,
        name: String,
        file: String,
        first_line: u32,
        builder: &mut Builder,
    ) -> Id<Function> {
        let mut function = Function::new(name.as_str(), MODULE);
        function.file = Some(file.clone());
        function.kind = FunctionKind::Managed;
        let add_first = || (builder.add(function.clone()), first_line);
        let (first, its_line) = *self.first_seen.entry((name, file)).or_insert_with(add_first);
        if its_line == first_line {
            return first;
        }
        builder[first].first_line = Some(its_line);
        function.first_line = Some(first_line);
        builder.add(function)
    }
}

/// Stands between Python's frames and what was sampled just before Python reached them.
pub(crate) fn just_before() -> Function {
    let mut function = Function::new("[just before]", MODULE);
    function.kind = FunctionKind::System;
    function
}

/// Whether `function`, called from `parent`, is the interpreter at work for a Python function.
pub(crate) fn is_folded(trace: &Trace, function: &Function, parent: Option<StackId>) -> bool {
    is_python(&function.module)
        && !function.name.starts_with(LOCK_WAIT)
        && outwards(trace, parent).any(|stack| function_at(trace, stack).module == MODULE)
}

/// A sample's stack without what the interpreter called in the system's libraries, such as `malloc`.
/// A blocked thread's stack keeps those frames, since they say what it waits for.
pub(crate) fn without_system_calls(trace: &Trace, stack: StackId) -> StackId {
    let is_system = |stack: &StackId| {
        let function = function_at(trace, *stack);
        function.kind == FunctionKind::System && function.module != MODULE
    };
    let caller = outwards(trace, Some(stack)).find(|stack| !is_system(stack));
    caller.filter(|&caller| function_at(trace, caller).module == MODULE).unwrap_or(stack)
}
