//! Finds the line of the program's own that answers for a stack.

use crosscut_trace::{Location, StackId, Trace};

use crate::blame::Blames;

/// Tells the program's own code from that of the system, drivers and installed libraries, as findings do.
///
/// ```
/// use crosscut_analysis::OwnCode;
/// use crosscut_trace::{Function, FunctionKind, Location, Trace};
///
/// let mut trace = Trace::default();
/// let mut memcpy = Function::new("memcpy", "libc.so.6");
/// memcpy.kind = FunctionKind::System;
/// let [step, memcpy] = [Function::new("step", "solver"), memcpy].map(|it| trace.functions.push(it));
/// let stack = trace.stacks.intern([step, memcpy].map(Location::new));
///
/// assert_eq!(OwnCode::of(&trace).frame(stack), Some(&Location::new(step)));
/// ```
pub struct OwnCode<'a>(Blames<'a>);

impl<'a> OwnCode<'a> {
    /// Looks at every stack of `trace`. It needs none of its events.
    pub fn of(trace: &'a Trace) -> Self {
        Self(Blames::new(trace))
    }

    /// The innermost frame of `stack` that is the program's own, short of any call of a driver or MPI.
    pub fn frame(&self, stack: Option<StackId>) -> Option<&'a Location> {
        self.0.frame(stack)
    }
}
