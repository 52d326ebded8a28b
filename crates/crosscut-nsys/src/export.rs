//! Reads a whole export.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use crosscut_import::{Input, Timeline};
use crosscut_trace::Trace;
use tempfile::NamedTempFile;

use crate::{
    ReadError, cuda,
    database::{Database, number},
    error::LARGEST_FILE_BYTES,
    notices, nvtx, places, samples,
};

/// Reads the export at `path`. One that is gzipped is first unpacked into a temporary file.
///
/// # Errors
///
/// If it cannot be read, is damaged or too large, or is not an export with events.
pub fn open(path: impl AsRef<Path>) -> Result<Trace, ReadError> {
    let file = File::open(&path)?;
    let metadata = file.metadata()?;
    if metadata.len() > LARGEST_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    let input = Input::new(file)?;
    if input.was_gzipped() || !metadata.is_file() {
        return read(input);
    }
    // SQLite gives some relative paths a meaning of its own.
    read_database(&std::path::absolute(path)?)
}

/// Reads an export, which may be gzipped, through a temporary file.
///
/// # Errors
///
/// As [`open`].
pub fn read(input: impl Read) -> Result<Trace, ReadError> {
    let mut copy = NamedTempFile::new()?;
    let mut content = Input::new(input)?.take(LARGEST_FILE_BYTES + 1);
    if io::copy(&mut content, &mut copy)? > LARGEST_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    read_database(copy.path())
}

fn read_database(path: &Path) -> Result<Trace, ReadError> {
    let damaged = |error: rusqlite::Error| ReadError::Damaged(error.to_string());
    let database = Database::open(path).map_err(damaged)?;
    if !database.has_table("StringIds") {
        return Err(ReadError::NotNsys);
    }
    let timeline = read_events(&database).map_err(damaged)?;
    if timeline.is_empty() {
        return Err(ReadError::NoEvents);
    }
    Ok(timeline.finish(epoch_ns(&database).map_err(damaged)?))
}

fn read_events(database: &Database) -> rusqlite::Result<Timeline> {
    let mut timeline = Timeline::default();
    places::add_names(database, &mut timeline)?;
    cuda::add_calls(database, &mut timeline)?;
    cuda::add_commands(database, &mut timeline)?;
    let other_nvtx_events = nvtx::add_events(database, &mut timeline)?;
    samples::add_samples(database, &mut timeline)?;
    for notice in notices::of_export(database, other_nvtx_events)? {
        timeline.builder().notice(notice);
    }
    Ok(timeline)
}

/// The Unix time at which the recording's clock read 0.
fn epoch_ns(database: &Database) -> rusqlite::Result<Option<i64>> {
    let mut epoch_ns = None;
    database.for_each("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], |row| {
        epoch_ns = number(row, "utcEpochNs")?;
        Ok(())
    })?;
    Ok(epoch_ns)
}
