//! Compares each release's layout with its own headers, and with the list in a running interpreter.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    os::unix::fs::FileExt,
    process::{Command, Stdio},
};

use super::*;

const PRELUDE: &str = "
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>
";

const PRINT_RUNTIME: &str = "import ctypes, sys; \
    print(ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, '_PyRuntime')), flush=True); \
    sys.stdin.read()";

impl Memory for File {
    fn read(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.read_exact_at(bytes, address).ok()
    }
}

fn layout_of(release: &str, minor: u8) -> Layout {
    let mut python = Command::new(crosscut_testkit::tool(&format!("python-{release}/bin/python")));
    python.args(["-c", PRINT_RUNTIME]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut python = python.spawn().unwrap();
    let line = BufReader::new(python.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let memory = File::open(format!("/proc/{}/mem", python.id())).unwrap();
    let layout = Layout::of(minor, &memory, line.parse().unwrap()).unwrap();
    python.wait().unwrap();
    layout
}

/// Each offset, with the structure and the field that it is of.
fn fields(layout: &Layout) -> Vec<(u64, &'static str)> {
    let Layout { frame, code, object, .. } = layout;
    let mut all = vec![
        (layout.first_interpreter, "_PyRuntimeState, interpreters.head"),
        (layout.next_interpreter, "PyInterpreterState, next"),
        (layout.next_thread, "PyThreadState, next"),
        (layout.thread_id, "PyThreadState, thread_id"),
        (code.file, "PyCodeObject, co_filename"),
        (code.first_line, "PyCodeObject, co_firstlineno"),
        (object.type_of, "PyObject, ob_type"),
        (object.length(), "PyASCIIObject, length"),
        (object.length(), "PyVarObject, ob_size"),
        (object.string_hash(), "PyASCIIObject, hash"),
        (object.string_state(), "PyASCIIObject, state"),
        (object.bytes_data(), "PyBytesObject, ob_sval"),
        (object.type_name(), "PyTypeObject, tp_name"),
        (object.type_basic_size(), "PyTypeObject, tp_basicsize"),
        (object.ascii_size, "PyCompactUnicodeObject, utf8_length"),
        (object.compact_size, "PyUnicodeObject, data"),
    ];
    let c_frames = layout.c_frames.unwrap_or(CFrames { innermost: 0, previous: 0 });
    let by_release = [
        (9..=10, layout.first_thread, "PyInterpreterState, tstate_head"),
        (11..=14, layout.first_thread, "PyInterpreterState, threads.head"),
        (9..=10, layout.current_frame, "PyThreadState, frame"),
        (11..=12, layout.current_frame, "_PyCFrame, current_frame"),
        (13..=14, layout.current_frame, "PyThreadState, current_frame"),
        (10..=12, c_frames.innermost, "PyThreadState, cframe"),
        (10..=10, c_frames.previous, "CFrame, previous"),
        (11..=12, c_frames.previous, "_PyCFrame, previous"),
        (9..=10, frame.previous, "PyFrameObject, f_back"),
        (9..=10, frame.code, "PyFrameObject, f_code"),
        (9..=10, frame.instruction, "PyFrameObject, f_lasti"),
        (11..=14, frame.previous, "_PyInterpreterFrame, previous"),
        (11..=12, frame.code, "_PyInterpreterFrame, f_code"),
        (13..=14, frame.code, "_PyInterpreterFrame, f_executable"),
        (11..=12, frame.instruction, "_PyInterpreterFrame, prev_instr"),
        (13..=14, frame.instruction, "_PyInterpreterFrame, instr_ptr"),
        (11..=11, frame.entry_mark, "_PyInterpreterFrame, is_entry"),
        (12..=14, frame.entry_mark, "_PyInterpreterFrame, owner"),
        (9..=10, frame.owner, "PyFrameObject, f_gen"),
        (11..=14, frame.owner, "_PyInterpreterFrame, owner"),
        (9..=10, code.name, "PyCodeObject, co_name"),
        (11..=14, code.name, "PyCodeObject, co_qualname"),
        (9..=9, code.line_table, "PyCodeObject, co_lnotab"),
        (10..=14, code.line_table, "PyCodeObject, co_linetable"),
        (11..=14, code.size, "PyCodeObject, co_code_adaptive"),
    ];
    let applying = by_release.into_iter().filter(|(minors, ..)| minors.contains(&layout.minor));
    all.extend(applying.map(|(_, offset, field)| (offset, field)));
    all
}

#[test]
#[ignore = "needs the Pythons that --full installs"]
fn each_layout_is_that_of_its_release_s_headers() {
    for (release, minor) in crosscut_testkit::PYTHONS {
        let mut source = PRELUDE.to_string();
        for (offset, field) in fields(&layout_of(release, minor)) {
            source += &format!("_Static_assert(offsetof({field}) == {offset}, \"{field}\");\n");
        }
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("check.c");
        fs::write(&file, source).unwrap();
        let headers = crosscut_testkit::tool(&format!("python-{release}/include/python{release}"));
        let mut compiler = Command::new("cc");
        compiler.args(["-fsyntax-only", "-w", "-I"]).arg(&headers);
        let output = compiler.arg("-I").arg(headers.join("internal")).arg(file).output().unwrap();
        assert!(output.status.success(), "{release}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
