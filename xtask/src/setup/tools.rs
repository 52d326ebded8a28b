//! What Debian lacks, installed without root under `target/tools`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::packages;
use crate::shell;

/// A folder under `target/tools`, with what goes in it.
pub(crate) struct Tool {
    folder: &'static str,
    installer: Installer,
    packages: &'static str,
}

#[derive(PartialEq)]
enum Installer {
    Npm,
    /// A Python environment of its own.
    Venv,
    /// The files of wheels, without their dependencies. Comes after [`PYTHON`], whose pip it uses.
    Wheels,
    Conda,
    /// A program that cargo compiles.
    Cargo,
    /// The files of one of the system's packages, which is not installed.
    Deb,
}

pub(crate) const NODE: Tool = Tool {
    folder: "node",
    installer: Installer::Npm,
    packages: "@firefox-devtools/profiler-cli@0.10.0 typescript@5.9 @biomejs/biome@2.6 playwright-core@1.64",
};

pub(crate) const PYTHON: Tool = Tool {
    folder: "python",
    installer: Installer::Venv,
    packages: "pyopencl numpy tinygrad==0.14.* nvtx nvidia-nvtx duckdb pandas pyarrow ruff==0.17.* mypy==2.5.*",
};

/// What builds the wheel.
pub(crate) const MATURIN: Tool = Tool {
    folder: "maturin",
    installer: Installer::Venv,
    packages: "maturin==1.17.* ziglang==0.15.*",
};

/// The reader of PyTorch's traces that the importer is measured against. It fails with pandas 3.
pub(crate) const HTA: Tool = Tool {
    folder: "hta",
    installer: Installer::Venv,
    packages: "HolisticTraceAnalysis==0.5.0 pandas==2.*",
};

/// NVIDIA's OpenCL loader, which ignores layers.
pub(crate) const NVIDIA_LOADER: Tool =
    Tool { folder: "nvidia-loader", installer: Installer::Wheels, packages: "nvidia-cuda-opencl" };

/// The headers, CUPTI and assembler that the scripted CUDA libraries are built and checked with.
pub(crate) const CUDA: Tool = Tool {
    folder: "cuda-12.8",
    installer: Installer::Wheels,
    packages: "nvidia-cuda-cupti-cu12==12.8.* nvidia-cuda-runtime-cu12==12.8.* nvidia-cuda-nvcc-cu12==12.8.*",
};

/// Other releases of CUDA, and two of NVIDIA's real drivers: for CUDA 12.9 and for 13.2.
pub(crate) const MORE_CUDA: &[Tool] = &[
    Tool {
        folder: "cuda-11.8",
        installer: Installer::Wheels,
        packages: "nvidia-cuda-cupti-cu11==11.8.* nvidia-cuda-runtime-cu11==11.8.* nvidia-cuda-nvcc-cu11==11.8.*",
    },
    Tool {
        folder: "cuda-12.4",
        installer: Installer::Wheels,
        packages: "nvidia-cuda-cupti-cu12==12.4.* nvidia-cuda-runtime-cu12==12.4.* nvidia-cuda-nvcc-cu12==12.4.*",
    },
    Tool {
        folder: "cuda-13.5",
        installer: Installer::Wheels,
        packages: "nvidia-cuda-cupti==13.5.* nvidia-cuda-runtime==13.5.* nvidia-cuda-crt==13.5.* nvidia-cuda-nvcc==13.5.*",
    },
    Tool { folder: "libcuda-575", installer: Installer::Conda, packages: "cuda-compat-impl=575" },
    Tool { folder: "libcuda-595", installer: Installer::Conda, packages: "cuda-compat-impl=595" },
];

/// The Khronos loader, which PyPI has only inside the wheel of Intel's driver.
pub(crate) const KHRONOS_LOADER: Tool = Tool {
    folder: "khronos-loader",
    installer: Installer::Venv,
    packages: "--no-deps intel-opencl-rt intel-cmplr-lib-rt",
};

/// Mesa's OpenCL driver. Installing it would add platforms to every program on the machine.
pub(crate) const RUSTICL: Tool =
    Tool { folder: "rusticl", installer: Installer::Deb, packages: "mesa-opencl-icd" };

/// Compares the crates' API with that of a release.
pub(crate) const SEMVER_CHECKS: Tool = Tool {
    folder: "semver-checks",
    installer: Installer::Cargo,
    packages: "cargo-semver-checks@0.47.0",
};

