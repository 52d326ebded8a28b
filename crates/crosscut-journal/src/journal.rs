//! The folder that a recording's processes share.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, FileExt},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{
            AtomicU32, AtomicU64,
            Ordering::{Relaxed, SeqCst},
        },
    },
};

use crosscut_verbosity::ProfilingVerbosity;

use crate::{
    Error, Inventory, Shared, SpanId, Stream, TickPair,
    layout::{self, control},
    ticks,
};

/// What the writers are asked to record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How much to say of each event.
    pub verbosity: ProfilingVerbosity,
    /// Whether to walk the stack at each enqueue.
    pub enqueue_stacks: bool,
    /// The events to read as each span begins and ends.
    pub counters: Vec<String>,
}

/// What can fail to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// A CPU sample.
    Sample,
    /// A device command.
    Command,
    /// A span or mark.
    Span,
}

/// A handle on a journal. Clones share it.
#[derive(Clone, Debug)]
pub struct Journal(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    folder: PathBuf,
    control: Shared<{ control::WORDS }>,
    settings: Settings,
    serial: u32,
}

impl Journal {
    /// Makes `folder`, which must not exist, private to the user.
    pub fn create(folder: &Path, settings: &Settings) -> Result<Self, Error> {
        DirBuilder::new().mode(0o700).create(folder)?;
        let fill = || {
            let file = File::create_new(folder.join(control::FILE))?;
            let page = Shared::<{ control::WORDS }>::create(&file)?;
            file.write_all_at(settings.counters.join("\n").as_bytes(), control::WORDS as u64 * 8)?;
            let uses_tsc = ticks::tsc_is_trusted();
            let first = TickPair::now(uses_tsc);
            for (place, value) in [
                (control::VERSION, layout::VERSION),
                (control::VERBOSITY, i32::from(settings.verbosity) as u64),
                (control::ENQUEUE_STACKS, settings.enqueue_stacks.into()),
                (control::USES_TSC, uses_tsc.into()),
                (control::FIRST_PAIR, first.ticks),
                (control::FIRST_PAIR + 1, first.ns),
                (control::MAGIC, control::SIGNATURE),
            ] {
                page.words()[place].store(value, Relaxed);
            }
            Self::open(folder)
        };
        fill().inspect_err(|_| drop(fs::remove_dir_all(folder)))
    }

