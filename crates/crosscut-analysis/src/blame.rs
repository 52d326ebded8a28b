//! Decides whose work a stack is.

use crosscut_trace::{Function, FunctionKind, Location, StackId, Trace};

/// How the functions of standard libraries and OpenCL bindings begin, which are compiled into the
/// program. Their caller is the one to change.
const FOREIGN_NAMES: [&str; 11] = [
    "std::",
    "core::",
    "alloc::",
    "__gnu_cxx::",
    "cl::",
    "cl3::",
    "opencl3::",
    "ocl::",
    "ocl_core::",
    "pyopencl::",
    "org.jocl.",
];

/// The same for the modules of interpreters and their bridges to C.
const FOREIGN_MODULES: [&str; 8] =
    ["python3", "libpython", "_ctypes.", "_cffi_", "_cl.", "libffi", "libjvm.", "libJOCL"];

/// Whether a function is one that the program's author would call theirs.
fn is_own(function: &Function) -> bool {
    // A demangled C++ template or a Java method begins with its return type, and Rust's may with `<`.
    let head = function.name.split(['<', '(']).next().unwrap_or_default();
    let path = function.name.strip_prefix('<').or(head.rsplit(' ').next()).unwrap_or_default();
    let foreign_module = || {
        function.module == "python"
            || FOREIGN_MODULES.iter().any(|m| function.module.starts_with(m))
    };
    !FOREIGN_NAMES.iter().any(|prefix| path.starts_with(prefix))
        && match function.kind {
            FunctionKind::Program => function.name != "_start" && !foreign_module(),
            FunctionKind::Managed => {
                !function.file.as_ref().is_some_and(|f| f.contains("pyopencl"))
            }
            _ => false,
        }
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
                _ if blame.in_driver || blame.in_mpi => {}
                (FunctionKind::Program, ..) if blame.in_managed => {}
                (kind, true, _) => {
                    (blame.own, blame.in_profiler) = (Some(stack), false);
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

    /// The stack that ends in the nearest function of the program's own to call that of `stack`.
    pub(crate) fn caller(&self, stack: Option<StackId>) -> Option<StackId> {
        self.of(self.trace.stacks.parent(self.of(stack).own?)).own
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
