//! Turns addresses into stacks of named functions.
//!
//! A module's symbols are opened when its first address is met, and each address is looked up once.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::File,
    iter,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crosscut_journal::Code;
use crosscut_libraries::is_interpreter;
use crosscut_symbols::Symbols;
use crosscut_trace::{Builder, Function, FunctionKind, Id, Location, StackId, Trace};
use foldhash::HashMap;
use itertools::Itertools;

use crate::{
    interner::Interner,
    module::Module,
    notices,
    process_table::ProcessTable,
    python::{self, PythonFunctions},
};

pub(crate) type CodeId = Id<Code>;

/// No more downloads of symbols are begun once they have taken this long.
const DOWNLOAD_TIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Symbolizer {
    /// Symbols that were copied during the recording, by path and build ID.
    copies: HashMap<(PathBuf, Vec<u8>), Symbols>,
    codes: Interner<Code>,
    modules: HashMap<CodeId, Module>,
    /// The frames at each address, outermost first. No list is empty.
    frames: HashMap<(CodeId, u64), Vec<Location>>,
    /// The files whose symbols could not be read.
    without_names: BTreeSet<String>,
    /// The files of which only the names could be read.
    without_lines: BTreeSet<String>,
    python: PythonFunctions,
    pub(crate) keeps_interpreter_frames: bool,
    /// By process.
    jitdumps: HashMap<u32, PathBuf>,
    download_time: Duration,
}

impl Symbolizer {
    pub(crate) fn add_copies(&mut self, copies: Vec<(PathBuf, Symbols)>) {
        for (path, symbols) in copies {
            let build_id = symbols.build_id().unwrap_or_default().to_vec();
            self.copies
                .entry((undeleted(path.as_os_str().as_bytes()).into(), build_id))
                .or_insert(symbols);
        }
    }

    /// Forgets what was looked up in the process's generated code so far, as that had no such names.
    pub(crate) fn add_jitdump(&mut self, pid: u32, path: PathBuf) {
        self.jitdumps.insert(pid, path);
        let generated = self.code_id(Code::Anonymous { pid });
        self.modules.remove(&generated);
        self.frames.retain(|&(code, _), _| code != generated);
    }

    pub(crate) fn code_id(&mut self, mut code: Code) -> CodeId {
        if let Code::File { path, .. } = &mut code {
            path.truncate(undeleted(path).as_os_str().len());
        }
        self.codes.intern(code)
    }

    /// `parent` with the function at `address`, and those inlined there.
    pub(crate) fn push(
        &mut self,
        mut parent: Option<StackId>,
        code: CodeId,
        address: u64,
        processes: &ProcessTable,
        builder: &mut Builder,
    ) -> StackId {
        if !self.frames.contains_key(&(code, address)) {
            let frames = self.look_up(code, address, processes, builder);
            self.frames.insert((code, address), frames);
        }
        let frames = &self.frames[&(code, address)];
        let trace = builder.trace();
        let function = &builder[frames[0].function];
        if !self.keeps_interpreter_frames
            && python::is_folded(trace, function, parent)
            && let Some(parent) = parent
        {
            return parent;
        }
        // Between two of a language's functions, its interpreter's frames say nothing.
        if !self.keeps_interpreter_frames && function.kind == FunctionKind::Managed {
            parent = outwards(trace, parent)
                .find(|&stack| !is_interpreter(&function_at(trace, stack).module));
        }
        let mut stack = builder.stack(parent, frames[0]);
        for &inlined in &frames[1..] {
            stack = builder.stack(Some(stack), inlined);
        }
        stack
    }

    /// A sample's stack, as the trace is to have it.
    pub(crate) fn of_sample(&self, trace: &Trace, stack: StackId) -> StackId {
        if self.keeps_interpreter_frames {
            stack
        } else {
            python::without_system_calls(trace, stack)
        }
    }

    /// Says which files gave too little.
    pub(crate) fn finish(self, builder: &mut Builder) {
        if !self.without_names.is_empty() {
            builder.notice(notices::files_without_names(&self.without_names.iter().join(", ")));
        }
        if !self.without_lines.is_empty() {
            builder.notice(notices::files_without_lines(&self.without_lines.iter().join(", ")));
        }
    }

