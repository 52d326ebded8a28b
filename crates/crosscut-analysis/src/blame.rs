//! Decides whose work a stack is.

use crosscut_trace::{Function, FunctionKind, Location, StackId, Trace};

/// How the functions of the usual OpenCL bindings begin. Their caller is the one to change.
const BINDINGS: [&str; 6] = ["cl::", "cl3::", "opencl3::", "ocl::", "ocl_core::", "pyopencl::"];

/// Whether a function is one that the program's author would call theirs.
pub(crate) fn is_own(function: &Function) -> bool {
    // A demangled C++ template begins with its return type.
    let path = function.name.split(['<', '(']).next().and_then(|head| head.rsplit(' ').next());
    matches!(function.kind, FunctionKind::Program | FunctionKind::Managed)
        && function.name != "_start"
        && !BINDINGS.iter().any(|binding| path.is_some_and(|path| path.starts_with(binding)))
}

fn is_mpi(function: &Function) -> bool {
    ["MPI_", "PMPI_"].iter().any(|prefix| function.name.starts_with(prefix))
        || ["libmpi", "libopen-pal", "libopen-rte", "libpmix"]
            .iter()
            .any(|prefix| function.module.starts_with(prefix))
}

/// What a stack says about who is running.
#[derive(Clone, Copy, Default)]
pub(crate) struct Blame {
    /// The innermost stack that ends in the program's own code, short of any driver or MPI call.
    pub(crate) own: Option<StackId>,
    pub(crate) in_driver: bool,
    pub(crate) in_mpi: bool,
    in_profiler: bool,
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
        let traits: Vec<_> =
            trace.functions.rows().iter().map(|f| (f.kind, is_own(f), is_mpi(f))).collect();
        let mut blames = Self { trace, of_stack: Vec::with_capacity(trace.stacks.len()) };
        for (stack, parent, location) in trace.stacks.iter() {
            let mut blame = blames.of(parent);
            match traits[location.function.index()] {
                (FunctionKind::Driver | FunctionKind::Kernel, ..) => blame.in_driver = true,
                (FunctionKind::Profiler, ..) => blame.in_profiler = true,
                (.., true) => blame.in_mpi = true,
                // A driver calls libraries such as LLVM, which look like the program's.
                (_, true, _) if !blame.in_driver && !blame.in_mpi => {
                    (blame.own, blame.in_profiler) = (Some(stack), false);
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

    /// For each thread, whether the driver started it, as a CPU driver does to run kernels.
    pub(crate) fn driver_threads(&self) -> Vec<bool> {
        let mut balance = vec![0i64; self.trace.threads.len()];
        for sample in self.trace.events.samples.iter() {
            match self.of(sample.stack) {
                Blame { own: Some(_), .. } => balance[sample.thread.index()] -= 1,
                Blame { in_driver: true, .. } => balance[sample.thread.index()] += 1,
                _ => {}
            }
        }
        for site in self.trace.sites.rows() {
            balance[site.thread.index()] = 0;
        }
        balance.into_iter().map(|votes| votes > 0).collect()
    }
}
