//! The input is a trace, and also edits to each format's golden trace, made behind valid checksums.
#![no_main]

#[path = "../../../crates/crosscut-trace/tests/trace/framing.rs"]
#[allow(dead_code)]
mod framing;

use crosscut_trace::Trace;

const GOLDEN: [&[u8]; 2] = [
    include_bytes!("../../../crates/crosscut-trace/tests/golden/v1.crosscut"),
    include_bytes!("../../../crates/crosscut-trace/tests/golden/v2.crosscut"),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [first, second] = GOLDEN.map(|golden| edited(golden, input));
    for file in [input, &first, &second] {
        crosscut_fuzz::read_in_chunks(file);
        if let Ok(trace) = Trace::read(file) {
            crosscut_fuzz::exercise(&trace);
        }
    }
});

fn edited(golden: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut sections = framing::sections(golden);
    let count = sections.len();
    for &[section, place, action, byte] in edits.as_chunks().0 {
        let section = &mut sections[usize::from(section) % count];
        let place = usize::from(place);
        if action >= 0xe0 && !section.description.is_empty() {
            let place = place % section.description.len();
            section.description[place] = byte;
            continue;
        }
        let place = place % (section.payload.len() + 1);
        let removed = (place + usize::from(action & 1)).min(section.payload.len());
        let inserted = std::iter::repeat_n(byte, usize::from(action >> 1) % 10);
        section.payload.splice(place..removed, inserted);
    }
    framing::Forge::file(framing::version(golden), &sections)
}
