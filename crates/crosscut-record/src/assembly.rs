//! Assembles a trace that may be too large for memory.

use std::{
    fs::File,
    io::{self, Seek},
    path::Path,
};

use crosscut_assemble::{Overflow, Sources, assemble};
use crosscut_journal::Notice;
use crosscut_trace::{Trace, replace_file};
use rustix::fs::{Access, access, statvfs};

use crate::Error;

/// How a trace is to be made.
#[derive(Clone, Copy)]
pub(crate) struct Assembly<'a> {
    /// Where temporary files go if the journal's folder cannot take them.
    pub(crate) spare_folder: Option<&'a Path>,
    /// Whether all the events must be in memory at the end.
    pub(crate) keeps_events: bool,
}

/// A trace that is ready to be saved.
pub(crate) struct MadeTrace {
    pub(crate) trace: Trace,
    /// The whole trace in a file without a name, if `trace` has no events.
    pub(crate) file: Option<File>,
    pub(crate) is_damaged: bool,
}

impl<'a> Assembly<'a> {
    /// `notice` is added to the trace's own.
    pub(crate) fn run(
        self,
        mut sources: Sources<'a>,
        notice: Option<Notice>,
    ) -> Result<MadeTrace, Error> {
        let journal = sources.journal;
        let failed = |why: String| Error::BadJournal(journal.folder().into(), why);
        let needed_bytes = sources.outer.unwrap_or(journal).bytes_written();
        let mut folders = [journal.folder()].into_iter().chain(self.spare_folder);
        sources.overflow = folders.find(|folder| has_room(folder, needed_bytes)).map(|folder| {
            let mut overflow = Overflow::new(folder);
            overflow.most_events = overflow.most_events.filter(|_| !self.keeps_events);
            overflow
        });

        let assembled = assemble(sources).map_err(|error| failed(error.to_string()))?;
        let mut trace = assembled.trace;
        if let Some(notice) = notice {
            trace.run.add_notice(notice);
        }
        let file = assembled.spooled.map(|events| events.complete(&trace)).transpose();
        let file = file.map_err(|error| failed(error.to_string()))?;
        if file.is_some() {
            trace.events = Default::default();
        }
        Ok(MadeTrace { trace, file, is_damaged: assembled.is_damaged })
    }
}

impl MadeTrace {
    /// As [`Trace::save`].
    pub(crate) fn save(&self, path: &Path) -> io::Result<()> {
        let Some(mut file) = self.file.as_ref() else { return self.trace.save(path) };
        file.rewind()?;
        replace_file(path, |out| io::copy(&mut file, out).map(drop))
    }
}

fn has_room(folder: &Path, bytes: u64) -> bool {
    /// A small journal's temporary files still take a block each.
    const LEAST_BYTES: u64 = 16 << 20;
    let free_bytes = statvfs(folder).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    free_bytes >= bytes.max(LEAST_BYTES) && access(folder, Access::WRITE_OK).is_ok()
}
