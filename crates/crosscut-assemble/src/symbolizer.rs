//! Turns addresses into stacks of named functions.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use crosscut_journal::Code;
use crosscut_symbols::{Frame, PerfMap, Symbols};
use crosscut_trace::{Function, FunctionKind, Id, Location, StackId, StackTable};
use foldhash::HashMap;

use crate::{census::Census, libraries, tables::Interned};

const GENERATED: &str = "[generated code]";

/// Where a language runtime in this process names the code that it generates.
pub fn perf_map_path(pid: u32) -> PathBuf {
    format!("/tmp/perf-{pid}.map").into()
}

pub(crate) type CodeId = Id<Code>;

#[derive(Default)]
pub(crate) struct Namer {
    pub(crate) functions: Interned<Function>,
    pub(crate) stacks: StackTable<Location>,
    /// The files whose symbols could not be read.
    pub(crate) unreadable: BTreeSet<String>,
    /// Those of which only the names could be.
    pub(crate) without_lines: BTreeSet<String>,
    /// Symbols that were copied during the recording, by path and build ID.
    copies: HashMap<(PathBuf, Vec<u8>), Symbols>,
    codes: Interned<Code>,
    modules: HashMap<CodeId, Module>,
    named: HashMap<(CodeId, u64), Vec<Location>>,
}

struct Module {
    name: String,
    kind: FunctionKind,
    names: Names,
}

enum Names {
    File(Option<Box<Symbols>>),
    Generated(PerfMap),
}

impl Namer {
    pub(crate) fn add_copies(&mut self, copies: Vec<(PathBuf, Symbols)>) {
        for (path, symbols) in copies {
            let build_id = symbols.build_id().unwrap_or_default().to_vec();
            self.copies.entry((path, build_id)).or_insert(symbols);
        }
    }

    pub(crate) fn id(&mut self, code: Code) -> CodeId {
        self.codes.id(code)
    }

    /// The root of the stacks that do not reach their thread's start.
    pub(crate) fn truncated(&mut self) -> StackId {
        let mut function = Function::new("[truncated]", "");
        function.kind = FunctionKind::Truncated;
        self.stacks.push(None, Location::new(self.functions.id(function)))
    }

    /// `parent` with the function at `address`, and those inlined there.
    pub(crate) fn push(
        &mut self,
        mut parent: Option<StackId>,
        code: CodeId,
        address: u64,
        census: &Census,
    ) -> StackId {
        if !self.named.contains_key(&(code, address)) {
            let locations = self.locate(code, address, census);
            self.named.insert((code, address), locations);
        }
        let locations = &self.named[&(code, address)];
        // Between two of a language's functions, its interpreter's frames say nothing.
        while self.functions[locations[0].function].kind == FunctionKind::Managed
            && let Some(top) =
                parent.filter(|&top| libraries::is_interpreter(&self.function_at(top).module))
        {
            parent = self.stacks.parent(top);
        }
        let first = self.stacks.push(parent, locations[0]);
        locations[1..]
            .iter()
            .fold(first, |stack, &location| self.stacks.push(Some(stack), location))
    }

    /// `stack` up to the caller of the device API, without the loader's frames and Crosscut's.
    pub(crate) fn caller_of_api(&self, stack: Option<StackId>) -> Option<StackId> {
        let outwards = std::iter::successors(stack, |&stack| self.stacks.parent(stack));
        // Without full debug information, an inlined function's name does not say whose it is.
        let real = outwards.filter(|&stack| self.stacks.frame(stack).inline_depth == 0);
        let kinds = real.map(|stack| (stack, self.function_at(stack).kind));
        let ours = kinds
            .take_while(|(_, kind)| {
                matches!(kind, FunctionKind::Profiler | FunctionKind::Driver | FunctionKind::System)
            })
            .filter(|(_, kind)| *kind != FunctionKind::System);
        ours.last().map_or(stack, |(outermost, _)| self.stacks.parent(outermost))
    }

