//! Builds the programs in `programs/`.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::Command,
    sync::{Arc, Mutex, OnceLock},
};

use super::support::stdout_of;

/// The path of a file in `programs/`.
pub(crate) fn source(file: &str) -> String {
    format!("{}/tests/cli/record/programs/{file}", env!("CARGO_MANIFEST_DIR"))
}

/// Compiles a C or C++ file, optimised and without frame pointers, and gives the program's path.
///
/// It is named after the file, and is built once for each set of `flags`.
pub(crate) fn build(file: &str, flags: &[&str]) -> String {
    static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<String>>>> = Mutex::new(BTreeMap::new());
    let variant = format!("{file}{}", flags.concat()).replace(|c: char| !c.is_alphanumeric(), "_");
    let built = BUILT.lock().unwrap().entry(variant.clone()).or_default().clone();
    let compile = || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(&variant[variant.len().saturating_sub(200)..]);
        fs::create_dir_all(&folder).unwrap();
        // Another test process may be running an earlier copy.
        let fresh = folder.join(std::process::id().to_string());
        let mut compiler = Command::new(if file.ends_with(".c") { "cc" } else { "c++" });
        compiler.args([
            "-O2",
            "-g",
            "-fomit-frame-pointer",
            "-fno-optimize-sibling-calls",
            "-pthread",
        ]);
        stdout_of(
            compiler.args(["-Wall", "-Werror", &source(file)]).args(flags).arg("-o").arg(&fresh),
        );
        let program = folder.join(Path::new(file).file_stem().unwrap());
        fs::rename(fresh, &program).unwrap();
        program.into_os_string().into_string().unwrap()
    };
    built.get_or_init(compile).clone()
}

/// As [`build`], for a program that links OpenCL.
pub(crate) fn opencl(file: &str) -> String {
    build(file, &["-lOpenCL"])
}

/// Builds `annotated.c`, whose scenes are found by name.
pub(crate) fn annotated() -> String {
    build("annotated.c", &[&crosscut_testkit::nvtx_headers(), "-rdynamic"])
}
