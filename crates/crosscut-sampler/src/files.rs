//! Keeps each file of code open from when it is first mapped.

use std::{
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::Path,
    sync::Arc,
};

use crosscut_unwind::{Image, Mapping};
use foldhash::HashMap;

/// A file's device, inode and time of change.
type Identity = (u64, u64, i64, i64);

/// The executables and libraries that sampled processes mapped.
#[derive(Debug, Default)]
pub struct Files {
    open: HashMap<Identity, (Arc<Image>, File)>,
    vdso: Option<Arc<Image>>,
}

impl Files {
    /// Every file, whether or not its path still leads to it.
    pub fn iter(&self) -> impl Iterator<Item = (&Image, &File)> {
        self.open.values().map(|(image, file)| (&**image, file))
    }

    pub(crate) fn image(&mut self, pid: u32, mapping: &Mapping) -> Option<Arc<Image>> {
        let (path, Mapping { range, .. }) = (mapping.has_file().then_some(&mapping.path)?, mapping);
        let Ok(relative) = path.strip_prefix("/") else {
            self.vdso = self.vdso.take().or_else(|| self.keep(Mapping::open(path).ok()?, path));
            return self.vdso.clone();
        };
        // The first needs privilege but finds even a deleted file. The second looks into containers.
        let process = Path::new("/proc").join(pid.to_string());
        let routes = [
            process.join(format!("map_files/{:x}-{:x}", range.start, range.end)),
            process.join("root").join(relative),
            path.clone(),
        ];
        // By now another file may be mapped at the same place.
        let is_stale = routes[0].read_link().is_ok_and(|now| {
            !now.as_os_str().as_encoded_bytes().starts_with(path.as_os_str().as_encoded_bytes())
        });
        let mut routes = routes[usize::from(is_stale)..].iter();
        // Where no folder allows execution, the agent is one of the recorder's own descriptors.
        let own = || {
            let links = mapping.is_in_memory().then(|| fs::read_dir("/proc/self/fd"))?.ok()?;
            mapping.open_by_link(links.flatten().map(|link| link.path()))
        };
        self.keep(routes.find_map(|route| Mapping::open(route).ok()).or_else(own)?, path)
    }

    fn keep(&mut self, file: File, path: &Path) -> Option<Arc<Image>> {
        let about = file.metadata().ok()?;
        let key = (about.dev(), about.ino(), about.mtime(), about.mtime_nsec());
        if let Some((image, _)) = self.open.get(&key) {
            return Some(image.clone());
        }
        let image = Arc::new(Image::read(&file, path)?);
        self.open.insert(key, (image.clone(), file));
        Some(image)
    }
}
