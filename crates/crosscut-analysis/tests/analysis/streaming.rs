//! A report that is folded over a file's chunks is the report of the trace in memory.

use std::io::Cursor;

use crosscut_analysis::{Filter, Report};
use crosscut_testkit::script::{MS, Script, US};
use crosscut_trace::{Reader, Trace};

/// Enough launches to fill several chunks.
const LAUNCHES: u64 = 200_000;

/// The kernel's times are 1 ns to [`LAUNCHES`] ns, each once, in a scattered order.
fn long_program() -> Trace {
    Script::run(|s| {
        for (half, phase) in [(0, "warm-up"), (1, "work")] {
            s.span(phase, |s| {
                for launch in half * LAUNCHES / 2..(half + 1) * LAUNCHES / 2 {
                    s.launch("k", launch * 7919 % LAUNCHES + 1);
                    if launch % 1000 == 0 {
                        s.finish();
                        s.call("prepare", |s| s.compute(3));
                    }
                }
                s.finish();
            });
        }
    })
}

fn reader(trace: &Trace) -> Reader<Cursor<Vec<u8>>> {
    let mut file = Vec::new();
    trace.write(&mut file).unwrap();
    Reader::new(Cursor::new(file)).unwrap()
}

#[test]
fn counts_and_percentiles_are_exact_across_chunks() {
    let mut file = reader(&long_program());
    let window = Filter::default().narrow(&mut file).unwrap();
    let report = Report::read(&file, &window).unwrap();
    let row = serde_json::to_value(&report.commands[0]).unwrap();
    let figures = ["count", "device_ns", "min_ns", "median_ns", "p99_ns", "max_ns"];
    assert_eq!(
        figures.map(|field| row[field].as_u64().unwrap()),
        [LAUNCHES, LAUNCHES * (LAUNCHES + 1) / 2, 1, LAUNCHES / 2, LAUNCHES / 100 * 99, LAUNCHES]
    );
}

#[test]
fn narrowing_a_file_gives_what_narrowing_the_trace_does() {
    let changes: [fn(&mut Filter); 4] = [
        |_| {},
        |filter| filter.span = Some("work".into()),
        |filter| filter.from_ns = Some(9000 * MS + 7 * US),
        |filter| filter.to_ns = Some(9000 * MS + 7 * US),
    ];
    let program = long_program();
    for change in changes {
        let mut filter = Filter::default();
        change(&mut filter);

        let mut file = reader(&program);
        let window = filter.narrow(&mut file).unwrap();
        let streamed = Report::read(&file, &window).unwrap();
        let mut trace = program.clone();
        let window = filter.apply(&mut trace).unwrap();
        let whole = Report::within(&trace, &window);

        assert!(whole.commands[0].count > LAUNCHES / 4);
        assert_eq!(serde_json::to_value(streamed).unwrap(), serde_json::to_value(whole).unwrap());
    }
}
