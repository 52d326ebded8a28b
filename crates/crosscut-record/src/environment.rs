//! The variables that lead a program's libraries to the agent, keeping what the user had set.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use crosscut_assemble::AGENT_FILE;
use crosscut_journal::{JOURNAL_VARIABLE, Note};

use crate::notices;

pub(crate) const PYTHON_VARIABLE: &str = "PYTHONPERFSUPPORT";
const CUDA_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// CUDA's driver silently ignores a longer path.
const LONGEST_CUDA_PATH: usize = 1023;
const NVTX_VARIABLE: &str = "NVTX_INJECTION64_PATH";
/// A JVM before 16 lacks the last flag, and would refuse to start without the first. Only compiled
/// methods have names, and by default a loop is compiled after 60,000 rounds, however slow each is.
const JAVA_FLAGS: &str = "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer \
    -XX:Tier3BackEdgeThreshold=2000 -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit";

/// The recorder's own environment, with changes.
pub(crate) struct Environment {
    changed: BTreeMap<&'static str, OsString>,
    /// What the recorder's stream must say of it.
    pub(crate) notes: Vec<Note>,
}

impl Environment {
    pub(crate) fn new(journal: &Path, agent: &Path) -> Self {
        let mut this = Self { changed: BTreeMap::new(), notes: Vec::new() };
        this.set(JOURNAL_VARIABLE, journal);
        // The agent comes first because ocl-icd 2.3.1 leaves children only the first layer.
        for list in ["OPENCL_LAYERS", "OCL_ICD_FILENAMES"] {
            this.join(list, ":", [Some(agent.into()), users(list)]);
        }
        match users(NVTX_VARIABLE) {
            None => this.set(NVTX_VARIABLE, agent),
            Some(tool) => this.notes.push(notices::nvtx_is_taken(NVTX_VARIABLE, &tool).into()),
        }
        this
    }

    /// Has CUDA's driver load the agent, unless it is set to load another tool. It takes only one.
    pub(crate) fn inject_into_cuda(&mut self, agent: &Path) {
        let obstacle = match users(CUDA_VARIABLE) {
            Some(tool) => Some(notices::cuda_is_taken(CUDA_VARIABLE, &tool)),
            None if agent.as_os_str().len() > LONGEST_CUDA_PATH => {
                Some(notices::cuda_path_too_long())
            }
            None => None,
        };
        if obstacle.is_none() {
            self.set(CUDA_VARIABLE, agent);
        }
        self.notes.push(Note::CudaWanted { is_injected: obstacle.is_none() });
        self.notes.extend(obstacle.map(Note::from));
    }

    pub(crate) fn preload(&mut self, agent: &Path) {
        self.join("LD_PRELOAD", ":", [users("LD_PRELOAD"), Some(agent.into())]);
        // Otherwise gcc's ASan exits on finding that it is not the first library.
        self.join(
            "ASAN_OPTIONS",
            ":",
            [users("ASAN_OPTIONS"), Some("verify_asan_link_order=0".into())],
        );
    }

    pub(crate) fn name_runtime_frames(&mut self) {
        self.set(PYTHON_VARIABLE, "1");
        self.join(
            "JAVA_TOOL_OPTIONS",
            " ",
            [Some(JAVA_FLAGS.into()), env::var_os("JAVA_TOOL_OPTIONS")],
        );
    }

    pub(crate) fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.changed.insert(name, value.into());
    }

    fn join(&mut self, name: &'static str, separator: &str, parts: [Option<OsString>; 2]) {
        self.set(name, parts.into_iter().flatten().collect::<Vec<_>>().join(OsStr::new(separator)));
    }

    /// Every variable, as `NAME=value`.
    pub(crate) fn assignments(&self) -> impl Iterator<Item = OsString> {
        let kept =
            env::vars_os().filter(|(name, _)| !self.changed.keys().any(|changed| name == changed));
        let changed = self.changed.iter().map(|(name, value)| (name.into(), value.clone()));
        kept.chain(changed).map(|(name, value)| [name, value].join(OsStr::new("=")))
    }
}

/// A list without the agent of any recorder around this one, which would count everything again.
fn users(name: &str) -> Option<OsString> {
    let list = env::var_os(name)?;
    let entries = list.as_bytes().split(|&byte| byte == b':');
    let kept: Vec<_> = entries
        .filter(|entry| !entry.is_empty() && !entry.ends_with(AGENT_FILE.as_bytes()))
        .collect();
    (!kept.is_empty()).then(|| OsStr::from_bytes(&kept.join(&b':')).into())
}
