//! What must hold of any trace that a reader accepts.

use std::io;

use crosscut_analysis::Report;
use crosscut_export::{firefox, text};
use crosscut_trace::Trace;

/// It can be saved, opened again, reported and exported.
pub fn exercise(trace: &Trace) {
    let mut file = Vec::new();
    trace.write(&mut file).expect("the trace can be written");
    assert_eq!(&Trace::read(&file[..]).expect("the trace can be read back"), trace);
    text::report(&Report::of(trace));
    firefox::write(trace, &mut io::sink()).expect("a sink takes anything");
}
