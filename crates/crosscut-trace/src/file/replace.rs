//! Puts a new trace in place without endangering an earlier one.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use super::section::MAGIC;

/// As many symbolic links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// Whether `path` is a regular file that begins as a trace of any version does.
pub fn holds_trace(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

/// Checks that [`replace_file`] would displace nothing at `path` or `path.old` but traces.
///
/// # Errors
///
/// If it would displace another file that is not empty. The message names that file.
pub fn check_replaceable(path: &Path) -> io::Result<()> {
    let target = follow_links(path);
    if !has_content(&target) {
        return Ok(());
    }
    let old = old_path(&target);
    let message = if !holds_trace(&target) {
        "it is not a trace, and would be lost".into()
    } else if has_content(&old) && !holds_trace(&old) {
        format!("{} is not a trace, and would be lost", old.display())
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
}

/// Makes `path` hold what `write` writes, and keeps an earlier file there as `path.old`, unless
/// that is empty.
///
/// Nothing at `path` changes until the new file is whole and on disk. A device or pipe, such as
/// `/dev/null`, is written to directly. A symbolic link stays, and its target is replaced.
pub fn replace_file<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let fill = |file: &File| -> Result<T, E> {
        let mut out = BufWriter::new(file);
        let result = write(&mut out)?;
        out.flush()?;
        Ok(result)
    };
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fill(&File::create(path)?);
    }
    let path = &follow_links(path);
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made by `File`, so that its permissions follow the umask as any output's do.
    let fresh = tempfile::Builder::new()
        .prefix(".crosscut-")
        .make_in(folder, |path| File::create_new(path))?;
    let result = fill(fresh.as_file())?;
    fresh.as_file().sync_data()?;
    if has_content(path) {
        fs::rename(path, old_path(path))?;
    }
    fresh.persist(path).map_err(|failure| failure.error)?;
    Ok(result)
}

/// Where `path` leads, whether or not anything is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), target);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

fn has_content(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| existing.is_file() && existing.len() > 0)
}

fn old_path(path: &Path) -> PathBuf {
    let mut old = path.as_os_str().to_owned();
    old.push(".old");
    old.into()
}
