//! What subcommands say of their work, and the check that they may save it.

use std::{
    io::{self, BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use crosscut_trace::check_replaceable;

/// Fails if saving a trace at `path` would displace a file that is not one.
pub(crate) fn check_output(path: &Path) -> Result<()> {
    check_replaceable(path).map_err(|why| {
        anyhow!("refusing to replace {}: {why}; choose another output", path.display())
    })
}

/// Prints on standard output. A reader that has left does not change the exit status.
pub(crate) fn print(text: &str) -> Result<()> {
    unless_reader_left(io::stdout().lock().write_all(text.as_bytes()))
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = match serde_json::to_writer_pretty(&mut out, value) {
        Err(error) if !error.is_io() => return Err(error.into()),
        written => written.map_err(io::Error::from),
    };
    unless_reader_left(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
}

fn unless_reader_left(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

/// Says something on standard error, which may be closed.
pub(crate) fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "crosscut: {}", crosscut_export::text::printable(text));
}

/// Tells of a trace that was made from other files.
pub(crate) fn announce(output: &Path, content: &str, warnings: &[String]) {
    warnings.iter().for_each(|warning| remark(&format!("warning: {warning}")));
    remark(&format!("wrote {} ({content})", output.display()));
}
