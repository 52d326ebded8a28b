//! Tells the user about a trace that was made from other files.

use std::{
    io::{self, Write},
    path::Path,
};

/// Prints on standard error, which leaves standard output free to be the trace.
pub(crate) fn announce(output: &Path, content: &str, warnings: &[String]) -> io::Result<()> {
    let mut out = io::stderr().lock();
    let warnings = warnings.iter().map(|warning| format!("warning: {warning}"));
    for line in warnings.chain([format!("wrote {} ({content})", output.display())]) {
        writeln!(out, "crosscut: {}", line.replace(char::is_control, "\u{fffd}"))?;
    }
    Ok(())
}