    fn function_at(&self, stack: StackId) -> &Function {
        &self.functions[self.stacks.frame(stack).function]
    }

    /// Never empty.
    fn locate(&mut self, code: CodeId, address: u64, census: &Census) -> Vec<Location> {
        if !self.modules.contains_key(&code) {
            let module = self.open(code, census);
            self.modules.insert(code, module);
        }
        let module = &self.modules[&code];
        let named = module.functions(address).into_iter().zip(0..);
        let locations = named.map(|((function, line), inline_depth)| {
            let mut location = Location::new(self.functions.id(function));
            (location.line, location.inline_depth) = (line, inline_depth);
            location
        });
        locations.collect()
    }

    fn open(&mut self, code: CodeId, census: &Census) -> Module {
        let (path, build_id) = match &self.codes[code] {
            Code::File { path, build_id } => {
                (Path::new(OsStr::from_bytes(path)), build_id.as_slice())
            }
            Code::Anonymous { pid } => return Module::generated(&census.lineage(*pid)),
            _ => return Module::generated(&[]),
        };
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
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // PoCL keeps a kernel in NAME/SIZES/NAME.so, and exports only that kernel's entry points.
        let is_kernel = match &symbols {
            Some(symbols) => {
                symbols.defined_names().take(16).any(|name| name.starts_with("_pocl_kernel_"))
            }
            None => path.ancestors().nth(2).and_then(Path::file_name) == path.file_stem(),
        };
        if symbols.is_none() && !is_kernel && path.is_absolute() {
            self.unreadable.insert(name.clone());
        }
        if symbols.as_ref().is_some_and(|symbols| !symbols.is_whole()) {
            self.without_lines.insert(name.clone());
        }
        let kind = if is_kernel { FunctionKind::Kernel } else { libraries::kind_of_file(&name) };
        Module { name, kind, names: Names::File(symbols.map(Box::new)) }
    }
}

impl Module {
    /// A forked child's map lacks what was generated before the fork.
    fn generated(lineage: &[u32]) -> Self {
        let mut map = PerfMap::default();
        let paths =
            lineage.iter().rev().map(|&pid| perf_map_path(pid)).filter(|path| path.is_file());
        paths.filter_map(|path| fs::read(path).ok()).for_each(|text| map.add(&text));
        Self { name: GENERATED.into(), kind: FunctionKind::Managed, names: Names::Generated(map) }
    }

    /// The function at `address` and those inlined there, each with its line.
    fn functions(&self, address: u64) -> Vec<(Function, Option<u32>)> {
        let function = |name: String, file: Option<String>| {
            let mut function = Function::new(name, self.name.as_str());
            function.file = file;
            function.kind = match self.kind {
                FunctionKind::Program => libraries::kind_in_program(&function.name),
                kind => kind,
            };
            function
        };
        let located = |frame: Frame| (function(frame.name, frame.file), frame.line);
        let symbols = match &self.names {
            Names::File(symbols) => symbols.as_deref(),
            Names::Generated(map) => {
                return vec![
                    map.frame(address)
                        .map_or_else(|| (Function::new(GENERATED, GENERATED), None), located),
                ];
            }
        };
        let found: Vec<_> = match (symbols, self.kind) {
            (Some(symbols), FunctionKind::Program | FunctionKind::Kernel) => {
                symbols.frames(address).into_iter().map(located).collect()
            }
            // Indexing the C library's debug information alone would take longer than all else here.
            (Some(symbols), _) => symbols
                .function_name(address)
                .map(|name| (function(name, None), None))
                .into_iter()
                .collect(),
            (None, _) => Vec::new(),
        };
        if !found.is_empty() {
            return found;
        }
        let start = symbols.and_then(|symbols| symbols.function_start(address)).unwrap_or(address);
        vec![(function(format!("{}+{start:#x}", self.name), None), None)]
    }
}
