//! Look-ups in programs compiled here, against their source and against binutils.
#![cfg(target_os = "linux")]

use std::{fs, path::Path, process::Command};

use crosscut_symbols::{OpenError, Symbols};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");

/// A folder in which a shell command has built `app`.
struct Built(tempfile::TempDir);

impl Built {
    fn new(command: &str) -> Self {
        let built = Self(tempfile::tempdir().unwrap());
        built.run(command);
        built
    }

    fn c(flags: &str) -> Self {
        Self::new(&format!(r#"cc -O1 -g -Wl,--build-id {flags} "$SRC/inline.c" -o app"#))
    }

    fn run(&self, command: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", command])
            .env("SRC", PROGRAMS)
            .current_dir(&self.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The number that begins the first line of output that ends with `ending`.
    fn listed(&self, command: &str, ending: &str) -> u64 {
        let listing = self.run(command);
        let line = listing.lines().find(|line| line.ends_with(ending)).expect(ending);
        u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap()
    }

    fn address(&self, symbol: &str) -> u64 {
        self.listed("nm app", &format!(" {symbol}"))
    }

    fn symbols(&self) -> Symbols {
        let path = self.0.path().join("app");
        let symbols = Symbols::open(&fs::File::open(&path).unwrap(), &path).unwrap();
        symbols.with_debug_folder(self.0.path().join("installed"))
    }
}

fn names(symbols: &Symbols, address: u64) -> Vec<String> {
    symbols.frames(address).into_iter().map(|frame| frame.name).collect()
}

/// Checks each frame's name, and that it points at the line of `source` marked for it.
#[track_caller]
fn assert_frames(symbols: &Symbols, address: u64, source: &str, expected: &[&str]) {
    assert_eq!(names(symbols, address), expected);
    let path = Path::new(PROGRAMS).join(source);
    let text = fs::read_to_string(&path).unwrap();
    for frame in symbols.frames(address) {
        let short = frame.name.split('(').next().unwrap().rsplit("::").next().unwrap();
        let line = text.lines().nth(frame.line.unwrap() as usize - 1).unwrap();
        assert!(line.contains(&format!("line of {short}")), "{frame:?} points at {line}");
        assert_eq!(frame.file.as_deref(), path.to_str());
    }
}

#[track_caller]
fn assert_c_frames(symbols: &Symbols, probe: u64) {
    assert_frames(symbols, probe, "inline.c", &["outer", "middle", "innermost"]);
}

#[test]
fn inlined_calls_come_outermost_first_in_every_form_of_dwarf() {
    for flags in ["-gdwarf-4", "-gdwarf-5 -no-pie", "-gz=zlib", "-shared -fPIC", "-static"] {
        let built = Built::c(flags);
        assert_c_frames(&built.symbols(), built.address("probe"));
    }
    for compression in ["zlib-gnu", "zstd"] {
        let built = Built::c("");
        built.run(&format!("objcopy --compress-debug-sections={compression} app"));
        assert_c_frames(&built.symbols(), built.address("probe"));
    }
}

#[test]
fn cpp_names_are_demangled_and_qualified() {
    let built = Built::new(r#"c++ -O1 -g "$SRC/templates.cpp" -o app"#);
    let expected = ["grid::sweep(int)", "grid::Cell<float>::relax(float)"];
    assert_frames(&built.symbols(), built.address("probe"), "templates.cpp", &expected);
}

#[test]
fn rust_names_are_demangled_without_their_hash() {
    for mangling in ["", "-C symbol-mangling-version=v0"] {
        let built = Built::new(&format!(
            r#"rustc -O -g -A named_asm_labels {mangling} "$SRC/modules.rs" -o app"#
        ));
        let expected = ["modules::grid::sweep", "modules::grid::relax"];
        assert_frames(&built.symbols(), built.address("probe"), "modules.rs", &expected);
    }
}

#[test]
fn without_dwarf_the_symbol_table_names_functions() {
    let built = Built::c("-g0");
    let symbols = built.symbols();
    let frames = symbols.frames(built.address("probe"));
    assert_eq!((frames.len(), frames[0].name.as_str(), frames[0].line), (1, "outer", None));
    assert_eq!(names(&symbols, built.address("__exported_before")), ["exported_before"]);
    assert_eq!(names(&symbols, built.address("sizeless") + 1), ["sizeless"]);
    assert_eq!(names(&symbols, built.address("nowhere")), [""; 0]);
    assert_eq!(names(&symbols, u64::MAX), [""; 0]);
}

#[test]
fn a_stripped_function_has_a_start_but_not_its_neighbours_name() {
    for flags in ["-shared -fPIC", "-rdynamic -Wl,--no-eh-frame-hdr"] {
        let built = Built::c(flags);
        let [probe, outer, main] = ["probe", "outer", "main"].map(|name| built.address(name));
        built.run("strip app");
        let symbols = built.symbols();
        assert_eq!(names(&symbols, probe), [""; 0]);
        assert_eq!(symbols.function_start(probe), Some(outer));
        assert_eq!(names(&symbols, main + 1), ["main"]);
        assert!(symbols.defined_names().any(|name| name == "exported_before"));
        assert!(!symbols.defined_names().any(|name| name == "puts" || name == "outer"));
    }
}

#[test]
fn stubs_are_named_as_objdump_names_them() {
    let mut layouts = vec!["", "-Wl,-z,now", "-no-pie"];
    if cfg!(target_arch = "x86_64") {
        layouts.push("-fcf-protection -Wl,-z,ibtplt");
    }
    for flags in layouts {
        let built = Built::c(&format!("-s {flags}"));
        let symbols = built.symbols();
        let finalize = (flags != "-no-pie").then_some("__cxa_finalize@plt");
        for stub in ["puts@plt", "getenv@plt"].into_iter().chain(finalize) {
            let address = built.listed("objdump -d app", &format!("<{stub}>:"));
            assert_eq!(names(&symbols, address), [stub], "{flags}");
            assert_eq!(names(&symbols, address + 4), [stub], "{flags}");
        }
    }
}

#[test]
fn a_linked_debug_file_is_found_in_each_usual_place_unless_it_is_stale() {
    let built = Built::c("");
    let probe = built.address("probe");
    built.run("objcopy --only-keep-debug app app.dbg; objcopy -S --add-gnu-debuglink=app.dbg app");
    assert_c_frames(&built.symbols(), probe);
    built.run("mkdir .debug; mv app.dbg .debug");
    assert_c_frames(&built.symbols(), probe);
    let mirror = format!("installed{}", built.0.path().display());
    built.run(&format!("mkdir -p '{mirror}'; mv .debug/app.dbg '{mirror}'"));
    assert_c_frames(&built.symbols(), probe);
    built.run(&format!("echo >> '{mirror}/app.dbg'"));
    assert_eq!(names(&built.symbols(), probe), [""; 0]);
}

#[test]
fn a_debug_file_is_found_by_build_id_unless_it_has_another() {
    let built = Built::c("-Wl,--build-id=0xabcdef0123");
    let probe = built.address("probe");
    let installed = "installed/.build-id/ab/cdef0123.debug";
    built.run(&format!(
        "mkdir -p installed/.build-id/ab; objcopy --only-keep-debug app {installed}; strip app"
    ));
    assert_eq!(built.symbols().build_id(), Some(&[0xab, 0xcd, 0xef, 0x01, 0x23][..]));
    assert_c_frames(&built.symbols(), probe);
    built.run(&format!(r#"cc -O1 -g -Wl,--build-id=0x9999999999 "$SRC/inline.c" -o {installed}"#));
    assert_eq!(names(&built.symbols(), probe), [""; 0]);
}

#[test]
fn names_that_dwz_moved_to_a_supplement_are_found() {
    let built = Built::c("");
    built.run("cp app twin; dwz -m common.debug app twin");
    assert_c_frames(&built.symbols(), built.address("probe"));
    built.run("rm common.debug");
    assert_eq!(names(&built.symbols(), built.address("probe")), ["outer"]);
}

#[test]
fn a_deleted_file_and_an_image_in_memory_read_like_any_other() {
    let built = Built::c("");
    let (probe, path) = (built.address("probe"), built.0.path().join("app"));
    let (file, bytes) = (fs::File::open(&path).unwrap(), fs::read(&path).unwrap());
    built.run("rm app");
    let deleted = Symbols::open(&file, &path).unwrap();
    std::thread::spawn(move || assert_c_frames(&deleted, probe)).join().unwrap();
    assert_c_frames(&Symbols::from_bytes(bytes).unwrap(), probe);
}

#[test]
fn a_file_offset_becomes_an_address() {
    let built = Built::c("-no-pie");
    let command = r"objdump -dF app | sed -n 's/.* <main> (File Offset: 0x\(.*\)):$/\1 main/p'";
    let offset = built.listed(command, "main");
    assert_eq!(built.symbols().address_of_offset(offset), Some(built.address("main")));
    assert_eq!(built.symbols().address_of_offset(u64::MAX), None);
}

#[test]
fn a_damaged_file_is_refused_or_read_but_never_panics() {
    let built = Built::c("");
    let addresses = [built.address("probe"), built.listed("objdump -d app", "<puts@plt>:")];
    let whole = fs::read(built.0.path().join("app")).unwrap();
    for bytes in [&b""[..], b"#!/bin/sh\nexit 0\n", &whole[..whole.len() / 2]] {
        assert!(matches!(Symbols::from_bytes(bytes.to_vec()), Err(OpenError::NotElf(_))));
    }
    let mut named = 0;
    for at in (0..whole.len()).step_by(7).filter(|&at| whole[at] != 0) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0xff;
        if let Ok(symbols) = Symbols::from_bytes(bytes) {
            named += addresses.iter().filter(|&&at| !symbols.frames(at).is_empty()).count();
        }
    }
    assert!(named > 0);
}