/// Other runtimes than Debian's.
pub(crate) const CONDA: &[Tool] = &[
    Tool { folder: "papi-7.2", installer: Installer::Conda, packages: "papi=7.2.0" },
    Tool { folder: "pocl-7", installer: Installer::Conda, packages: "pocl-cpu=7 ocl-icd" },
    Tool { folder: "python-3.8", installer: Installer::Conda, packages: "python=3.8" },
    Tool { folder: "python-3.9", installer: Installer::Conda, packages: "python=3.9" },
    Tool { folder: "python-3.10", installer: Installer::Conda, packages: "python=3.10" },
    Tool { folder: "python-3.11", installer: Installer::Conda, packages: "python=3.11" },
    Tool { folder: "python-3.12", installer: Installer::Conda, packages: "python=3.12 pyopencl" },
    Tool { folder: "python-3.13", installer: Installer::Conda, packages: "python=3.13" },
    Tool { folder: "python-3.14", installer: Installer::Conda, packages: "python=3.14" },
    Tool {
        folder: "python-3.14t",
        installer: Installer::Conda,
        packages: "python-freethreading=3.14",
    },
];

/// The workspace's `rust-version` with other targets, and a later one, as that has no macOS target.
pub(crate) const RUST: &[Tool] = &[
    Tool {
        folder: "apple-rust",
        installer: Installer::Conda,
        packages: "rust=1.94.0 rust-std-aarch64-apple-darwin=1.94.0",
    },
    Tool {
        folder: "oldest-rust",
        installer: Installer::Conda,
        packages: "rust=1.88 rust-std-aarch64-unknown-linux-gnu=1.88 rust-std-x86_64-pc-windows-msvc=1.88",
    },
];

/// Intel's OpenCL driver for CPUs, about 800 MB. It is `lib/libintelocl.so`.
pub(crate) const INTEL: Tool = Tool {
    folder: "intel",
    installer: Installer::Venv,
    packages: "intel-opencl-rt intel-cmplr-lib-rt",
};

/// A path beneath `target/tools`.
pub(crate) fn path(relative: &str) -> PathBuf {
    shell::root().join("target/tools").join(relative)
}

/// The `PATH`, with a folder beneath `target/tools` at its front.
pub(crate) fn path_with(relative: &str) -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([path(relative)].into_iter().chain(env::split_paths(&inherited)))?)
}

/// Those of `wanted` that are absent, half installed, or made from another list of packages.
pub(super) fn missing<'a>(wanted: &[&'a Tool]) -> Result<Vec<&'a Tool>> {
    let is_current =
        |tool: &Tool| fs::read_to_string(tool.stamp()).is_ok_and(|it| it == tool.packages);
    let missing: Vec<_> = wanted.iter().copied().filter(|tool| !is_current(tool)).collect();
    ensure!(
        shell::exists("micromamba") || missing.iter().all(|it| it.installer != Installer::Conda),
        "cannot install conda-forge's runtimes: micromamba is not on the PATH; \
         install it, or leave out --full"
    );
    Ok(missing)
}

impl Tool {
    fn stamp(&self) -> PathBuf {
        path(self.folder).join(".installed")
    }

    pub(super) fn plan(&self) -> String {
        let source = match self.installer {
            Installer::Npm => "npm",
            Installer::Venv | Installer::Wheels => "PyPI",
            Installer::Conda => "conda-forge",
            Installer::Cargo => "crates.io",
            Installer::Deb => "apt",
        };
        format!("from {source} into target/tools/{}: {}", self.folder, self.packages)
    }

    pub(super) fn install(&self) -> Result<()> {
        let folder = path(self.folder);
        let (program, arguments, takes_folder) = match self.installer {
            Installer::Npm => {
                fs::create_dir_all(&folder)?;
                ("npm".into(), "install --loglevel=error --no-audit --no-fund --prefix", true)
            }
            Installer::Venv => {
                shell::run(shell::command("/usr/bin/python3").args(["-m", "venv"]).arg(&folder))?;
                (folder.join("bin/python"), "-m pip install --quiet", false)
            }
            Installer::Wheels => {
                let arguments = "-m pip install --quiet --upgrade --no-deps --target";
                (path("python/bin/python"), arguments, true)
            }
            Installer::Conda => {
                // micromamba will not use what an interrupted run left.
                if folder.exists() {
                    fs::remove_dir_all(&folder)?;
                }
                let arguments = "create --quiet --yes --override-channels -c conda-forge --prefix";
                ("micromamba".into(), arguments, true)
            }
            Installer::Deb => {
                packages::unpack(self.packages, &folder)?;
                return Ok(fs::write(self.stamp(), self.packages)?);
            }
            Installer::Cargo => ("cargo".into(), "install --quiet --locked --root", true),
        };
        let mut command = shell::command(program);
        command.args(arguments.split(' ')).args(takes_folder.then_some(&folder));
        shell::run(command.args(self.packages.split(' ')))
            .with_context(|| format!("cannot install target/tools/{}", self.folder))?;
        Ok(fs::write(self.stamp(), self.packages)?)
    }
}
