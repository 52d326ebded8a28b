//! What must hold of any trace that a reader accepts.

use std::io;

use crosscut_analysis::{Filter, Report};
use crosscut_export::{firefox, text};
use crosscut_trace::{Reader, Trace};

/// It can be saved, opened again, reported and exported.
pub fn exercise(trace: &Trace) {
    let mut file = Vec::new();
    trace.write(&mut file).expect("the trace can be written");
    assert_eq!(&Trace::read(&file[..]).expect("the trace can be read back"), trace);
    text::report(&Report::of(trace));
    firefox::write(trace, &mut io::sink()).expect("a sink takes anything");
}

/// Reporting from a file in chunks gives a report or an error, whatever the file holds.
pub fn read_in_chunks(file: &[u8]) {
    let Ok(mut reader) = Reader::new(io::Cursor::new(file)) else { return };
    let mut filter = Filter::default();
    filter.from_ns = Some(1200);
    if let Ok(window) = filter.narrow(&mut reader) {
        drop(Report::read(&reader, &window));
    }
}
