//! Traces of scripted programs, whose true times are known.

use crosscut_testkit::script::{MS, Script, US};
use crosscut_trace::{Counter, Id, Mark, Reading, Trace};
use serde_json::Value;

use crate::support::Sandbox;

/// A name that would close a script, add markup, clear a terminal and split a folded line.
pub(crate) const HOSTILE: &str =
    "</script><!--<img src=x onerror=document.title='broken'>\"';\u{1b}[2J\u{9b}\u{202e}\nforged 1";

/// The device time of [`pipeline`]: 30 ms of `blur`, 10 ms of `sharpen` and 2 ms of copying.
pub(crate) const PIPELINE_NS: u64 = 42 * MS;

/// Ten frames, each with 3 ms in `decode` and 1 ms in `encode` on the CPU; 500 page faults.
pub(crate) fn pipeline() -> Trace {
    let mut trace = Script::run(|s| {
        s.build(1, 5 * MS);
        for _ in 0..10 {
            s.span("frame", |s| {
                s.call("decode", |s| s.compute(3));
                s.call("upload", |s| s.copy(1 << 20, 200 * US));
                s.call("filter", |s| {
                    s.launch("blur", 3 * MS);
                    s.launch("sharpen", MS);
                });
                s.finish();
                s.call("encode", |s| s.compute(1));
            });
        }
    });
    trace.events.marks.push(Mark::new(
        Id::at(0),
        trace.labels.push(crosscut_trace::Label::new("ready")),
        5 * MS,
    ));
    let mut counter = Counter::new("page-faults", Id::at(0));
    (counter.total, counter.source) = (Some(500), "perf_event".into());
    let counter = trace.counters.push(counter);
    trace.events.readings.extend((1..=5).map(|i| Reading::new(counter, i * 15 * MS, i * 100)));
    trace
}

/// `often` calls `work` three times, and `seldom` once. Each call has 8 ms of its own and 2 ms in `inner`,
/// and launches 1 ms of `blur`. `main` has 10 ms of its own.
pub(crate) fn two_callers() -> Trace {
    let work = |s: &mut Script| {
        s.call("work", |s| {
            s.compute(8);
            s.call("inner", |s| s.compute(2));
            s.launch("blur", MS);
        });
    };
    Script::run(|s| {
        s.call("often", |s| (0..3).for_each(|_| work(s)));
        s.call("seldom", work);
        s.compute(10);
    })
}

/// A host-bound program in which everything that has a name has the [`HOSTILE`] one.
pub(crate) fn hostile() -> Trace {
    let mut trace = Script::run(|s| {
        s.span(HOSTILE, |s| {
            s.call(HOSTILE, |s| {
                s.compute(50);
                s.launch(HOSTILE, MS);
                s.finish();
            });
        });
    });
    (trace.run.command, trace.run.warnings) = (vec![HOSTILE.into()], vec![HOSTILE.into()]);
    trace.devices[Id::at(0)].name = HOSTILE.into();
    trace.threads[Id::at(0)].name = HOSTILE.into();
    trace.functions.rows_mut().iter_mut().for_each(|function| function.file = Some(HOSTILE.into()));
    let mut counter = Counter::new(HOSTILE, Id::at(0));
    (counter.total, counter.in_spans) = (Some(1), true);
    trace.counters.push(counter);
    trace
}

/// A sandbox whose `run.crosscut` is `trace`.
pub(crate) fn holding(trace: &Trace) -> Sandbox {
    let sandbox = Sandbox::new();
    trace.save(sandbox.path("run.crosscut")).unwrap();
    sandbox
}

pub(crate) fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}"))
}

/// The element of `list` whose `key` is `value`.
pub(crate) fn find<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no {key} is {value} in {list}"))
}
