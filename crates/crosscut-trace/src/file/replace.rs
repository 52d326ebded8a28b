//! Puts a new trace in place without endangering an earlier one.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
};

/// Makes `path` hold what `write` writes, and keeps an earlier file there as `path.old`.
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
    let path = &match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return fill(&File::create(path)?),
        Ok(_) => fs::canonicalize(path)?,
        Err(_) => path.to_owned(),
    };
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made by `File`, so that its permissions follow the umask as any output's do.
    let fresh = tempfile::Builder::new()
        .prefix(".crosscut-")
        .make_in(folder, |path| File::create_new(path))?;
    let result = fill(fresh.as_file())?;
    fresh.as_file().sync_data()?;
    if path.exists() {
        let mut old = path.as_os_str().to_owned();
        old.push(".old");
        fs::rename(path, old)?;
    }
    fresh.persist(path).map_err(|failure| failure.error)?;
    Ok(result)
}
