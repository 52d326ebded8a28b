//! Streams give back what was written.

use std::{fs, os::unix::fs::FileExt, thread};

use crosscut_journal::*;
use proptest::prelude::*;
use tempfile::TempDir;

fn fresh() -> (TempDir, Journal) {
    let folder = tempfile::tempdir().unwrap();
    let journal = Journal::create(&folder.path().join("journal"), &Settings::default()).unwrap();
    (folder, journal)
}

fn read_all(stream: &StoredStream) -> Result<Vec<String>, Error> {
    let (mut entries, mut all) = (stream.entries()?, Vec::new());
    while let Some((_, entry)) = entries.read()? {
        all.push(match entry {
            Entry::End(span) => format!("End({}, {})", span.stream(), span.index()),
            entry => format!("{entry:?}"),
        });
    }
    Ok(all)
}

#[test]
fn a_span_takes_sixteen_bytes() {
    let (_folder, journal) = fresh();
    let mut stream = journal.new_stream().unwrap();
    for _ in 0..100_000 {
        let span = stream.begin(1).unwrap();
        stream.end(span).unwrap();
    }
    let stored = &journal.inventory().unwrap().streams[0];
    assert_eq!((read_all(stored).unwrap().len(), stored.bytes() / 100_000), (200_000, 16));
}

#[test]
fn a_stream_with_one_span_takes_one_page() {
    let (_folder, journal) = fresh();
    let mut stream = journal.new_stream().unwrap();
    let span = stream.begin(1).unwrap();
    stream.end(span).unwrap();
    assert_eq!(fs::metadata(journal.folder().join("1.stream")).unwrap().len(), 4096);
    assert_eq!(read_all(&journal.inventory().unwrap().streams[0]).unwrap().len(), 2);
}

#[test]
fn reading_ahead_lengthens_a_busy_stream_and_changes_no_entry() {
    let (_folder, journal) = fresh();
    let mut stream = journal.new_stream().unwrap();
    let mut read_ahead = ReadAhead::new(&journal);
    assert!(!read_ahead.look());
    for round in 0..4 {
        (0..50_000).for_each(|index| _ = stream.begin(round * 50_000 + index).unwrap());
        assert!(read_ahead.look());
    }
    let stored = &journal.inventory().unwrap().streams[0];
    assert!(
        fs::metadata(journal.folder().join("1.stream")).unwrap().len() > stored.bytes() + (1 << 20)
    );
    let expected = (0..200_000).map(|label| format!("{:?}", Entry::Begin { label }));
    assert!(read_all(stored).unwrap().into_iter().eq(expected));
}

#[test]
fn threads_that_follow_each_other_share_a_stream() {
    let (_folder, journal) = fresh();
    install(Some(journal.clone()));
    for _ in 0..200 {
        let write = || with_stream(current().unwrap(), |stream| stream.begin(1));
        assert!(thread::spawn(write).join().unwrap().is_some());
    }
    let streams = journal.inventory().unwrap().streams;
    let entries: Vec<_> = streams.iter().flat_map(|stream| read_all(stream).unwrap()).collect();
    assert_eq!(entries.iter().filter(|entry| entry.starts_with("Begin")).count(), 200);
    assert!(streams.len() < 50, "{} streams", streams.len());
}

#[test]
fn an_existing_journal_is_never_overwritten() {
    let (_folder, journal) = fresh();
    assert!(Journal::create(journal.folder(), &Settings::default()).is_err());
    assert!(Journal::open(journal.folder()).is_ok());
}

#[test]
fn a_newer_or_cut_stream_says_which() {
    let (_folder, journal) = fresh();
    let mut stream = journal.new_stream().unwrap();
    (0..20_000).for_each(|_| stream.call(1).unwrap());
    drop(stream);
    let file = fs::File::options().write(true).open(journal.folder().join("1.stream")).unwrap();
    file.set_len(150_000).unwrap();
    assert!(matches!(read_all(&journal.inventory().unwrap().streams[0]), Err(Error::Damaged)));
    file.write_all_at(&9u64.to_ne_bytes(), 8).unwrap();
    assert!(matches!(journal.inventory().unwrap().unreadable[..], [(1, Error::Newer(9))]));
}

#[test]
fn ticks_convert_along_the_pairs() {
    let pair = |ticks: u64, ms: u64| TickPair { ticks: ticks * 1_000_000, ns: ms * 1_000_000 };
    let clock = TickClock::new(vec![pair(500, 200), pair(100, 100), pair(700, 300)]).unwrap();
    let times = [60, 300, 600, 900].map(|ticks| clock.ns(ticks * 1_000_000) / 1_000_000);
    assert_eq!(times, [90, 150, 250, 400]);
    assert!(TickClock::new(vec![pair(1, 1); 2]).is_none());
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(32))]

    #[test]
    fn entries_come_back_across_chunks(
        steps in prop::collection::vec((0..6u8, any::<[u64; 4]>(), 0..64u32), 0..3000),
    ) {
        let (_folder, journal) = fresh();
        let (mut stream, mut other) = (journal.new_stream().unwrap(), journal.new_stream().unwrap());
        let mut spans = vec![other.begin(1).unwrap()];
        let mut commands = vec![other.enqueue(1).unwrap()];
        let mut expected = Vec::new();
        for (kind, noise, shift) in steps {
            let (id, pick) = (noise[0] as u32 >> 8, noise[1] as usize);
            let text = "x".repeat(if pick % 97 == 0 { pick % 200_000 } else { pick % 200 });
            let entry = match kind {
                0 => stream.begin(id).map(|span| spans.push(span)).map(|()| Entry::Begin { label: id }),
                1 => stream.enqueue(id).map(|c| commands.push(c)).map(|()| Entry::Enqueue { site: id }),
                2 => stream.returned(id % 2 == 0).map(|()| Entry::Returned { refused: id % 2 == 0 }),
                3 => stream.record(&Record::Warning(&text)).map(|()| Entry::Record(Record::Warning(&text))),
                4 => {
                    let mut time = noise[3];
                    let [queued, submit, start, end] = noise.map(|gap| { time = time.wrapping_add(gap >> shift); time });
                    let times = Outcome::Times(crosscut_journal::DeviceTimes { queued, submit, start, end });
                    let command = commands[pick % commands.len()];
                    stream.outcome(command, times).map(|()| Entry::Outcome(command, times))
                }
                _ => {
                    let span = spans[pick % spans.len()];
                    stream.end(span).unwrap();
                    expected.push(format!("End({}, {})", span.stream(), span.index()));
                    continue;
                }
            };
            expected.push(format!("{:?}", entry.unwrap()));
        }
        prop_assert_eq!(read_all(&journal.inventory().unwrap().streams[0]).unwrap(), expected);
    }
}
