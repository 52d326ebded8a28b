//! Keeps what is needed of each file of code, without keeping the file.
//!
//! A file can be deleted or rebuilt before the recording ends, as drivers' kernels and autotuners'
//! plug-ins are. Holding it open would keep its disk space in use and its mount busy. So its unwind
//! tables and symbols are copied instead, in two steps that keep the copying small:
//!
//! 1. When it is mapped, if they are small, or if its path does not lead to it from here.
//! 2. Otherwise when a sample first passes through it.
//!
//! Even so, a program that loads LLVM has the recorder copy some 30 MB, which slows a short run
//! visibly. A file that the system's package manager installed is replaced only by an upgrade. So for
//! such a file both steps are postponed, until the recording has lasted long enough to bear their cost.
//!
//! What is past the limits below is read from the file's path at the end, if it is still the same. A
//! file that was gone before it could be opened is rebuilt from the process's memory.

use std::{
    ffi::OsStr,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use crosscut_symbols::Symbols;
use crosscut_unwind::{FileStamp, Image, Mapping, rebuild_file};
use foldhash::HashMap;

/// The most to copy of a file that no sample may ever need.
const SMALL_BYTES: u64 = 1 << 20;
/// The most to copy of a file at once. It takes about 20 ms, while samples wait in their rings.
const LARGE_BYTES: u64 = 32 << 20;
/// The most to hold of all files' symbols.
const ALL_BYTES: u64 = 1 << 30;

/// The folders that only the system's package manager writes to.
const INSTALLED_FOLDERS: [&str; 5] = ["/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64"];
/// How long into a recording the files in those folders are left uncopied.
const POSTPONEMENT_NS: u64 = 10_000_000_000;

/// The executables and libraries that sampled processes mapped.
#[derive(Debug, Default)]
pub struct Files {
    images: HashMap<FileStamp, Arc<Image>>,
    /// For 64-bit programs, and for 32-bit ones.
    vdsos: [Option<Arc<Image>>; 2],
    /// Those whose symbols wait for a first sample, with whether their own path led to them.
    uncopied: HashMap<FileStamp, bool>,
    postponed: HashMap<FileStamp, Postponed>,
    /// When [`catch_up`](Self::catch_up) was first called.
    started_ns: Option<u64>,
    copies: Vec<(PathBuf, Symbols)>,
    copied_bytes: u64,
}

/// An installed file that is yet to be copied.
#[derive(Debug)]
struct Postponed {
    image: Arc<Image>,
    has_sample: bool,
}

impl Files {
    /// The path of each file whose symbols were copied, with those symbols.
    pub fn into_symbols(self) -> Vec<(PathBuf, Symbols)> {
        self.copies
    }

    pub(crate) fn image(&mut self, pid: u32, mapping: &Mapping) -> Option<Arc<Image>> {
        let path = mapping.has_file().then_some(&mapping.path)?;
        let process = Path::new("/proc").join(pid.to_string());
        if path.is_relative() {
            // A 32-bit program has a vDSO of its own kind.
            let is_32_bit = mapping.range.end <= u32::MAX.into();
            let place = usize::from(is_32_bit);
            if self.vdsos[place].is_none() {
                let own = || Mapping::open(path).ok();
                let copy = if is_32_bit { rebuild_file(&process, mapping) } else { own() };
                self.vdsos[place] = self.add_copy(copy?, path);
            }
            return self.vdsos[place].clone();
        }
        let routes = routes(&process, mapping);
        let file = routes.iter().find_map(|route| Mapping::open(route).ok());
        // Where no folder allows execution, the agent is one of the recorder's own descriptors.
        let by_descriptor = |holder: &Path| {
            let links = fs::read_dir(holder.join("fd")).ok()?;
            mapping.open_by_link(links.flatten().map(|link| link.path()))
        };
        let file = file
            .or_else(|| [&process, Path::new("/proc/self")].into_iter().find_map(by_descriptor));
        let Some(file) = file else { return self.add_copy(rebuild_file(&process, mapping)?, path) };
        let stamp = FileStamp::of(&file.metadata().ok()?);
        let reopen = move || {
            let mut files = routes.iter().filter_map(|route| Mapping::open(route).ok());
            files.find(|file| stamp.matches(file))
        };
        self.add(&file, path, reopen)
    }

    /// Adds a file that is only in the recorder's memory, and so can be kept.
    fn add_copy(&mut self, copy: File, path: &Path) -> Option<Arc<Image>> {
        self.add(&copy.try_clone().ok()?, path, move || copy.try_clone().ok())
    }

    fn add(
        &mut self,
        file: &File,
        path: &Path,
        reopen: impl Fn() -> Option<File> + Send + Sync + 'static,
    ) -> Option<Arc<Image>> {
        let stamp = FileStamp::of(&file.metadata().ok()?);
        if let Some(image) = self.images.get(&stamp) {
            return Some(image.clone());
        }
        let image = Arc::new(Image::read(file, path, reopen)?);
        let is_reachable = fs::metadata(path).is_ok_and(|about| FileStamp::of(&about) == stamp);
        if is_reachable && INSTALLED_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            self.postponed.insert(stamp, Postponed { image: image.clone(), has_sample: false });
        } else {
            self.copy_if_small(file, &image, is_reachable);
        }
        self.images.insert(stamp, image.clone());
        Some(image)
    }

    /// Copies one of the files that were postponed, if their time has come. Call this often.
    pub(crate) fn catch_up(&mut self, now_ns: u64) {
        if now_ns < *self.started_ns.get_or_insert(now_ns) + POSTPONEMENT_NS {
            return;
        }
        let next = self.postponed.extract_if(|_, _| true).next();
        let Some((_, Postponed { image, has_sample })) = next else { return };
        let Some(file) = image.reopen() else { return };
        self.copy_if_small(&file, &image, true);
        if has_sample {
            self.note_use(&image);
        }
    }

    fn copy_if_small(&mut self, file: &File, image: &Image, is_reachable: bool) {
        let most_bytes = if is_reachable { SMALL_BYTES } else { LARGE_BYTES };
        image.copy_tables(file, most_bytes);
        match self.copy_symbols(file, image.path(), most_bytes).filter(Symbols::is_whole) {
            Some(symbols) => self.keep(image.path(), symbols),
            None => _ = self.uncopied.insert(image.stamp(), is_reachable),
        }
    }

    /// A sample has passed through `image`, so its names will be wanted.
    #[inline]
    pub(crate) fn note_use(&mut self, image: &Image) {
        if let Some(postponed) = self.postponed.get_mut(&image.stamp()) {
            postponed.has_sample = true;
            return;
        }
        let Some(is_reachable) = self.uncopied.remove(&image.stamp()) else { return };
        let most_bytes = if is_reachable { LARGE_BYTES } else { ALL_BYTES };
        let symbols =
            image.reopen().and_then(|file| self.copy_symbols(&file, image.path(), most_bytes));
        if let Some(symbols) = symbols {
            self.keep(image.path(), symbols);
        }
    }

    fn copy_symbols(&self, file: &File, path: &Path, most_bytes: u64) -> Option<Symbols> {
        let room = ALL_BYTES.saturating_sub(self.copied_bytes);
        Symbols::open(file, path).ok()?.detach(most_bytes.min(room))
    }

    fn keep(&mut self, path: &Path, symbols: Symbols) {
        self.copied_bytes += symbols.copied_bytes();
        self.copies.push((path.into(), symbols));
    }
}

