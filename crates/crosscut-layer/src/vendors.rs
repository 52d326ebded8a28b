//! Finds drivers as a loader does.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

/// The libraries named by `OCL_ICD_FILENAMES` and by the vendors folder.
pub fn installed_drivers() -> Vec<PathBuf> {
    let named = env::var_os("OCL_ICD_FILENAMES").unwrap_or_default();
    let folder = env::var_os("OCL_ICD_VENDORS").unwrap_or_else(|| "/etc/OpenCL/vendors".into());
    let files =
        fs::read_dir(Path::new(&folder)).into_iter().flatten().flatten().map(|file| file.path());
    let listed = files
        .filter(|file| file.extension().is_some_and(|extension| extension == "icd"))
        .filter_map(|file| Some(PathBuf::from(fs::read_to_string(file).ok()?.trim())));
    env::split_paths(&named).chain(listed).filter(|path| !path.as_os_str().is_empty()).collect()
}
