//! Puts a trace's tables in a folder, without losing what else is there.
//!
//! An export replaces an earlier one of the same ranks, and nothing else. Ranks that were all given one
//! folder would otherwise overwrite each other, and leave one rank's rows to pass for the job's. Each
//! file names its ranks in its metadata. None is put in place until all are whole.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use crosscut_trace::Trace;
use itertools::Itertools;
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use tempfile::NamedTempFile;

use crate::Error;

const RANKS_KEY: &str = "crosscut.ranks";
const WARNINGS_KEY: &str = "crosscut.warnings";

pub(crate) struct Folder<'a> {
    path: &'a Path,
    ranks: String,
    drafts: Vec<Draft>,
}

struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    replaces: bool,
}

impl<'a> Folder<'a> {
    pub(crate) fn create(path: &'a Path, trace: &Trace) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        let ranks = trace.processes.rows().iter().filter_map(|process| process.rank);
        Ok(Self { path, ranks: ranks.sorted().dedup().join(","), drafts: Vec::new() })
    }

    /// What each file says of itself.
    pub(crate) fn metadata(&self, warnings: &[String]) -> Vec<KeyValue> {
        let warnings = serde_json::Value::from(warnings).to_string();
        vec![
            KeyValue::new(RANKS_KEY.into(), self.ranks.clone()),
            KeyValue::new(WARNINGS_KEY.into(), warnings),
        ]
    }

    /// A file to write the table of this name to.
    pub(crate) fn draft<E>(&mut self, table: &str) -> Result<File, Error<E>> {
        let target = self.path.join(format!("{table}.parquet"));
        let replaces = target.exists();
        if replaces {
            match ranks_of(&target) {
                None => return Err(Error::ForeignFile(target)),
                Some(ranks) if ranks != self.ranks => return Err(Error::OtherRank(target)),
                Some(_) => {}
            }
        }
        // Made by `File`, so that its permissions follow the umask as any output's do.
        let mut builder = tempfile::Builder::new();
        let file =
            builder.prefix(".crosscut-").make_in(self.path, |path| File::create_new(path))?;
        let handle = file.as_file().try_clone()?;
        self.drafts.push(Draft { file, target, replaces });
        Ok(handle)
    }

    pub(crate) fn finish<E>(self) -> Result<(), Error<E>> {
        for Draft { file, target, replaces } in self.drafts {
            let placed =
                if replaces { file.persist(&target) } else { file.persist_noclobber(&target) };
            placed.map_err(|failure| match failure.error.kind() {
                io::ErrorKind::AlreadyExists => Error::OtherRank(target),
                _ => Error::Write(failure.error),
            })?;
        }
        Ok(())
    }
}

/// `None` if the file is not one of Crosscut's tables.
fn ranks_of(path: &Path) -> Option<String> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok()?;
    let pairs = metadata.file_metadata().key_value_metadata()?;
    pairs.iter().find(|pair| pair.key == RANKS_KEY)?.value.clone()
}
