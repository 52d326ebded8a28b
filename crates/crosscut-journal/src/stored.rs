//! Finds a journal's streams on disk, and what is left of each.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::atomic::Ordering::SeqCst,
};

use crate::{
    Entries, Error, Journal, SpanId, TickPair,
    layout::{self, control, stream},
};

/// The streams of a journal at one moment.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inventory {
    /// Those that can be read, at least in part, in the order that they were started.
    pub streams: Vec<StoredStream>,
    /// The IDs of those whose files cannot be read, each with the cause.
    pub unreadable: Vec<(u32, Error)>,
    /// How many were started and written, but now have no file or an empty one.
    pub missing: u64,
}

/// A stream as it was at one moment. Its writer may still be adding to it.
#[derive(Clone, Debug)]
pub struct StoredStream {
    pub(crate) id: u32,
    pub(crate) path: PathBuf,
    pub(crate) stored_bytes: u64,
    /// As much of the live chunk as the file holds.
    pub(crate) live: Vec<u8>,
    /// How much it should hold.
    pub(crate) live_bytes: u64,
    /// The spans and the commands in the stored chunks, or zeros if the writer did not say.
    pub(crate) stored_counts: [u64; 2],
    latest: Option<TickPair>,
}

impl Inventory {
    pub(crate) fn take(journal: &Journal) -> Result<Self, Error> {
        // The order of these three steps keeps a stream that starts meanwhile from seeming missing.
        let started = journal.field(control::LAST_STREAM).load(SeqCst).min(SpanId::MOST_STREAMS);
        let unfinished = journal.field(control::UNFINISHED_STREAMS).load(SeqCst);
        let files = fs::read_dir(journal.folder())?;

        let mut inventory = Self::default();
        let mut found = 0;
        for file in files {
            let path = file?.path();
            let Some(id) = id_of(&path) else { continue };
            match StoredStream::open(id, path) {
                Ok(None) => continue,
                Ok(Some(stream)) => inventory.streams.push(stream),
                Err(error) => inventory.unreadable.push((id, error)),
            }
            found += u64::from(u64::from(id) <= started);
        }
        inventory.streams.sort_by_key(StoredStream::id);
        inventory.unreadable.sort_by_key(|(id, _)| *id);
        // The first release's writers leave only their error when they cannot make a stream.
        let is_explained = unfinished == 0 && journal.failure().is_some();
        if !is_explained {
            inventory.missing = started.saturating_sub(found).saturating_sub(unfinished);
        }
        Ok(inventory)
    }
}

fn id_of(path: &Path) -> Option<u32> {
    let name = path.file_name()?.to_str()?;
    let id: u32 = name.strip_suffix(stream::EXTENSION)?.strip_suffix('.')?.parse().ok()?;
    (1..=SpanId::MOST_STREAMS).contains(&u64::from(id)).then_some(id)
}

impl StoredStream {
    /// `None` if the file has no header and no stored chunk, as when its writer died while making it.
    fn open(id: u32, path: PathBuf) -> Result<Option<Self>, Error> {
        let mut file = File::open(&path)?;
        loop {
            let header = read_header(&file)?;
            match (header[stream::MAGIC], header[stream::VERSION]) {
                (stream::SIGNATURE, ..=layout::VERSION) => {}
                (stream::SIGNATURE, version) => return Err(Error::Newer(version)),
                _ => return Self::without_header(id, path, &file),
            }
            let (stored, live_words) = stream::split(header[stream::STATE]);
            let live_bytes = live_words as u64 * 8;
            let mut live = Vec::new();
            file.seek(SeekFrom::Start(stream::LIVE as u64 * 8))?;
            (&file).take(live_bytes).read_to_end(&mut live)?;
            // If the writer stored its chunk meanwhile, the copy may mix two.
            if stream::split(read_header(&file)?[stream::STATE]).0 != stored {
                continue;
            }
            return Ok(Some(Self {
                id,
                path,
                stored_bytes: stored * 8,
                live,
                live_bytes,
                stored_counts: [header[stream::STORED_SPANS], header[stream::STORED_COMMANDS]],
                latest: Some(TickPair {
                    ticks: header[stream::PAIR],
                    ns: header[stream::PAIR + 1],
                }),
            }));
        }
    }

    /// The file's length tells where the stored chunks end. Nothing tells where the live one does.
    fn without_header(id: u32, path: PathBuf, file: &File) -> Result<Option<Self>, Error> {
        let stored_bytes = file.metadata()?.len().saturating_sub(stream::STORED as u64 * 8);
        Ok((stored_bytes > 0).then(|| Self {
            id,
            path,
            stored_bytes,
            live: Vec::new(),
            live_bytes: stream::CAPACITY as u64 * 8,
            stored_counts: [0; 2],
            latest: None,
        }))
    }

    /// Its number within the journal.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The size of its entries.
    pub fn bytes(&self) -> u64 {
        self.stored_bytes + self.live_bytes
    }

    /// The last time that its writer read both clocks; `None` if its header is damaged.
    pub fn latest(&self) -> Option<TickPair> {
        self.latest
    }

    /// Reads from the start.
    pub fn entries(&self) -> Result<Entries<'_>, Error> {
        Entries::new(self)
    }
}

/// What a short file lacks of it is zeros.
pub(crate) fn read_header(file: &File) -> io::Result<[u64; stream::LIVE]> {
    let mut header = [[0; 8]; stream::LIVE];
    file.read_at(header.as_flattened_mut(), 0)?;
    Ok(header.map(u64::from_ne_bytes))
}
