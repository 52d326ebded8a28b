//! Builds the programs in `programs/`.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::Command,
    sync::{Arc, Mutex, OnceLock},
};

use super::support::{Sandbox, stdout_of};

/// The path of a file in `programs/`.
pub(crate) fn source(file: &str) -> String {
    format!("{}/tests/cli/record/programs/{file}", env!("CARGO_MANIFEST_DIR"))
}

/// Compiles a C or C++ file, optimised and without frame pointers, and gives the program's path.
///
/// It is named after the file, and is built once for each set of `flags`.
pub(crate) fn build(file: &str, flags: &[&str]) -> String {
    build_with(if file.ends_with(".c") { "cc" } else { "c++" }, file, flags)
}

/// As [`build`], with a compiler that takes GCC's flags.
pub(crate) fn build_with(compiler: &str, file: &str, flags: &[&str]) -> String {
    static BUILT: Mutex<BTreeMap<String, Arc<OnceLock<String>>>> = Mutex::new(BTreeMap::new());
    let variant =
        format!("{compiler}{file}{}", flags.concat()).replace(|c: char| !c.is_alphanumeric(), "_");
    let built = BUILT.lock().unwrap().entry(variant.clone()).or_default().clone();
    let compile = || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(&variant[variant.len().saturating_sub(200)..]);
        fs::create_dir_all(&folder).unwrap();
        // Another test process may be running an earlier copy.
        let fresh = folder.join(std::process::id().to_string());
        let mut compiler = Command::new(compiler);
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

/// Compiles `busy.go` in `folder` as `name`, with more arguments for `go build` before the file.
pub(crate) fn busy_go(folder: &Sandbox, name: &str, arguments: &[&str]) -> String {
    fs::copy(source("busy.go"), folder.path("busy.go")).unwrap();
    let mut go = Command::new("go");
    go.env("GOCACHE", format!("{}/go", env!("CARGO_TARGET_TMPDIR"))).current_dir(folder.path("."));
    stdout_of(go.args(["build", "-o", name]).args(arguments).arg("busy.go"));
    folder.path(name).into_os_string().into_string().unwrap()
}

/// Builds `annotated.c`, whose scenes are found by name.
pub(crate) fn annotated() -> String {
    build("annotated.c", &[&crosscut_testkit::nvtx_headers(), "-rdynamic"])
}
