//! Makes one trace from the imports of a job's ranks.
//!
//! Each waits in a temporary file until all are merged, so only one rank is in memory at a time.

use std::{
    io::BufWriter,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use crosscut_merge::{Merge, MergeError};
use crosscut_trace::{Trace, replace_file};
use tempfile::{NamedTempFile, TempPath};

use crate::{files::announce, progress};

#[derive(Default)]
pub(super) struct Job {
    ranks: Vec<Rank>,
}

struct Rank {
    source: PathBuf,
    trace: TempPath,
    number: Option<u32>,
    /// When it was traced, in Unix time.
    time_ns: Option<RangeInclusive<u64>>,
}

impl Rank {
    /// Whether the two can only be different runs, or different cycles of one profiler. Ranks with
    /// numbers of their own may merely have clocks that disagree, which merging warns of.
    fn is_another_run_of(&self, other: &Self) -> bool {
        let (Some(own), Some(others)) = (&self.time_ns, &other.time_ns) else { return false };
        self.number == other.number && (own.end() < others.start() || others.end() < own.start())
    }
}

impl Job {
    /// Adds the trace that was made from `source`.
    pub(super) fn add(&mut self, source: &Path, trace: &Trace) -> Result<()> {
        let write = || {
            let file = NamedTempFile::new()?;
            trace.write(BufWriter::new(file.as_file()))?;
            Ok::<_, std::io::Error>(file.into_temp_path())
        };
        let run = &trace.run;
        let rank = Rank {
            source: source.into(),
            trace: write()
                .context("cannot write a temporary file; set TMPDIR to a folder with room")?,
            number: trace.processes.rows().iter().find_map(|process| process.rank),
            time_ns: run
                .start_unix_ns
                .map(|start_ns| start_ns..=start_ns.saturating_add(run.duration_ns)),
        };
        if let Some(earlier) = self.ranks.iter().find(|earlier| rank.is_another_run_of(earlier)) {
            bail!(
                "{} and {} were traced at different times, so they are not ranks of one job; import \
                 the files of one run or one profiling cycle, and compare two with `crosscut diff`",
                earlier.source.display(),
                source.display()
            );
        }
        self.ranks.push(rank);
        Ok(())
    }

    pub(super) fn first_source(&self) -> Option<&Path> {
        self.ranks.first().map(|rank| rank.source.as_path())
    }

    pub(super) fn save(self, output: &Path) -> Result<()> {
        let traces = self.ranks.iter().map(|rank| rank.trace.to_path_buf());
        let merge = progress::during("aligning", || Merge::plan(traces));
        let merge = merge.map_err(|error| self.naming_source(error))?;
        let written = progress::during("merging", || replace_file(output, |out| merge.write(out)));
        written.with_context(|| format!("cannot write {}", output.display()))?;
        announce(output, &format!("ranks: {}", merge.ranks()), &merge.run().warnings);
        Ok(())
    }

    /// The user knows a rank by the file that they gave.
    fn naming_source(&self, error: MergeError) -> MergeError {
        let MergeError::FarApart(trace) = error else { return error };
        let rank = self.ranks.iter().find(|rank| *rank.trace == *trace);
        MergeError::FarApart(rank.map_or(trace, |rank| rank.source.clone()))
    }
}
