//! The names in one executable, one library or one process's generated code.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use crosscut_symbols::{Frame, PerfMap, Symbols};
use crosscut_trace::{Function, FunctionKind};
use foldhash::HashMap;

use crate::libraries;

pub(crate) const GENERATED: &str = "[generated code]";

/// Where a language runtime in this process names the code that it generates.
pub fn perf_map_path(pid: u32) -> PathBuf {
    format!("/tmp/perf-{pid}.map").into()
}

pub(crate) struct Module {
    pub(crate) name: String,
    pub(crate) kind: FunctionKind,
    is_installed: bool,
    names: Names,
    has_asked_servers: bool,
}

enum Names {
    /// `None` if the file can no longer be read.
    File(Option<Box<Symbols>>),
    Generated(PerfMap),
}

/// A function, with the line in it.
pub(crate) type Place = (Function, Option<u32>);

impl Module {
    pub(crate) fn file(path: &Path, symbols: Option<Symbols>) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let kind = if is_pocl_kernel(path, symbols.as_ref()) {
            FunctionKind::Kernel
        } else {
            libraries::kind_of_file(&name)
        };
        let is_installed = kind == FunctionKind::Program && libraries::is_installed(path);
        Self {
            name,
            kind,
            is_installed,
            names: Names::File(symbols.map(Box::new)),
            has_asked_servers: false,
        }
    }

    /// A forked child's map lacks what was generated before the fork, so its ancestors' are read too.
    pub(crate) fn generated(lineage: &[u32], jitdumps: &HashMap<u32, PathBuf>) -> Self {
        let mut map = PerfMap::default();
        for &pid in lineage.iter().rev() {
            if let Some(Ok(file)) = jitdumps.get(&pid).filter(|it| it.is_file()).map(File::open) {
                map.add_jitdump(file);
            }
            let path = perf_map_path(pid);
            if let Some(Ok(text)) = path.is_file().then(|| fs::read(path)) {
                map.add(&text);
            }
        }
        Self {
            name: GENERATED.into(),
            kind: FunctionKind::Managed,
            is_installed: false,
            names: Names::Generated(map),
            has_asked_servers: false,
        }
    }

    /// Asks debuginfod's servers for the module's symbols, the first time that `address` has no name.
    /// A driver's are large, and would not help.
    pub(crate) fn download_if_unnamed(&mut self, address: u64) -> io::Result<()> {
        if let Names::File(Some(symbols)) = &mut self.names
            && !self.has_asked_servers
            && matches!(self.kind, FunctionKind::Program | FunctionKind::System)
            && symbols.function_name(address).is_none()
        {
            self.has_asked_servers = true;
            symbols.download_debug_file()?;
        }
        Ok(())
    }

    /// The function at `address` and those inlined there, outermost first. It is never empty.
    pub(crate) fn places(&self, address: u64) -> Vec<Place> {
        let symbols = match &self.names {
            Names::File(symbols) => symbols.as_deref(),
            Names::Generated(map) => {
                let unnamed = || (Function::new(GENERATED, GENERATED), None);
                return vec![map.frame(address).map_or_else(unnamed, |frame| self.place(frame))];
            }
        };
        let mut places = Vec::new();
        match (symbols, self.kind) {
            (Some(symbols), FunctionKind::Program | FunctionKind::Kernel) => {
                places.extend(symbols.frames(address).into_iter().map(|frame| self.place(frame)));
            }
            // Indexing the C library's debug information alone would take longer than all else here.
            (Some(symbols), _) => {
                let name = symbols.function_name(address);
                places.extend(name.map(|name| (self.function(name, None), None)));
            }
            (None, _) => {}
        }
        if places.is_empty() {
            let start = symbols.and_then(|symbols| symbols.function_start(address));
            let name = format!("{}+{:#x}", self.name, start.unwrap_or(address));
            places.push((self.function(name, None), None));
        }
        places
    }

    /// Some of a function's instructions can come from another file, such as a header's macro. They
    /// stay that function's, and have no line in its file.
    fn place(&self, frame: Frame) -> Place {
        match frame.function_file {
            Some(own_file) if frame.file.as_ref() != Some(&own_file) => {
                (self.function(frame.name, Some(own_file)), None)
            }
            _ => (self.function(frame.name, frame.file), frame.line),
        }
    }

    fn function(&self, name: String, file: Option<String>) -> Function {
        let mut function = Function::new(name, self.name.as_str());
        function.file = file;
        function.is_installed = self.is_installed;
        function.kind = match self.kind {
            FunctionKind::Program => libraries::kind_in_program(&function),
            kind => kind,
        };
        function
    }
}

/// PoCL compiles each kernel into a library that exports only that kernel's entry points. It keeps
/// that as `NAME/SIZES/NAME.so`, where the sizes are like `64-1-1-goffs0`.
fn is_pocl_kernel(path: &Path, symbols: Option<&Symbols>) -> bool {
    if let Some(symbols) = symbols {
        return symbols.defined_names().take(16).any(|name| name.starts_with("_pocl_kernel_"));
    }
    let folder = |up: usize| path.ancestors().nth(up).and_then(Path::file_name);
    let sizes = folder(1).unwrap_or_default().to_string_lossy();
    let numbers = sizes.split('-').take_while(|part| part.parse::<u64>().is_ok());
    path.extension().is_some_and(|extension| extension == "so")
        && folder(2) == path.file_stem()
        && numbers.count() == 3
}
