//! The input is a trace, and also edits to the golden trace's sections, made behind valid checksums.
#![no_main]

#[path = "../../../crates/crosscut-trace/tests/trace/framing.rs"]
#[allow(dead_code)]
mod framing;

use std::sync::LazyLock;

use crosscut_trace::Trace;

static GOLDEN: LazyLock<Vec<framing::Section>> = LazyLock::new(|| {
    framing::sections(include_bytes!("../../../crates/crosscut-trace/tests/golden/v1.crosscut"))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut sections = GOLDEN.clone();
    for &[section, place, action, byte] in input.as_chunks().0 {
        let payload = &mut sections[usize::from(section) % GOLDEN.len()].1;
        let place = usize::from(place) % (payload.len() + 1);
        let removed = (place + usize::from(action & 1)).min(payload.len());
        payload.splice(place..removed, std::iter::repeat_n(byte, usize::from(action >> 1) % 10));
    }
    for file in [input, &framing::Forge::file(&sections)] {
        if let Ok(trace) = Trace::read(file) {
            crosscut_fuzz::exercise(&trace);
        }
    }
});