    fn look_up(
        &mut self,
        code: CodeId,
        address: u64,
        processes: &ProcessTable,
        builder: &mut Builder,
    ) -> Vec<Location> {
        let only = |function: Id<Function>| vec![Location::new(function)];
        let module = match self.codes[code].clone() {
            Code::Python { name, file, first_line } => {
                let mut location = Location::new(self.python.add(name, file, first_line, builder));
                location.line = u32::try_from(address).ok().filter(|&line| line > 0);
                return vec![location];
            }
            Code::JustBefore => return only(builder.add(python::just_before())),
            Code::Thread(name) => return only(builder.add(thread_stand_in(&name))),
            _ if self.modules.contains_key(&code) => None,
            Code::File { path, build_id } => {
                Some(self.open_file(Path::new(OsStr::from_bytes(&path)), &build_id))
            }
            Code::Anonymous { pid } => {
                Some(Module::generated(&processes.lineage(pid), &self.jitdumps))
            }
            _ => Some(Module::generated(&[], &self.jitdumps)),
        };
        self.modules.extend(module.map(|module| (code, module)));
        self.download_if_unnamed(code, address, builder);
        let places = self.modules[&code].places(address).into_iter().zip(0..);
        let frames = places.map(|((function, line), inline_depth)| {
            let mut location = Location::new(builder.add(function));
            location.line = line;
            location.inline_depth = inline_depth;
            location
        });
        frames.collect()
    }

    fn download_if_unnamed(&mut self, code: CodeId, address: u64, builder: &mut Builder) {
        let start = Instant::now();
        if let Some(module) =
            self.modules.get_mut(&code).filter(|_| self.download_time < DOWNLOAD_TIME)
            && let Err(error) = module.download_if_unnamed(address)
        {
            builder.notice(notices::no_debuginfod_client(&error));
        }
        self.download_time += start.elapsed();
    }

    fn open_file(&mut self, path: &Path, build_id: &[u8]) -> Module {
        let from_path = || {
            let file = path.is_file().then(|| File::open(path))?.ok()?;
            let symbols = Symbols::open(&file, path).ok()?;
            (symbols.build_id().unwrap_or_default() == build_id).then_some(symbols)
        };
        let symbols = match self.copies.remove(&(path.into(), build_id.into())) {
            // Without a build ID, there is no telling whether the path still leads to the same code.
            Some(copy) if copy.is_whole() || build_id.is_empty() => Some(copy),
            copy => from_path().or(copy),
        };
        let is_whole = symbols.as_ref().map(Symbols::is_whole);
        let module = Module::file(path, symbols);
        if is_whole.is_none() && module.kind != FunctionKind::Kernel && path.is_absolute() {
            self.without_names.insert(module.name.clone());
        } else if is_whole == Some(false) {
            self.without_lines.insert(module.name.clone());
        }
        module
    }
}

/// A path without what the kernel appends once its file is deleted.
fn undeleted(path: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)))
}

/// What a truncated stack has in place of its outer callers.
fn thread_stand_in(name: &str) -> Function {
    let mut function = Function::new(format!("[thread {name}]"), "");
    function.kind = FunctionKind::Truncated;
    function
}

/// The root of the stacks that do not reach their thread's start.
pub(crate) fn truncated_root(builder: &mut Builder) -> StackId {
    let mut function = Function::new("[truncated]", "");
    function.kind = FunctionKind::Truncated;
    let function = builder.add(function);
    builder.stack(None, Location::new(function))
}

/// `stack` with a frame for the system call of this name.
pub(crate) fn in_system_call(stack: Option<StackId>, name: &str, builder: &mut Builder) -> StackId {
    let mut function = Function::new(format!("sys_{name}"), "[kernel]");
    function.kind = FunctionKind::SystemCall;
    let function = builder.add(function);
    builder.stack(stack, Location::new(function))
}

/// `stack` up to the caller of the device API, without the loader's frames and Crosscut's.
pub(crate) fn caller_of_api(trace: &Trace, stack: Option<StackId>) -> Option<StackId> {
    let is_inlined = |&frame: &StackId| trace.stacks.frame(frame).inline_depth > 0;
    let mut caller = stack;
    let mut unseen = stack;
    // Whatever is inlined into one of those functions goes with it, whoever wrote it.
    for real in outwards(trace, stack).filter(|frame| !is_inlined(frame)) {
        match function_at(trace, real).kind {
            FunctionKind::Profiler | FunctionKind::Driver => caller = trace.stacks.parent(real),
            FunctionKind::System => {}
            _ => break,
        }
        unseen = trace.stacks.parent(real);
    }
    // The outermost of those functions may itself have been inlined into the caller.
    for inlined in outwards(trace, unseen).take_while(is_inlined) {
        match function_at(trace, inlined).kind {
            FunctionKind::Profiler | FunctionKind::Driver => caller = trace.stacks.parent(inlined),
            FunctionKind::System => {}
            _ => break,
        }
    }
    caller
}

/// `stack`, then its parent, and so on.
pub(crate) fn outwards(trace: &Trace, stack: Option<StackId>) -> impl Iterator<Item = StackId> {
    iter::successors(stack, |&stack| trace.stacks.parent(stack))
}

pub(crate) fn function_at(trace: &Trace, stack: StackId) -> &Function {
    &trace.functions[trace.stacks.frame(stack).function]
}
