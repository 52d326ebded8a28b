//! Finds debug information that is kept in another file, where GDB would.

use std::{
    fs::File,
    io::{self, BufReader},
    iter,
    path::{Component, Path, PathBuf},
};

use object::{Object, ObjectSection};

use crate::{contents::Contents, debuginfod, elf::Elf};

/// The debug file made from `elf`, which is or was at `path`, with where it was found.
pub(crate) fn separate(elf: &Elf, path: &Path, root: &Path) -> Option<(Elf, PathBuf)> {
    elf.build_id().and_then(|id| by_build_id(id, root)).or_else(|| by_link(elf, path, root))
}

/// The file into which `dwz` moved what `elf` shares with others.
pub(crate) fn supplement(elf: &Elf, path: &Path, root: &Path) -> Option<Elf> {
    let (name, id) = elf.object().gnu_debugaltlink().ok()??;
    // A relative name starts from the file itself, and not from a link to it.
    let named = || Elf::at(&path.canonicalize().ok()?.with_file_name(str::from_utf8(name).ok()?));
    named().filter(|found| found.build_id() == Some(id)).or_else(|| Some(by_build_id(id, root)?.0))
}

fn by_build_id(id: &[u8], root: &Path) -> Option<(Elf, PathBuf)> {
    let hex = hexadecimal(id);
    let (folder, name) = hex.split_at_checked(2)?;
    let installed = root.join(format!(".build-id/{folder}/{name}.debug"));
    iter::once(installed).chain(debuginfod::cached_paths(&hex)).find_map(|path| {
        Elf::at(&path).filter(|found| found.build_id() == Some(id)).zip(Some(path))
    })
}

pub(crate) fn hexadecimal(build_id: &[u8]) -> String {
    build_id.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The compressed file inside `elf` that has the symbols of the functions that it does not export.
/// Fedora and RHEL call that MiniDebugInfo.
pub(crate) fn embedded(elf: &Elf) -> Option<Elf> {
    let mut compressed = elf.object().section_by_name(".gnu_debugdata")?.data().ok()?;
    let mut bytes = Vec::new();
    lzma_rs::xz_decompress(&mut compressed, &mut bytes).ok()?;
    Elf::parse(Contents::of_bytes(bytes)).ok()
}

fn by_link(elf: &Elf, path: &Path, root: &Path) -> Option<(Elf, PathBuf)> {
    let (name, crc) = elf.object().gnu_debuglink().ok()??;
    let (name, folder) = (str::from_utf8(name).ok()?, path.parent()?);
    let mut mirrored = root.to_owned();
    mirrored.extend(folder.components().filter(|part| matches!(part, Component::Normal(_))));
    [folder, &folder.join(".debug"), &mirrored].into_iter().find_map(|folder| {
        let path = folder.join(name);
        Elf::at(&path).filter(|_| checksum(&path).is_ok_and(|found| found == crc)).zip(Some(path))
    })
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut summed = flate2::CrcReader::new(BufReader::with_capacity(1 << 16, File::open(path)?));
    io::copy(&mut summed, &mut io::sink())?;
    Ok(summed.crc().sum())
}