/// The paths that may lead to a mapping's file, the surest first.
fn routes(process: &Path, mapping: &Mapping) -> Vec<PathBuf> {
    let Mapping { range, path, .. } = mapping;
    // These find even a deleted file, though the first needs privilege. By now either may lead to
    // another file. A deleted file's link has a suffix after its path.
    let links = [format!("map_files/{:x}-{:x}", range.start, range.end), "exe".into()];
    let leads_here = |link: &PathBuf| {
        let deleted = [path.as_os_str(), " (deleted)".as_ref()].join(OsStr::new(""));
        link.read_link().is_ok_and(|target| target == *path || target == deleted)
    };
    let mut routes: Vec<_> =
        links.iter().map(|link| process.join(link)).filter(leads_here).collect();
    // This looks into containers.
    routes.push(process.join("root").join(path.strip_prefix("/").unwrap_or(path)));
    routes.push(path.clone());
    routes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What has been copied of the C library and of a copy of it elsewhere, after `elapsed_ns`.
    fn copied_after(elapsed_ns: u64) -> Vec<PathBuf> {
        let is_libc = |it: &Mapping| it.path.file_name() == Some("libc.so.6".as_ref());
        let pid = std::process::id();
        let installed = Mapping::of_process(pid).unwrap().into_iter().find(is_libc).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let elsewhere = Mapping { path: folder.path().join("own.so"), ..installed.clone() };
        fs::copy(&installed.path, &elsewhere.path).unwrap();

        let mut files = Files::default();
        files.catch_up(0);
        for mapping in [&installed, &elsewhere] {
            let image = files.image(pid, mapping).unwrap();
            files.note_use(&image);
        }
        files.catch_up(elapsed_ns);
        files.into_symbols().iter().map(|(path, _)| path.file_name().unwrap().into()).collect()
    }

    #[test]
    fn an_installed_file_is_copied_only_once_the_recording_has_lasted() {
        assert_eq!(copied_after(POSTPONEMENT_NS - 1), [Path::new("own.so")]);
        assert_eq!(copied_after(POSTPONEMENT_NS), ["own.so", "libc.so.6"].map(Path::new));
    }
}
