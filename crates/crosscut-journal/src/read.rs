//! Decodes a stream.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::PathBuf,
};

use crate::{
    CommandId, Entry, Error, Outcome, Record, SpanId, TickPair,
    layout::{self, stream, word},
};

/// A stream as it was at one moment. Its writer may still be adding to it.
#[derive(Clone, Debug)]
pub struct StoredStream {
    id: u32,
    path: PathBuf,
    stored_bytes: u64,
    live: Vec<u8>,
    latest: TickPair,
}

impl StoredStream {
    /// `None` for another kind of file, or one whose writer died before finishing its header.
    pub(crate) fn open(path: PathBuf) -> Result<Option<Self>, Error> {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(stream::EXTENSION));
        let id = name.and_then(|name| name.strip_suffix('.')?.parse::<u32>().ok());
        let Some(id) = id.filter(|id| (1..=SpanId::MOST_STREAMS).contains(&u64::from(*id))) else {
            return Ok(None);
        };
        let file = File::open(&path)?;
        let read_header = || {
            let mut header = [[0; 8]; stream::LIVE];
            file.read_at(header.as_flattened_mut(), 0).map(|_| header.map(u64::from_ne_bytes))
        };
        loop {
            let header = read_header()?;
            match (header[stream::MAGIC], header[stream::VERSION]) {
                (0, _) => return Ok(None),
                (stream::SIGNATURE, ..=layout::VERSION) => {}
                (stream::SIGNATURE, version) => return Err(Error::Newer(version)),
                _ => return Err(Error::Damaged),
            }
            let (stored, live) = stream::split(header[stream::STATE]);
            let mut live = vec![0; live * 8];
            file.read_exact_at(&mut live, stream::LIVE as u64 * 8).map_err(cut_short)?;
            // If the writer stored its chunk meanwhile, the copy may mix two.
            if stream::split(read_header()?[stream::STATE]).0 == stored {
                let latest = TickPair { ticks: header[stream::PAIR], ns: header[stream::PAIR + 1] };
                return Ok(Some(Self { id, path, stored_bytes: stored * 8, live, latest }));
            }
        }
    }

    /// Its number within the journal.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The size of its entries.
    pub fn bytes(&self) -> u64 {
        self.stored_bytes + self.live.len() as u64
    }

    /// The last time that its writer read both clocks.
    pub fn latest(&self) -> TickPair {
        self.latest
    }

    /// Reads from the start.
    pub fn entries(&self) -> Result<Entries, Error> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(stream::STORED as u64 * 8))?;
        let (stored, live) = (file.take(self.stored_bytes), io::Cursor::new(self.live.clone()));
        Ok(Entries {
            input: BufReader::with_capacity(1 << 16, stored.chain(live)),
            end: self.bytes(),
            stream: self.id,
            at: Place::default(),
            payload: Vec::new(),
        })
    }
}

fn cut_short(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::UnexpectedEof { Error::Damaged } else { error.into() }
}

/// A place between two entries.
#[derive(Debug, Default)]
struct Place {
    bytes: u64,
    base_ticks: u64,
    ticks: u64,
    spans: u64,
    commands: u64,
}

/// Reads a stream's entries in order.
#[derive(Debug)]
pub struct Entries {
    input: BufReader<io::Chain<io::Take<File>, io::Cursor<Vec<u8>>>>,
    end: u64,
    stream: u32,
    at: Place,
    payload: Vec<u8>,
}

impl Entries {
    /// The next entry with its ticks, or `None` at the end.
    #[inline]
    pub fn read(&mut self) -> Result<Option<(u64, Entry<'_>)>, Error> {
        let (kind, argument, low) = loop {
            if self.at.bytes >= self.end {
                return Ok(None);
            }
            match word::unpack(self.word()?) {
                (word::RECORD, 0, word::PADDING) => {}
                (word::RECORD, 0, _) => self.at.base_ticks = self.word()?,
                head => break head,
            }
        };
        if kind != word::TIMES {
            self.at.ticks = self.at.base_ticks.wrapping_add(low);
        }
        self.at.spans += u64::from(matches!(kind, word::BEGIN | word::RESUME));
        self.at.commands += u64::from(kind == word::ENQUEUE);
        let back_from = |count: u64| count.checked_sub(argument.into()).ok_or(Error::Damaged);
        let ticks = self.at.ticks;
        let entry = match kind {
            word::BEGIN => Entry::Begin { label: argument },
            word::RESUME => Entry::Resume { label: argument },
            word::END => Entry::End(SpanId::first(0, self.stream).plus(back_from(self.at.spans)?)),
            word::ENQUEUE => Entry::Enqueue { site: argument },
            word::CALL => Entry::Call { site: argument },
            word::RETURNED => Entry::Returned { refused: argument != 0 },
            word::TIMES => {
                let command = CommandId::new(self.stream, back_from(self.at.commands)?);
                let (queued, gaps) = (self.word()?, self.word()?);
                let submit = queued.wrapping_add(gaps >> 32);
                let start = submit.wrapping_add(u64::from(gaps as u32));
                Entry::Outcome(
                    command,
                    Outcome::Times([queued, submit, start, start.wrapping_add(low)]),
                )
            }
            _ => self.record(argument as usize)?,
        };
        Ok(Some((ticks, entry)))
    }

    #[inline]
    fn word(&mut self) -> Result<u64, Error> {
        let mut bytes = [0; 8];
        self.input.read_exact(&mut bytes).map_err(cut_short)?;
        self.at.bytes += 8;
        Ok(u64::from_ne_bytes(bytes))
    }

    fn record(&mut self, length: usize) -> Result<Entry<'_>, Error> {
        self.payload.clear();
        while self.payload.len() < length {
            let word = self.word()?;
            self.payload.extend(word.to_le_bytes());
        }
        Ok(match postcard::from_bytes(&self.payload[..length]).or(Err(Error::Damaged))? {
            Record::End(span) => Entry::End(span),
            Record::Outcome(command, outcome) => Entry::Outcome(command, outcome),
            record => Entry::Record(record),
        })
    }
}
