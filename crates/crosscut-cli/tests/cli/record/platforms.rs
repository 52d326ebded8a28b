//! The loaders and drivers that programs are run on.

use std::{ffi::OsString, fs, path::PathBuf, process::Command};

use crosscut_testkit::{driver, tool};

use super::{
    programs::build,
    recorded::{Recorded, record_with},
    support::stdout_of,
};

/// A choice of loader and driver, as the environment makes it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Platform(Vec<(&'static str, OsString)>);

impl Platform {
    /// Debian's PoCL and loader.
    pub(crate) fn pocl() -> Self {
        Self::default()
    }

    /// conda-forge's PoCL and loader.
    pub(crate) fn pocl_7() -> Self {
        Self::default().with("LD_LIBRARY_PATH", tool("pocl-7/lib"))
    }

    pub(crate) fn oclgrind() -> Self {
        Self::default().with("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so")
    }

    pub(crate) fn intel() -> Self {
        Self::default().with("OCL_ICD_VENDORS", tool("intel/lib/libintelocl.so"))
    }

    /// Mesa's driver on its CPU renderer.
    pub(crate) fn rusticl() -> Self {
        let libraries = entry(tool("rusticl/usr/lib"), std::env::consts::ARCH);
        let platform =
            Self::default().with("OCL_ICD_VENDORS", libraries.join("libRusticlOpenCL.so.1"));
        platform.with("RUSTICL_ENABLE", "llvmpipe").with("LP_CL", "1")
    }

    pub(crate) fn scripted() -> Self {
        let (name, value) = driver::environment();
        Self::default().with(name, value)
    }

    pub(crate) fn through_nvidias_loader(self) -> Self {
        self.with("LD_LIBRARY_PATH", nvidias_loader().parent().unwrap())
    }

    pub(crate) fn through_khronos_loader(self) -> Self {
        self.with("LD_LIBRARY_PATH", tool("khronos-loader/lib"))
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.0.push((name, value.into()));
        self
    }

    /// What `command` prints with no profiler; it must succeed.
    pub(crate) fn bare(&self, command: &[&str]) -> String {
        stdout_of(Command::new(command[0]).args(&command[1..]).envs(self.0.clone()))
    }

    /// Records `command`, whatever its exit status.
    pub(crate) fn try_record(&self, options: &[&str], command: &[&str]) -> Recorded {
        record_with(options, command, |recorder| _ = recorder.envs(self.0.clone()))
    }

    #[track_caller]
    pub(crate) fn record(&self, command: &[&str]) -> Recorded {
        self.try_record(&[], command).succeeded()
    }

    /// Records one scene of `queues.c`.
    #[track_caller]
    pub(crate) fn play(&self, scene: &str) -> Recorded {
        self.record(&[&scenes("queues.c"), scene])
    }
}

/// Builds a program that includes `scenes.h`.
pub(crate) fn scenes(file: &str) -> String {
    build(file, &["-lOpenCL", "-rdynamic"])
}

/// The only entry of `folder` whose name begins with `prefix`.
fn entry(folder: PathBuf, prefix: &str) -> PathBuf {
    let mut entries = fs::read_dir(&folder).unwrap().map(Result::unwrap);
    let found = entries.find(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    found.unwrap_or_else(|| panic!("no {prefix}* in {}", folder.display())).path()
}

pub(crate) fn nvidias_loader() -> PathBuf {
    entry(tool("nvidia-loader/nvidia"), "cu").join("lib/libOpenCL.so.1")
}

pub(crate) fn pyopencls_loader() -> PathBuf {
    entry(entry(tool("python/lib"), "python").join("site-packages/pyopencl/.libs"), "libOpenCL")
}

impl Recorded {
    /// How many commands there were, how many failed, and how many are untimed.
    pub(crate) fn tally(&self) -> [u64; 3] {
        ["count", "failed", "untimed"].map(|field| self.sum("commands", field))
    }
}
