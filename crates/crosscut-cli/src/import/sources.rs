//! Finds the files to import, and gives each to the importer of its format.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use crosscut_import::{Format, Input, describe_read_error};
use crosscut_kineto::{LARGEST_FILE_BYTES, ReadError};
use crosscut_trace::{Trace, holds_trace};

use crate::{files::remark, progress::Progress};

/// How the names of a folder's traces end, before any `.gz`.
const EXTENSIONS: [&str; 2] = [".json", ".sqlite"];

/// What a file held.
pub(super) enum Content {
    Trace(Box<Trace>),
    PartOfTrtexecRun,
}

/// `paths`, with the traces in each folder in place of it.
pub(super) fn with_folders_listed(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(traces_in(path).with_context(|| cannot_import(path))?);
        } else {
            files.push(path.clone());
        }
    }
    Ok(files)
}

fn traces_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut traces = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_named_so = EXTENSIONS.iter().any(|it| name.trim_end_matches(".gz").ends_with(it));
        // macOS leaves a hidden `._NAME` beside each file that it copies.
        let path = entry.path();
        if !is_named_so || name.starts_with('.') || !path.is_file() {
            continue;
        }
        if is_other_json(&path) {
            remark(&format!("warning: skipped {}, which is JSON but no trace", path.display()));
        } else {
            traces.push(path);
        }
    }
    ensure!(
        !traces.is_empty(),
        "the directory has no trace in a .json or .sqlite file, gzipped or not"
    );
    traces.sort();
    Ok(traces)
}

/// Whether a file is a whole, small JSON object without events, such as a job's settings. Any other
/// that cannot be read may be a rank's trace, so it must stop the import.
fn is_other_json(path: &Path) -> bool {
    let Ok(input) = File::open(path).and_then(Input::new) else { return false };
    Format::of(path, &input) == Ok(Format::Kineto)
        && matches!(crosscut_kineto::read(input.head()), Err(ReadError::NoEventList))
}

/// A file of trtexec's is added to `trtexec`, since it takes several to make a trace.
pub(super) fn read(
    path: &Path,
    trtexec: &mut Option<crosscut_tensorrt::Import>,
) -> Result<Content> {
    let name = path.display().to_string();
    let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
    let metadata = file.metadata().with_context(|| format!("cannot open {name}"))?;
    ensure!(!holds_trace(path), "{name} is a Crosscut trace already; give it to `crosscut report`");
    let progress = Progress::new(format!("reading {name}"));
    let input = Input::new(progress.bar().wrap_read(file));
    let input = input
        .map_err(|it| anyhow!(describe_read_error(&it)))
        .with_context(|| cannot_import(path))?;

    let trace = match Format::of(path, &input).with_context(|| cannot_import(path))? {
        Format::Kineto if metadata.len() > LARGEST_FILE_BYTES => Err(ReadError::TooLarge.into()),
        Format::Kineto => crosscut_kineto::read(input).map_err(anyhow::Error::new),
        Format::Sqlite if metadata.is_file() => crosscut_nsys::open(path).map_err(Into::into),
        Format::Sqlite => crosscut_nsys::read(input).map_err(Into::into),
        Format::Other => {
            return match trtexec.get_or_insert_default().add(&name, input) {
                Ok(()) => Ok(Content::PartOfTrtexecRun),
                Err(error) if error.is_unrecognised() => Err(anyhow!(
                    "{}: it is not a PyTorch trace, which begins with a brace, or an SQLite export of \
                     Nsight Systems, and has none of what trtexec writes with --exportLayerInfo, \
                     --exportProfile, --exportTimes, --dumpProfile or --verbose",
                    cannot_import(path)
                )),
                Err(error) => Err(error.into()),
            };
        }
    };
    Ok(Content::Trace(Box::new(trace.with_context(|| cannot_import(path))?)))
}

fn cannot_import(path: &Path) -> String {
    format!("cannot import {}", path.display())
}
