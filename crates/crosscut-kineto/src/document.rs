//! Reads the object that is the whole file.
//!
//! Its keys come in any order. Four are used, and the rest are skipped unread, since they can hold
//! the whole environment of the job.

use std::io::Read;

use crosscut_import::{Input, Timeline, UNNAMED};
use crosscut_trace::Trace;

use crate::{
    ReadError,
    convert::Converter,
    event::Event,
    json::{self, Rules, Scanner, Stop},
    notices,
    stream::Stream,
};

/// What the file says outside its events.
#[derive(Default)]
struct Header {
    has_event_list: bool,
    /// The Unix time at which the events' clock reads 0.
    base_ns: i64,
    rank: Option<u32>,
    ranks: Option<u32>,
    device_names: Vec<(u32, String)>,
}

/// Reads a trace of PyTorch's profiler, which may be gzipped.
///
/// # Errors
///
/// If it cannot be read, is cut short, is not such a trace, or is past a limit. An event that is
/// not valid JSON is no error: it is repaired or left out, and a notice counts it.
pub fn read(input: impl Read) -> Result<Trace, ReadError> {
    let mut stream = Stream::new(Input::new(input)?.into_text());
    let mut converter = Converter::default();
    let mut header = Header::default();

    stream.scan(|scanner| scanner.expect(b'{'))?;
    while !stream.scan(|scanner| scanner.accept(b'}'))? {
        let key = stream.scan(|scanner| scanner.key().map(<[u8]>::to_vec))?;
        if key == b"traceEvents" {
            header.has_event_list = true;
            read_events(&mut stream, &mut converter)?;
            stream.scan(|scanner| scanner.accept(b','))?;
        } else {
            stream.scan(|scanner| header.read_value(&key, scanner))?;
        }
    }
    stream.expect_end()?;

    if !header.has_event_list {
        return Err(ReadError::NoEventList);
    }
    Ok(header.finish(converter.finish()?))
}

fn read_events(stream: &mut Stream<impl Read>, converter: &mut Converter) -> Result<(), ReadError> {
    stream.scan(|scanner| scanner.expect(b'['))?;
    while !stream.scan(|scanner| scanner.accept(b']'))? {
        let outcome = stream.try_scan(|scanner, rules| {
            let event = Event::scan(scanner)?;
            end_of_value(scanner, b']')?;
            converter.add(&event, rules == Rules::Lenient || scanner.met_bare_word);
            Ok(())
        })?;
        if outcome.is_none() {
            converter.count_unreadable();
            stream.skip(json::length_of_broken_object)?;
            stream.scan(|scanner| scanner.accept(b','))?;
        }
    }
    Ok(())
}

/// Consumes the comma after a value. A value that is followed by anything else but the `closer` of
/// its container has been misread.
fn end_of_value(scanner: &mut Scanner<'_>, closer: u8) -> Result<(), Stop> {
    if scanner.peek()? == closer { Ok(()) } else { scanner.expect(b',') }
}

impl Header {
    /// Reading the same value again changes nothing, so a scan may be repeated.
    fn read_value(&mut self, key: &[u8], scanner: &mut Scanner<'_>) -> Result<(), Stop> {
        match (key, scanner.peek()?) {
            (b"baseTimeNanoseconds", _) => {
                self.base_ns = json::integer(scanner.value()?).unwrap_or(0);
            }
            (b"distributedInfo", b'{') => scanner.object(|scanner, key| {
                let value = scanner.value()?;
                match key {
                    b"rank" => self.rank = small_number(value),
                    b"world_size" => self.ranks = small_number(value),
                    _ => {}
                }
                Ok(())
            })?,
            (b"deviceProperties", b'[') => self.device_names = device_names(scanner)?,
            _ => drop(scanner.value()?),
        }
        end_of_value(scanner, b'}')
    }

    fn finish(self, mut timeline: Timeline) -> Trace {
        for (device, name) in self.device_names {
            timeline.name_device(device, name);
        }
        let mut trace = timeline.finish(Some(self.base_ns));
        trace.run.ranks = self.ranks;
        if let Some(notice) = notices::of_trace(&trace) {
            trace.run.add_notice(notice);
        }
        for process in trace.processes.rows_mut() {
            process.rank = self.rank;
            if process.name == UNNAMED {
                process.name = "PyTorch".into();
            }
        }
        trace
    }
}

fn device_names(scanner: &mut Scanner<'_>) -> Result<Vec<(u32, String)>, Stop> {
    let mut names = Vec::new();
    scanner.list(|scanner| {
        let (mut id, mut name) = (None, None);
        scanner.object(|scanner, key| {
            let value = scanner.value()?;
            match key {
                b"id" => id = small_number(value),
                b"name" => name = Some(json::decode(value).text),
                _ => {}
            }
            Ok(())
        })?;
        names.extend(id.zip(name));
        Ok(())
    })?;
    Ok(names)
}

fn small_number(value: &[u8]) -> Option<u32> {
    json::integer(value)?.try_into().ok()
}
