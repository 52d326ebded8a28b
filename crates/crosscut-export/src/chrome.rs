//! Chrome's trace events, for Perfetto. Nothing is merged, and the output is streamed.

mod events;
mod samples;

use std::io::{self, Write};

use crosscut_trace::{Command, Launch, Outcome, Trace};
use foldhash::HashMap;
use serde_json::{Map, Value, json};

use self::events::{Event, Events, Lane};
use crate::timeline::{Slice, Subject, Track, slices};

/// Writes spans, calls, commands with an arrow from each enqueue, samples as a flame chart, and
/// counters.
pub fn write(trace: &Trace, mut out: impl Write) -> io::Result<()> {
    let notes = trace.run.warnings.iter().cloned().chain(crate::overview::lost(trace.run.lost));
    let about = json!({"command": trace.run.command, "warnings": Vec::from_iter(notes)});
    write!(out, r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#)?;
    let mut events = Events::new(trace, &mut out);
    let mut lanes = Lanes::default();
    for (number, slice) in (1..).zip(slices(trace)) {
        write_slice(trace, &mut events, &mut lanes, &slice, number)?;
    }
    samples::write(trace, &mut events)?;
    for reading in trace.events.readings.iter() {
        let counter = &trace.counters[reading.counter];
        let args = Map::from_iter([("value".into(), reading.value.into())]);
        let event = Event { args, ..Event::at("C", "counter", &counter.name, reading.time_ns) };
        events.write_to_process(Some(counter.process), event)?;
    }
    writeln!(out, "\n]}}")
}

fn write_slice(
    trace: &Trace,
    events: &mut Events<impl Write>,
    lanes: &mut Lanes,
    slice: &Slice,
    number: u64,
) -> io::Result<()> {
    let (name, _) = slice.subject.label(trace);
    let mut args: Map<_, Value> =
        slice.notes(trace).into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    let whole = |category| Event::between(category, name, slice.start_ns, slice.end_ns);
    let instant = |category| Event::at("i", category, name, slice.start_ns);
    let track = slice.subject.track(trace);
    let (event, lane) = match slice.subject {
        Subject::Run(_) => (whole("command"), lanes.place(track, slice, false)),
        Subject::Layer(_) => (whole("layer"), Lane::Main(track)),
        Subject::Span(..) => (whole("span"), lanes.place(track, slice, true)),
        Subject::Call(_) => (whole("call"), Lane::Main(track)),
        Subject::Mark(..) => (instant("mark"), Lane::Main(track)),
        Subject::Untimed(_) | Subject::Failed(_) => (instant("command"), Lane::Main(track)),
    };
    if let Some(command @ Command { outcome: Outcome::Timed(at), enqueue_ns, .. }) = slice.command {
        let queued = at.queued_ns.zip(at.submit_ns).map(|(from, to)| to.saturating_sub(from));
        let submitted = at.submit_ns.map(|submit| at.start_ns.saturating_sub(submit));
        args.extend([
            ("queued_ns".into(), queued.into()),
            ("submitted_ns".into(), submitted.into()),
        ]);

        if command.launch == Launch::Unknown {
            return events.write(lane, Event { args, ..event });
        }

        let host = Lane::Main(Track::Thread(trace.sites[command.site].thread));
        // A shared launch is drawn once, as a call.
        if command.launch == Launch::Own {
            let call = format!("enqueue {name}");
            events.write(host, Event::between("enqueue", &call, enqueue_ns, command.return_ns))?;
        }
        events.write(host, Event::flow("s", number, enqueue_ns))?;
        events.write(lane, Event { args, ..event })?;
        // Within the clock's error a command can seem to start early; no arrow may point back.
        return events.write(lane, Event::flow("f", number, at.start_ns.max(enqueue_ns)));
    }
    events.write(lane, Event { args, ..event })
}

/// Viewers drop slices that overlap without nesting, so those go to further lanes of their track.
#[derive(Default)]
struct Lanes(HashMap<Track, Vec<Vec<u64>>>);

impl Lanes {
    const LIMIT: usize = 256;

    fn place(&mut self, track: Track, slice: &Slice, may_nest: bool) -> Lane {
        // Each lane holds the ends of its open slices, innermost last.
        let lanes = self.0.entry(track).or_default();
        let fits = |open: &mut Vec<u64>| {
            while open.pop_if(|end_ns| *end_ns <= slice.start_ns).is_some() {}
            open.last().is_none_or(|&end_ns| may_nest && slice.end_ns <= end_ns)
        };
        let lane = lanes.iter_mut().position(fits).unwrap_or(lanes.len().min(Self::LIMIT));
        lanes.resize(lanes.len().max(lane + 1), Vec::new());
        lanes[lane].push(slice.end_ns);
        if lane == 0 { Lane::Main(track) } else { Lane::Overflow(track, lane) }
    }
}
