//! What planning needs to remember of each trace.

use std::path::{Path, PathBuf};

use crosscut_trace::{Origin, Process, Run, Trace};

use crate::MergeError;

#[derive(Debug)]
pub(crate) struct Input {
    pub(crate) path: PathBuf,
    pub(crate) run: Run,
    /// The process that was launched.
    pub(crate) root: Option<Process>,
    pub(crate) samples: u64,
    /// The rank that it recorded or, once ranks are settled, was given.
    pub(crate) rank: u32,
}

impl Input {
    pub(crate) fn survey(path: PathBuf) -> Result<Self, MergeError> {
        let trace = open(&path)?;
        if trace.run.origin == Origin::Merged || trace.run.capabilities().per_iteration {
            return Err(MergeError::NotRecorded(path));
        }
        let root = trace.processes.rows().first().cloned();
        let rank = root.as_ref().and_then(|root| root.rank).unwrap_or(0);
        Ok(Self { path, root, samples: trace.events.samples.len() as u64, rank, run: trace.run })
    }

    /// The whole trace, which must be the one that was surveyed.
    pub(crate) fn load(&self) -> Result<Trace, MergeError> {
        let trace = open(&self.path)?;
        let same = trace.run == self.run && trace.processes.rows().first() == self.root.as_ref();
        same.then_some(trace).ok_or_else(|| MergeError::Changed(self.path.clone()))
    }

    pub(crate) fn has_rank(&self) -> bool {
        self.root.as_ref().is_some_and(|root| root.rank.is_some())
    }

    pub(crate) fn host(&self) -> &str {
        self.root.as_ref().map_or("", |root| &root.host)
    }
}

fn open(path: &Path) -> Result<Trace, MergeError> {
    Trace::open(path).map_err(|error| MergeError::Read(path.to_owned(), error))
}
