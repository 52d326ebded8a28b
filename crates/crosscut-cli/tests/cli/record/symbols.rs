//! Names that are not in a program's own symbol table, and the hint when there are none.

use std::{fs, process::Command};

use super::{
    programs::{build, build_with, source},
    recorded::{Recorded, record, record_with},
    support::{Sandbox, stdout_of},
};

const BUILD_ID: &str = "0123456789abcdef0123456789abcdef01234567";
const PATH: [&str; 4] = ["main", "middle", "leaf", "spin"];

/// Runs `script` in a new folder, with `argument` as `$0`. It must leave a program called `callers`.
fn prepare(script: &str, argument: &str) -> (Sandbox, String) {
    let folder = Sandbox::new();
    stdout_of(Command::new("sh").args(["-ec", script, argument]).current_dir(folder.path(".")));
    let program = folder.path("callers").into_os_string().into_string().unwrap();
    (folder, program)
}

/// Records a stripped program whose debug file only a server in the folder `server` has.
fn record_stripped(folder: &Sandbox, server: Option<&str>) -> Recorded {
    let program = folder.path("callers");
    let run = record_with(&[], &[program.to_str().unwrap(), "plain"], |recorder| {
        recorder.env("DEBUGINFOD_CACHE_PATH", folder.path("cache")).env_remove("DEBUGINFOD_URLS");
        let url = server.map(|server| format!("file://{}", folder.path(server).display()));
        recorder.envs(url.map(|url| ("DEBUGINFOD_URLS", url)));
    });
    run.succeeded()
}

#[test]
fn mini_debug_info_names_a_stripped_program() {
    let script = r#"objcopy --only-keep-debug "$0" mini; objcopy --strip-debug mini; xz mini
        objcopy --strip-all --add-section .gnu_debugdata=mini.xz "$0" callers; rm mini.xz"#;
    let (_folder, program) = prepare(script, &build("callers.c", &[]));
    record(&[], &[&program, "plain"]).assert_called_through(&PATH);
}

#[test]
fn split_dwarf_gives_inlined_calls_from_its_files_or_their_package() {
    let compile = r#"cc -O2 -g -gsplit-dwarf $VERSION "$0" -o callers"#;
    let packed = format!("VERSION=-gdwarf-4; {compile}; dwp -e callers; rm *.dwo");
    for script in [compile, &packed] {
        let (_folder, program) = prepare(script, &source("odd_stacks.c"));
        record(&[], &[&program, "plain"]).assert_called_through(&["main", "leaf", "burn"]);
    }
}

#[test]
fn fortran_s_names_are_demangled_with_or_without_debug_information() {
    let modules = format!("-J{}", env!("CARGO_TARGET_TMPDIR"));
    for level in ["-g", "-g0"] {
        let program = build_with("gfortran", "solver.f90", &[&modules, "-fno-inline", level]);
        record(&[], &[&program]).assert_called_through(&["main", "heat::relax"]);
    }
}

#[test]
fn debuginfod_s_server_is_asked_only_when_named_and_its_cache_always() {
    let script = format!(
        r#"mkdir -p server/buildid/{BUILD_ID}
        objcopy --only-keep-debug "$0" server/buildid/{BUILD_ID}/debuginfo
        objcopy --strip-all "$0" callers"#
    );
    let built = build("callers.c", &[&format!("-Wl,--build-id=0x{BUILD_ID}")]);
    let (folder, _) = prepare(&script, &built);

    let unnamed = record_stripped(&folder, None);
    let hints = unnamed.notices("no-symbols");
    assert!(matches!(hints[..], [hint] if hint.contains("callers (")), "{}", unnamed.stderr);
    assert!(!folder.path("cache").exists());

    record_stripped(&folder, Some("server")).assert_called_through(&PATH);

    fs::remove_dir_all(folder.path("server")).unwrap();
    let cached = record_stripped(&folder, None);
    cached.assert_called_through(&PATH);
    assert!(cached.notices("no-symbols").is_empty());
}
