//! Decides whose work a stack is.
//!
//! A sample in `memcpy` or an enqueue from a C++ wrapper should be charged to the program's function
//! that asked for it. That is the innermost of its own on the stack, short of any driver or MPI call.
//! A stack's blame follows from its parent's and its own frame, so one pass over the tree, parents
//! first, settles all of them.

use crosscut_trace::{Class, FunctionKind, Location, Sample, StackId, Trace};

use crate::{
    ownership::{is_from_string, is_mpi, is_own},
    states::StateTotals,
};

/// What a stack says about who is running.
#[derive(Clone, Copy, Default)]
pub(crate) struct Blame {
    /// The innermost stack that ends in the program's own code, short of any driver or MPI call.
    pub(crate) own: Option<StackId>,
    pub(crate) in_driver: bool,
    pub(crate) in_mpi: bool,
    in_profiler: bool,
    /// Beneath a script's function, native code is some library's.
    in_managed: bool,
}

impl Blame {
    /// Whether it is the driver's or the profiler's work, and not the program's.
    pub(crate) fn is_overhead(self) -> bool {
        self.in_driver || self.in_profiler
    }
}

/// The [`Blame`] of every stack.
pub(crate) struct Blames<'a> {
    trace: &'a Trace,
    of_stack: Vec<Blame>,
}

impl<'a> Blames<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let functions = trace.functions.rows();
        let own: Vec<bool> = functions.iter().map(is_own).collect();
        let mpi: Vec<bool> = functions.iter().map(is_mpi).collect();
        let mut blames = Self { trace, of_stack: Vec::with_capacity(trace.stacks.len()) };
        for (stack, parent, location) in trace.stacks.iter() {
            let index = location.function.index();
            let mut blame = blames.of(parent);
            match functions[index].kind {
                FunctionKind::Driver | FunctionKind::Kernel => blame.in_driver = true,
                FunctionKind::Profiler => blame.in_profiler = true,
                _ if mpi[index] => blame.in_mpi = true,
                // A driver calls libraries such as LLVM, which look like the program's.
                _ if blame.in_driver || blame.in_mpi => {}
                FunctionKind::Program if blame.in_managed => {}
                _ if is_from_string(&functions[index]) && blames.is_in_a_file(parent) => {}
                kind if own[index] => {
                    blame.own = Some(stack);
                    blame.in_profiler = false;
                    blame.in_managed = kind == FunctionKind::Managed;
                }
                _ => {}
            }
            blames.of_stack.push(blame);
        }
        blames
    }

    pub(crate) fn of(&self, stack: Option<StackId>) -> Blame {
        stack.map(|stack| self.of_stack[stack.index()]).unwrap_or_default()
    }

    /// The frame that answers for a stack.
    pub(crate) fn frame(&self, stack: Option<StackId>) -> Option<&'a Location> {
        self.of(stack).own.map(|own| self.trace.stacks.frame(own))
    }

    /// Whether a stack has a script's function that comes from a file. Code that such a script makes
    /// from a string, through a library as a rule, has no line to change.
    fn is_in_a_file(&self, stack: Option<StackId>) -> bool {
        let function = self.frame(stack).map(|frame| &self.trace.functions[frame.function]);
        self.of(stack).in_managed && !function.is_some_and(is_from_string)
    }

    /// The stack that ends in the nearest function of the program's own to call that of `stack`.
    pub(crate) fn caller(&self, stack: Option<StackId>) -> Option<StackId> {
        self.of(self.trace.stacks.parent(self.of(stack).own?)).own
    }

    /// For each thread, whether the driver started it, as a CPU driver does to run kernels.
    ///
    /// Such a thread neither enqueues, waits nor builds, and more of its stacks are in the driver's
    /// code than beneath the program's.
    pub(crate) fn driver_threads(
        &self,
        samples: impl Iterator<Item = Sample>,
        states: &StateTotals,
    ) -> Vec<bool> {
        let trace = self.trace;
        let blocked = states.threads.iter().enumerate().flat_map(|(thread, totals)| {
            totals.blocked.iter().map(move |((stack, _), _)| (thread, stack))
        });
        let mut balance = vec![0i64; trace.threads.len()];
        for (thread, stack) in samples.map(|it| (it.thread.index(), it.stack)).chain(blocked) {
            match self.of(stack) {
                Blame { own: Some(_), .. } => balance[thread] -= 1,
                Blame { in_driver: true, .. } => balance[thread] += 1,
                _ => {}
            }
        }
        // A callback can release objects on any thread.
        for site in trace.sites.rows() {
            if site.queue.is_some() || trace.operations[site.operation].class != Class::Other {
                balance[site.thread.index()] = 0;
            }
        }
        balance.into_iter().map(|votes| votes > 0).collect()
    }
}