    /// Opens a journal of any version: its control page only gains fields, and each stream states
    /// its own version.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::open_with(folder, |path| {
            Shared::open(&File::options().read(true).write(true).open(path)?)
        })
    }

    /// Opens a journal only to read it, which works on a read-only disk. Its counts of what was
    /// lost stay as they are now.
    pub fn open_to_read(folder: &Path) -> Result<Self, Error> {
        Self::open_with(folder, |path| Shared::copy_of(&fs::read(path)?))
    }

    fn open_with(
        folder: &Path,
        open_page: impl FnOnce(&Path) -> io::Result<Shared<{ control::WORDS }>>,
    ) -> Result<Self, Error> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let foreign = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound if !folder.exists() => Error::Io(error),
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Error::NotAJournal,
            io::ErrorKind::UnexpectedEof => Error::Damaged,
            _ => Error::Io(error),
        };
        let path = folder.join(control::FILE);
        let page = open_page(&path).map_err(foreign)?;
        let field = |place: usize| page.words()[place].load(Relaxed);
        if field(control::MAGIC) != control::SIGNATURE {
            return Err(Error::NotAJournal);
        }
        let bytes = fs::read(&path)?;
        let names = String::from_utf8_lossy(bytes.get(control::WORDS * 8..).unwrap_or_default());
        let settings = Settings {
            verbosity: (field(control::VERBOSITY) as i32).try_into().or(Err(Error::Damaged))?,
            enqueue_stacks: field(control::ENQUEUE_STACKS) != 0,
            counters: names.lines().map(String::from).collect(),
        };
        // The program may change its working folder.
        let folder = std::path::absolute(folder)?;
        let serial = OPENED.fetch_add(1, Relaxed) + 1;
        Ok(Self(Arc::new(Inner { folder, control: page, settings, serial })))
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// What it asks of writers.
    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// A number above 0 that no other journal opened by this process has.
    #[inline]
    pub fn serial(&self) -> u32 {
        self.0.serial
    }

    /// Starts a stream for the caller alone.
    pub fn new_stream(&self) -> Result<Stream, Error> {
        self.field(control::UNFINISHED_STREAMS).fetch_add(1, SeqCst);
        let id = self.field(control::LAST_STREAM).fetch_add(1, SeqCst) + 1;
        let stream = match id {
            ..=SpanId::MOST_STREAMS => Stream::create(self, id as u32),
            _ => Err(rustix::io::Errno::NFILE.into()),
        };
        let stream = stream.inspect_err(|error| self.note_failure(error))?;
        self.field(control::UNFINISHED_STREAMS).fetch_sub(1, SeqCst);
        Ok(stream)
    }

    /// Every stream as it is now, and those that are gone.
    pub fn inventory(&self) -> Result<Inventory, Error> {
        Inventory::take(self)
    }

    /// An ID for a queue, the same in no other process; `None` after four billion.
    pub fn new_queue_id(&self) -> Option<u32> {
        u32::try_from(self.field(control::LAST_QUEUE).fetch_add(1, Relaxed) + 1).ok()
    }

    /// An ID above 0 for a label, the same in no other process; `None` after 16 million.
    pub fn new_label_id(&self) -> Option<u32> {
        let id = self.field(control::LAST_LABEL).fetch_add(1, Relaxed) + 1;
        u32::try_from(id).ok().filter(|id| *id <= layout::word::MOST_ARGUMENT)
    }

    /// Whether writers should begin nothing new for now.
    #[inline]
    pub fn is_paused(&self) -> bool {
        self.field(control::PAUSED).load(Relaxed) != 0
    }

    /// Pauses or resumes the writers of every process.
    pub fn set_paused(&self, paused: bool) {
        self.field(control::PAUSED).store(paused.into(), Relaxed);
    }

    /// Counts what could not be written. This needs no room on the disk.
    #[cold]
    pub fn lose(&self, what: Loss, count: u64) {
        self.field(control::LOST + what as usize).fetch_add(count, Relaxed);
    }

    /// How many could not be written.
    pub fn lost(&self, what: Loss) -> u64 {
        self.field(control::LOST + what as usize).load(Relaxed)
    }

    /// About how much room its streams take.
    pub fn bytes_written(&self) -> u64 {
        self.field(control::BYTES_WRITTEN).load(Relaxed)
    }

    /// The first error that stopped a stream.
    pub fn failure(&self) -> Option<io::Error> {
        let code = self.field(control::FAILURE).load(Relaxed);
        (code != 0).then(|| io::Error::from_raw_os_error(code as i32))
    }

    /// Counts a panic that the agent caught. This needs no stream.
    pub fn note_panic(&self) {
        self.field(control::PANICS).fetch_add(1, Relaxed);
    }

    /// How many panics the agent caught.
    pub fn panics(&self) -> u64 {
        self.field(control::PANICS).load(Relaxed)
    }

    /// The moment at which it was made, on both clocks. The first release did not keep that.
    pub fn first_pair(&self) -> Option<TickPair> {
        let ticks = self.field(control::FIRST_PAIR).load(Relaxed);
        let ns = self.field(control::FIRST_PAIR + 1).load(Relaxed);
        (ns != 0).then_some(TickPair { ticks, ns })
    }

    /// The present moment on both clocks.
    pub fn now(&self) -> TickPair {
        TickPair::now(self.uses_tsc())
    }

    pub(crate) fn stream_path(&self, id: u32) -> PathBuf {
        self.folder().join(format!("{id}.{}", layout::stream::EXTENSION))
    }

    pub(crate) fn uses_tsc(&self) -> bool {
        self.field(control::USES_TSC).load(Relaxed) != 0
    }

    pub(crate) fn note_failure(&self, error: &io::Error) {
        let code = error.raw_os_error().unwrap_or(libc::EIO) as u64;
        let _ = self.field(control::FAILURE).compare_exchange(0, code, Relaxed, Relaxed);
    }

    #[inline]
    pub(crate) fn field(&self, place: usize) -> &AtomicU64 {
        &self.0.control.words()[place]
    }
}
