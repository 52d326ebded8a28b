//! A reader gives what the whole trace would, a chunk at a time.

use std::{
    cell::Cell,
    fmt::Debug,
    io::{self, Cursor, Read, Seek, SeekFrom},
};

use crosscut_trace::*;

use crate::{
    everything::{GOLDEN_FILES, everything, with},
    framing::written,
};

fn all<T: Event, S: Source<Error: Debug>>(source: &S) -> Series<T> {
    let mut series = Series::default();
    source.for_each(|event| series.push(event)).unwrap();
    series
}

fn whole(reader: &Reader<impl Read + Seek>) -> Trace {
    with(reader.tables().clone(), |Trace { events, .. }| {
        (events.commands, events.calls, events.samples) = (all(reader), all(reader), all(reader));
        (events.spans, events.marks, events.readings) = (all(reader), all(reader), all(reader));
        (events.dependencies, events.thread_states) = (all(reader), all(reader));
    })
}

#[test]
fn it_reads_both_formats_at_every_verbosity() {
    use ProfilingVerbosity::{Detailed, LayerNamesOnly};
    for file in GOLDEN_FILES {
        let mut reader = Reader::new(Cursor::new(file)).unwrap();
        let mut trace = Trace::read(file).unwrap();
        assert_eq!(whole(&reader), trace);
        for level in [Detailed, LayerNamesOnly, ProfilingVerbosity::None] {
            reader.lower_verbosity(level).unwrap();
            trace.lower_verbosity(level).unwrap();
            assert_eq!(whole(&reader), trace);
        }
    }
}

#[test]
fn a_selection_cuts_what_lasts_and_keeps_what_gives_context() {
    let selection = with(Selection::default(), |it| it.range_ns = 1380..2100);
    let mut trace = everything();
    let mut reader = Reader::new(Cursor::new(written(&trace))).unwrap();
    trace.retain(selection.clone());
    reader.retain(selection);
    assert_eq!(whole(&reader), trace);

    let events = &trace.events;
    assert_eq!(Vec::from_iter(events.commands.iter().map(|it| it.enqueue_ns)), [1000]);
    assert_eq!(Vec::from_iter(events.calls.iter().map(|it| it.end_ns)), [2100]);
    assert!(events.spans.iter().all(|it| it.start_ns == 1380 && it.counters.is_empty()));
    assert_eq!(Vec::from_iter(events.thread_states.iter().map(|it| it.end_ns)), [1400, 2100]);
    assert_eq!((events.samples.len(), events.marks.len()), (2, 0));
    assert_eq!((events.readings.len(), events.dependencies.len()), (1, 3));
}

/// Counts the bytes that are read, and garbles them on request.
struct Watched<'a> {
    file: Cursor<Vec<u8>>,
    bytes_read: &'a Cell<usize>,
    is_garbled: &'a Cell<bool>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.bytes_read.set(self.bytes_read.get() + count);
        if self.is_garbled.get() {
            buffer.fill(7);
        }
        Ok(count)
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

#[test]
fn chunks_outside_a_range_are_not_read_and_a_file_that_changes_is_an_error() {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file).unwrap();
    for chunk in 0..10 {
        let times = (0..1000).map(|step| chunk * 1_000_000 + step * step);
        let samples = times.map(|ns| Sample::new(Id::at(0), ns)).collect();
        writer.events(&with(Events::default(), |events| events.samples = samples)).unwrap();
    }
    writer.finish(&with(everything(), |trace| trace.events = Events::default())).unwrap();

    let (bytes_read, is_garbled) = (&Cell::new(0), &Cell::new(false));
    let mut reader =
        Reader::new(Watched { file: Cursor::new(file), bytes_read, is_garbled }).unwrap();
    let whole_file = bytes_read.take();
    reader.retain(with(Selection::default(), |it| it.range_ns = 3_000_000..3_000_100));
    assert_eq!(all::<Sample, _>(&reader).len(), 10);
    assert!(bytes_read.get() < whole_file / 9, "{bytes_read:?} of {whole_file}");

    is_garbled.set(true);
    assert!(matches!(reader.for_each(|_: Sample| {}), Err(ReadError::Changed)));
}

#[test]
fn ranges_that_share_a_chunk_get_all_of_it_and_read_it_once() {
    let file = GOLDEN_FILES[GOLDEN_FILES.len() - 1];
    let (bytes_read, is_garbled) = (&Cell::new(0), &Cell::new(false));
    let reader =
        Reader::new(Watched { file: Cursor::new(file.to_vec()), bytes_read, is_garbled }).unwrap();
    let near = |range_ns| {
        let mut spans = Vec::new();
        reader.for_each_near(range_ns, |span: Span| spans.push(span)).unwrap();
        spans
    };
    let first = near(1400..1401);
    assert_eq!(first, Vec::from_iter(Trace::read(file).unwrap().events.spans.iter()));
    bytes_read.take();
    assert_eq!(near(1401..1402), first);
    assert_eq!(bytes_read.get(), 0);
}

#[test]
fn an_event_that_contradicts_the_tables_is_never_visited() {
    let trace = with(everything(), |it| it.events.marks.push(Mark::new(Id::at(9), Id::at(0), 1)));
    let reader = Reader::new(Cursor::new(written(&trace))).unwrap();
    let error = reader.for_each(|mark: Mark| assert_eq!(mark.thread, Id::at(1))).unwrap_err();
    assert!(error.to_string().contains("its marks contradict"), "{error}");
}
