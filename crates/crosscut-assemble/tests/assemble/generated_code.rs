//! Names for code that a runtime generates.

use std::fs;

use crosscut_journal::{Address, Code, Note};

use crate::script::{PID, Script};

/// A jitdump that names one byte of code.
fn jitdump(address: u64, name: &str) -> Vec<u8> {
    const MAGIC: u32 = 0x4A69_5444;
    const HEADER_BYTES: u32 = 40;
    const CODE_LOAD: u32 = 0;
    const CODE_LOAD_BYTES: u32 = 56;
    let name_and_code = [name.as_bytes(), b"\0", &[0xC3]].concat();
    let record_bytes = CODE_LOAD_BYTES + name_and_code.len() as u32;
    [
        // The magic, version, size, machine, padding and process; then the time and flags.
        [MAGIC, 1, HEADER_BYTES, 0, 0, PID].map(u32::to_le_bytes).concat(),
        [0, 0].map(u64::to_le_bytes).concat(),
        // The record's kind, size and time; its process and thread.
        [CODE_LOAD, record_bytes, 0, 0, PID, PID].map(u32::to_le_bytes).concat(),
        // The code's two addresses, size and number.
        [address, address, 1, 0].map(u64::to_le_bytes).concat(),
        name_and_code,
    ]
    .concat()
}

#[test]
fn a_frame_from_before_a_jitdump_is_announced_does_not_hide_its_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("jit.dump");
    fs::write(&path, jitdump(0x2000, "hot")).unwrap();
    let stack_at =
        |address| Note::Stack { parent: None, frame: Some(Address { code: 0, address }) };

    let mut script = Script::new();
    script.note(Note::Code(Code::Anonymous { pid: PID }));
    script.note(stack_at(0x1000));
    script.note(Note::JitDump { pid: PID, path: path.as_os_str().as_encoded_bytes().into() });
    script.note(stack_at(0x2000));

    let trace = script.trace();
    let names: Vec<_> = trace.functions.iter().map(|(_, function)| &function.name).collect();
    assert_eq!(names, ["[generated code]", "hot"]);
}
