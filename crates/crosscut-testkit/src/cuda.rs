//! A scripted libcuda and libcupti, compiled against NVIDIA's headers, with faults on request.
//!
//! The driver has two devices. A kernel does nothing, and takes as many nanoseconds as its first
//! argument says. A copy or a fill takes one for each byte. Streams, events and graphs keep CUDA's
//! order, and a wait sleeps until its commands would be over. A kernel whose name has `lazy` in it is
//! loaded at its first launch.
//!
//! The scripted CUPTI hands the stepping through records, and the callbacks' names, to the real
//! library. It aborts the program on whatever would hang, crash or mislead the real one.
//!
//! | `SCRIPTED_CUPTI` | effect |
//! |---|---|
//! | `version=N` | `cuptiGetVersion` gives that |
//! | `subscribe=N`, `enable=N` | subscribing, or enabling fills' records, fails with that status |
//! | `drop=N` | the first N records are dropped |
//! | `invalid=N` | the record of that number, from 0, has no valid kind |
//! | `zero=N`, `reversed=N`, `far=N` | the first N have no times, end first, or lie 10¹⁴ ns ahead |
//! | `early=N` | every kernel starts that many nanoseconds before it was launched |
//! | `shrink=N` | every duration is divided by that |
//! | `foreign=1` | the first buffer is another tool's, and is not on the heap |
//! | `crash=1` | the first launch of a graph crashes |
//!
//! `SCRIPTED_CUDA_VERSION` is what `cuDriverGetVersion` gives. `cuda/scripted.h` declares the
//! functions by which a test's program makes calls and records of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{self, Command},
    sync::OnceLock,
};

/// NVIDIA's wheels for one release of CUDA, in the folder of this name under `target/tools`.
#[derive(Clone, Copy, Debug)]
pub struct Release(&'static str);

/// The release that the scripted libraries are built for.
pub const SCRIPTED: Release = Release("cuda-12.8");
/// The oldest release that is supported, the first with usable records of overhead, and the newest.
pub const OTHER_RELEASES: [Release; 3] =
    [Release("cuda-11.8"), Release("cuda-12.4"), Release("cuda-13.5")];

impl Release {
    /// The folder that stands for `site-packages`.
    pub fn packages(self) -> PathBuf {
        crate::tool(self.0)
    }

    /// Each wheel's file or folder at `relative`, of those that have one.
    fn in_wheels(self, relative: &str) -> Vec<PathBuf> {
        let wheels = fs::read_dir(self.packages().join("nvidia")).unwrap();
        let paths = wheels.map(|wheel| wheel.unwrap().path().join(relative));
        paths.filter(|path| path.exists()).collect()
    }

    /// A file of one of its wheels, such as `include/cupti.h` or `bin/ptxas`.
    pub fn file(self, relative: &str) -> PathBuf {
        self.in_wheels(relative).pop().unwrap_or_else(|| panic!("{self:?} has no {relative}"))
    }

    /// The C compiler's flags for its headers.
    pub fn include_flags(self) -> Vec<String> {
        let folders = self.in_wheels("include");
        folders.iter().map(|folder| format!("-isystem{}", folder.display())).collect()
    }
}

/// Builds the scripted libraries with `cc`, once in each process, and gives their folder.
pub fn folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = crate::workspace().join("target/tmp/scripted-cuda");
        fs::create_dir_all(&folder).unwrap();
        let real_cupti = format!("-DREAL_CUPTI={:?}", SCRIPTED.file("lib/libcupti.so.12"));
        let driver = folder.join("libcuda.so.1").display().to_string();
        build(&folder, "libcuda.so.1", "driver.c", &[]);
        build(&folder, "libcupti.so.12", "cupti.c", &[&real_cupti, &driver, "-Wl,-rpath,$ORIGIN"]);
        folder
    })
}

/// The variable by which a program finds the scripted libraries, and no others of their names.
pub fn environment() -> (&'static str, &'static Path) {
    ("LD_LIBRARY_PATH", folder())
}

/// The C compiler's flags for a program that links the scripted driver.
pub fn program_flags() -> Vec<String> {
    let mut flags = SCRIPTED.include_flags();
    flags.push(format!("-I{SOURCES}"));
    flags.push(folder().join("libcuda.so.1").display().to_string());
    flags
}

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/cuda");

fn build(folder: &Path, soname: &str, source: &str, flags: &[&str]) {
    // Another process may be using an earlier copy.
    let fresh = folder.join(process::id().to_string());
    let status = Command::new("cc")
        .args(["-O2", "-g", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread"])
        .arg(format!("-Wl,-soname,{soname}"))
        .args(SCRIPTED.include_flags())
        .arg(Path::new(SOURCES).join(source))
        .args(flags)
        .arg("-o")
        .arg(&fresh)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build the scripted {soname}");
    fs::rename(&fresh, folder.join(soname)).unwrap();
}
