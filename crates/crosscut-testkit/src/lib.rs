//! What Crosscut's tests share.

#[cfg(target_os = "linux")]
pub mod counting;
#[cfg(target_os = "linux")]
pub mod cuda;
#[cfg(target_os = "linux")]
pub mod driver;
#[cfg(feature = "script")]
pub mod script;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

/// The releases of Python that `--full` installs as `python-RELEASE`, with their minor versions.
pub const PYTHONS: [(&str, u8); 7] = [
    ("3.9", 9),
    ("3.10", 10),
    ("3.11", 11),
    ("3.12", 12),
    ("3.13", 13),
    ("3.14", 14),
    ("3.14t", 14),
];

/// The root of the workspace.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("crates lie two folders deep")
}

/// A path beneath `target/tools`, where `cargo xtask test` installs what Debian lacks.
///
/// Panics if it is missing, so that a test never passes by skipping its subject.
pub fn tool(path: &str) -> PathBuf {
    let path = workspace().join("target/tools").join(path);
    assert!(path.exists(), "{} is missing; run `cargo xtask test --full`", path.display());
    path
}

/// The C compiler's flag for NVIDIA's NVTX headers.
pub fn nvtx_headers() -> String {
    let script = "import glob, nvidia; print(glob.glob(nvidia.__path__[0] + '/*/include/nvtx3/..')[0], end='')";
    let found = std::process::Command::new(tool("python/bin/python")).args(["-c", script]).output();
    format!("-I{}", String::from_utf8(found.unwrap().stdout).unwrap())
}

/// Settings under which a property test tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
