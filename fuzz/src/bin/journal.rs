//! The input is the entries of a journal's streams, the recorder's first, with `NEXTFILE` between them.
#![no_main]

use std::fs;

use crosscut_assemble::{Sources, assemble};
use crosscut_journal::{Journal, Settings};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::create(&folder.path().join("journal"), &Settings::default()).unwrap();
    for (words, id) in input.as_chunks::<8>().0.split(|word| word == b"NEXTFILE").zip(1..4) {
        let header = [u64::from_le_bytes(*b"XCUTSTRM"), 1, words.len() as u64, id, id, 0, 0, 0];
        let bytes = [header.map(u64::to_ne_bytes).as_flattened(), words.as_flattened()].concat();
        fs::write(journal.folder().join(format!("{id}.stream")), bytes).unwrap();
    }
    if let Ok(assembled) = assemble(Sources::new(&journal)) {
        crosscut_fuzz::exercise(&assembled.trace);
    }
});
