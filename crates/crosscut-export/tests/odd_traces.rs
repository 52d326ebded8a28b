//! Traces that the reader accepts, but that no recording would make.

use crosscut_analysis::{Diff, Filter, Report};
use crosscut_export::{Profile, Weight, chrome, firefox, folded, html, pprof, text};
use crosscut_testkit::script::Script;
use crosscut_trace::{
    Call, Command, Counter, Id, Layer, Outcome, Reading, Sample, Span, Stages, Trace,
};
use proptest::{collection::vec, prelude::*};

/// The latest time that the reader accepts.
const LATEST_NS: u64 = 1 << 56;

fn time() -> impl Strategy<Value = u64> {
    prop_oneof![Just(0), 0..100u64, 0..50_000_000u64, Just(LATEST_NS)]
}

/// Three ranks, with events added in no order and with any lengths and amounts.
fn odd_trace() -> impl Strategy<Value = Trace> {
    let amount = || prop_oneof![Just(0), Just(1), 0..9_000_000u64, Just(u64::MAX)];
    let event = (0..7u8, 0..3usize, time(), time(), amount());
    (vec(event, 0..30), time(), amount()).prop_map(|(events, duration_ns, period_ns)| {
        let mut trace = Script::ranks(3, |s, _| {
            s.span("step", |s| s.launch("k", 1));
            s.finish();
            s.call("MPI_Wait", |_| {});
        });
        trace.run.duration_ns = duration_ns;
        trace.run.sampling.as_mut().unwrap().period_ns = Some(period_ns);
        let scope = trace.scopes.iter().next().unwrap().0;
        let stacks: Vec<_> = trace.stacks.iter().map(|(stack, ..)| stack).collect();
        let counter = trace.counters.push(Counter::new("cycles", Id::at(0)));
        for (kind, rank, a, b, amount) in events {
            let (start, end, events) = (a.min(b), a.max(b), &mut trace.events);
            let (thread, launch, wait) = (Id::at(rank), Id::at(2 * rank), Id::at(2 * rank + 1));
            match kind {
                0 => events.commands.push(Command::new(
                    launch,
                    b,
                    b,
                    Outcome::Timed(Stages::new(start, end)),
                )),
                1 => {
                    let mut call = Call::new(wait, start, end);
                    call.source_hash = Some(amount);
                    events.calls.push(call);
                }
                2 => {
                    let mut span = Span::new(thread, scope, start, end);
                    span.counters.push((counter, amount));
                    events.spans.push(span);
                }
                3 => {
                    let mut sample = Sample::new(thread, a);
                    (sample.weight, sample.stack) =
                        (amount as u32, stacks.get(b as usize % 4).copied());
                    events.samples.push(sample);
                }
                4 => {
                    events.readings.push(Reading::new(counter, a, amount));
                    trace.counters[counter].total = Some(b);
                }
                5 if rank == 0 => {
                    let mut layer = Layer::new("layer");
                    (layer.total_ns, layer.iterations) = (Some(amount), Some(a));
                    trace.layers.push(layer);
                }
                _ => {
                    (trace.processes[Id::at(rank)].start_ns, trace.processes[Id::at(rank)].end_ns) =
                        (a, Some(b))
                }
            }
        }
        trace
    })
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(256))]

    #[test]
    fn every_format_is_written_and_agrees_with_the_report(mut trace in odd_trace(), from_ns in time()) {
        let report = Report::of(&trace);
        for idle in report.devices.iter().flat_map(|device| &device.idle) {
            prop_assert_eq!(idle.parts.iter().map(|part| part.time_ns).sum::<u64>(), idle.total_ns);
        }
        let [mut lines, mut for_firefox, mut for_chrome, mut rest] = [const { Vec::<u8>::new() }; 4];
        folded::write(&Profile::new(&trace, Weight::Device)?, &mut lines)?;
        let lines = String::from_utf8(lines)?;
        let weights = lines.lines().flat_map(|line| line.rsplit(' ').next()?.parse().ok());
        prop_assert_eq!(weights.reduce(u64::saturating_add), report.device_ns);

        firefox::write(&trace, &mut for_firefox)?;
        chrome::write(&trace, &mut for_chrome)?;
        for json in [for_firefox, for_chrome] {
            serde_json::from_slice::<serde_json::Value>(&json)?;
        }
        pprof::write(&Profile::new(&trace, Weight::Cpu)?, &mut rest)?;
        html::write(&trace, &report, &mut rest)?;

        let mut filter = Filter::default();
        filter.from_ns = Some(from_ns);
        if let Ok(window) = filter.apply(&mut trace) {
            let narrowed = Report::within(&trace, &window);
            prop_assert!(text::report(&narrowed).contains("Only"));
            prop_assert!(text::diff(&Diff::between(&report, &narrowed, None)?).contains("wall time"));
        }
    }
}
