//! Lists the places where the program's own libcupti can be.
//!
//! Every release of CUPTI 12 is called `libcupti.so.12`, and the dynamic linker gives a later library
//! whichever copy of that name is loaded already. So an older copy than the program's own can make
//! `import torch` fail. The list therefore goes from the copies that the program would load itself
//! to those that it would not:
//!
//! 1. The wheels of its Python, and its environment's `lib`.
//! 2. The folder of the CUDA runtime that it has loaded.
//! 3. The dynamic linker's own path.
//! 4. The toolkits that are installed.
//!
//! A copy for the runtime's own major release comes before any other.

use std::{
    env,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// The library's name in each major release of CUDA that is known, newest first.
pub(crate) const SONAMES: [(u32, &str); 3] =
    [(13, "libcupti.so.13"), (12, "libcupti.so.12"), (11, "libcupti.so.11.8")];

/// Where wheels put it, beneath `site-packages`.
const WHEEL_FOLDERS: [&str; 3] = ["nvidia/cu13/lib", "nvidia/cuda_cupti/lib", "torch/lib"];
const TOOLKIT_FOLDERS: [&str; 3] = ["lib64", "lib", "extras/CUPTI/lib64"];
const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

/// The copies of libcupti that this process could load, best first. One that is only a name is for
/// the dynamic linker to find, and may not exist.
pub fn cupti_candidates() -> Vec<PathBuf> {
    Surroundings::of_this_process().candidates()
}

/// The major release of CUDA that a library of this name is for.
pub(crate) fn major_of(path: &Path) -> Option<u32> {
    let (_, version) = path.file_name()?.to_str()?.split_once(".so.")?;
    version.split('.').next()?.parse().ok()
}

/// What tells where a process gets its libraries.
#[derive(Default)]
struct Surroundings {
    /// The libraries that it has loaded.
    loaded: Vec<PathBuf>,
    /// The folders above the `bin` that it was started from.
    prefixes: Vec<PathBuf>,
    /// The other folders that Python imports from.
    python_path: Vec<PathBuf>,
    toolkits: Vec<PathBuf>,
}

impl Surroundings {
    fn of_this_process() -> Self {
        // A virtual environment's Python is a link, so only its first argument names that folder.
        let programs = [started_as(), env::current_exe().ok()];
        let prefixes = programs.iter().flatten().filter_map(|it| it.ancestors().nth(2));
        let users = env::var_os("HOME").map(|home| Path::new(&home).join(".local"));
        let mut python_path = paths_in("PYTHONPATH");
        python_path.extend(users.iter().flat_map(|prefix| package_folders(prefix)));
        let toolkits = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"].into_iter().flat_map(paths_in);
        Self {
            loaded: crosscut_unwind::library_paths(),
            prefixes: prefixes.map(PathBuf::from).collect(),
            python_path,
            toolkits: toolkits.chain(["/usr/local/cuda".into()]).collect(),
        }
    }

    fn candidates(&self) -> Vec<PathBuf> {
        let is_runtime = |path: &&PathBuf| {
            path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libcudart.so"))
        };
        let runtime = self.loaded.iter().find(is_runtime);

        let mut own_folders = Vec::new();
        for packages in self.package_folders() {
            own_folders.extend(WHEEL_FOLDERS.map(|folder| packages.join(folder)));
        }
        own_folders.extend(self.prefixes.iter().map(|prefix| prefix.join("lib")));
        own_folders.extend(runtime.and_then(|runtime| runtime.parent()).map(PathBuf::from));
        // A toolkit's runtime is in `lib64`, or in `targets/x86_64-linux/lib`.
        let runtimes_toolkits = [2, 4].map(|up| runtime?.ancestors().nth(up));
        own_folders.extend(runtimes_toolkits.into_iter().flatten().flat_map(toolkit_folders));

        let mut candidates = copies_in(own_folders);
        candidates.extend(SONAMES.map(|(_, name)| name.into()));
        candidates.extend(copies_in(self.toolkits.iter().flat_map(|it| toolkit_folders(it))));
        if let Some(major) = runtime.and_then(|runtime| major_of(runtime)) {
            candidates.sort_by_key(|path| major_of(path) != Some(major));
        }
        candidates
    }

    /// Where Python's packages are, starting with the folders that have been imported from.
    fn package_folders(&self) -> Vec<PathBuf> {
        let holds_packages = |folder: &&Path| PACKAGE_FOLDERS.iter().any(|it| folder.ends_with(it));
        let in_use = self.loaded.iter().filter_map(|path| path.ancestors().find(holds_packages));
        let installed = self.prefixes.iter().flat_map(|prefix| package_folders(prefix));
        let mut folders = Vec::new();
        for folder in in_use.map(PathBuf::from).chain(installed).chain(self.python_path.clone()) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }
}

/// The path in the program's first argument, which is looked up as a shell would.
fn started_as() -> Option<PathBuf> {
    let arguments = fs::read("/proc/self/cmdline").ok()?;
    let first = arguments.split(|&byte| byte == 0).next()?;
    let program = Path::new(OsStr::from_bytes(first));
    if first.contains(&b'/') {
        return std::path::absolute(program).ok();
    }
    paths_in("PATH").into_iter().map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

/// Such as `lib/python3.12/site-packages`. Debian's Python has its own under `local`.
fn package_folders(prefix: &Path) -> Vec<PathBuf> {
    let libraries = ["lib", "local/lib"].map(|folder| fs::read_dir(prefix.join(folder)));
    let entries = libraries.into_iter().flatten().flatten().flatten();
    let pythons = entries.filter(|entry| entry.file_name().as_bytes().starts_with(b"python"));
    pythons.flat_map(|python| PACKAGE_FOLDERS.map(|folder| python.path().join(folder))).collect()
}

fn toolkit_folders(toolkit: &Path) -> [PathBuf; 3] {
    TOOLKIT_FOLDERS.map(|folder| toolkit.join(folder))
}

fn copies_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let paths = folders.into_iter().flat_map(|folder| SONAMES.map(|(_, name)| folder.join(name)));
    paths.filter(|path| path.is_file()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHEEL: &str = "venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12";
    const TOOLKIT: &str = "cuda/extras/CUPTI/lib64/libcupti.so.12";
    const NEWER_WHEEL: &str = "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13";

    /// The first candidate on a machine with these files, for a program that was started from
    /// `prefix` and has loaded the library `loaded`.
    fn best(files: &[&str], prefix: &str, loaded: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let surroundings = Surroundings {
            loaded: vec![root.path().join(loaded)],
            prefixes: vec![root.path().join(prefix)],
            toolkits: vec![root.path().join("cuda")],
            ..Surroundings::default()
        };
        let first = surroundings.candidates().remove(0);
        first.strip_prefix(root.path()).unwrap_or(&first).display().to_string()
    }

    #[test]
    fn a_wheel_beats_the_toolkit_even_before_anything_is_imported_from_its_folder() {
        assert_eq!(best(&[TOOLKIT, WHEEL], "venv", "cuda/lib64/libcudart.so.12"), WHEEL);
    }

    #[test]
    fn wheels_are_found_by_a_package_that_was_imported() {
        let numpy = "venv/lib/python3.12/site-packages/numpy/_core/_umath.so";
        assert_eq!(best(&[TOOLKIT, WHEEL], "usr", numpy), WHEEL);
    }

    #[test]
    fn the_runtime_s_major_release_and_toolkit_are_preferred() {
        let runtime = "cuda/targets/x86_64-linux/lib/libcudart.so.12";
        assert_eq!(best(&[NEWER_WHEEL, TOOLKIT], "venv", runtime), TOOLKIT);
    }

    #[test]
    fn the_dynamic_linker_is_asked_before_a_toolkit_that_the_program_does_not_use() {
        assert_eq!(best(&[TOOLKIT], "app", "app/libplugin.so"), "libcupti.so.13");
    }
}
