//! Totals by command, function, span, layer and counter.

use crosscut_analysis::Report;
use crosscut_testkit::script::{MS, Script, US};
use crosscut_trace::{
    Command, Counter, Function, FunctionKind, Id, Label, Location, Outcome, Sample, Span, Stages,
};

use crate::{engine, function, report, span, warns};

#[test]
fn a_command_has_exact_percentiles_and_stage_times() {
    let report = report(|s| {
        for microseconds in (1..=200).rev() {
            s.launch("saxpy", microseconds * US);
            s.finish();
        }
        s.launch_untimed("saxpy", Outcome::Failed);
        s.launch_untimed("saxpy", Outcome::Untimed);
    });
    let [row] = &report.commands[..] else { panic!() };
    assert_eq!((row.count, row.failed, row.untimed), (202, 1, 1));
    assert_eq!(row.device_ns, Some(200 * 201 / 2 * US));
    let spread = row.distribution;
    let percentiles = [spread.min_ns, spread.median_ns, spread.p99_ns, spread.max_ns];
    assert_eq!(percentiles, [1, 100, 198, 200].map(|us| Some(us * US)));
    assert_eq!((row.queued_ns, row.submitted_ns), (Some(200 * 6 * US), Some(200 * 3 * US)));
}

#[test]
fn busy_time_counts_overlapping_commands_once() {
    let mut trace = Script::run(|s| s.launch("a", 100 * US));
    let overlapping = Outcome::Timed(Stages::new(60 * US, 160 * US));
    trace.events.commands.push(Command::new(Id::at(0), 2 * US, 3 * US, overlapping));
    let report = Report::of(&trace);
    assert_eq!((report.device_ns, report.devices[0].busy_ns), (Some(200 * US), Some(150 * US)));
}

#[test]
fn recursion_counts_once_in_functions_and_spans() {
    fn descend(s: &mut Script, depth: u32) {
        s.call("walk", |s| {
            s.span("level", |s| {
                s.compute(1);
                s.launch("visit", 10 * US);
                (1..depth).next_back().inspect(|&depth| descend(s, depth));
            });
        });
    }
    let report = report(|s| descend(s, 3));
    let (walk, level) = (function(&report, "walk"), span(&report, "level"));
    assert_eq!((walk.total_samples, walk.device_ns), (Some(3), Some(30 * US)));
    assert_eq!((level.count, level.commands, level.device_ns), (Some(3), Some(3), Some(30 * US)));
    assert_eq!((level.total_ns, level.self_ns), (report.duration_ns, report.duration_ns));
}

#[test]
fn the_callers_of_a_shared_helper_are_not_hidden_behind_it() {
    let report = report(|s| {
        s.call("run", |s| {
            for (stage, ns) in [("denoise", 3 * MS), ("outline", MS)] {
                s.call(stage, |s| s.call("launch", |s| s.launch("k", ns)));
            }
        });
    });
    let hidden =
        ["main", "run", "denoise", "launch"].map(|name| function(&report, name).only_delegates);
    assert_eq!(hidden, [true, false, false, false]);
}

#[test]
fn functions_merge_by_name_only_within_a_module_and_a_file() {
    let mut trace = Script::run(|s| s.call("init", |s| s.compute(2)));
    for (module, file) in [("app", "/src/app.c"), ("libb.so", "/src/app.c"), ("app", "/src/b.c")] {
        let mut function = Function::new("init", module);
        function.file = Some(file.into());
        let location = Location::new(trace.functions.push(function));
        let mut sample = Sample::new(Id::at(0), 2 * MS);
        (sample.stack, sample.weight) = (Some(trace.stacks.push(None, location)), 4);
        trace.events.samples.push(sample);
    }
    let report = Report::of(&trace);
    let inits = report.functions.iter().filter(|row| row.name == "init");
    let mut inits: Vec<_> = inits
        .map(|row| (row.module.as_str(), row.file.as_deref().unwrap(), row.self_samples.unwrap()))
        .collect();
    inits.sort_unstable();
    assert_eq!(
        inits,
        [("app", "/src/app.c", 6), ("app", "/src/b.c", 4), ("libb.so", "/src/app.c", 4)]
    );
    // Five samples stand for 14 ms.
    assert_eq!(report.sampling.unwrap().rate_hz, Some(357));
}

#[test]
fn self_time_goes_to_the_latest_begun_of_overlapping_spans() {
    let mut trace = Script::run(|_| {});
    let [a, b] =
        ["a", "b"].map(|name| trace.scopes.push(None, trace.labels.push(Label::new(name))));
    let mut poll = Span::new(Id::at(0), a, 200, 230);
    poll.resumed = true;
    trace.events.spans.extend([
        Span::new(Id::at(0), a, 0, 100),
        Span::new(Id::at(0), b, 60, 150),
        poll,
    ]);
    let report = Report::of(&trace);
    let (a, b) = (span(&report, "a"), span(&report, "b"));
    assert_eq!((a.count, a.total_ns, a.self_ns), (Some(1), Some(130), Some(90)));
    assert_eq!((b.total_ns, b.self_ns), (Some(90), Some(90)));
    assert_eq!((a.distribution.median_ns, b.distribution.median_ns), (None, Some(90)));
}

#[test]
fn device_time_without_a_clock_is_none_with_its_cause() {
    let mut trace = Script::run(|s| {
        s.span("idle", |s| s.compute(1));
        s.span("work", |s| s.launch_untimed("k", Outcome::Untimed));
    });
    trace.devices[Id::at(0)].clock_error_ns = None;
    let report = Report::of(&trace);
    assert_eq!((report.commands[0].device_ns, report.devices[0].busy_ns), (None, None));
    assert!(report.spans.iter().all(|row| row.device_ns.is_none()));
    assert_eq!(function(&report, "main").device_ns, None);
    assert!(warns(&report, "no usable clock") && report.findings.is_empty());
}

#[test]
fn samples_and_stacks_that_were_not_taken_are_none_with_their_cause() {
    let mut trace = Script::run(|s| s.launch("k", US));
    trace.run.sampling = None;
    let report = Report::of(&trace);
    assert_eq!(function(&report, "main").self_samples, None);
    assert!(warns(&report, "not sampled"));

    let mut trace = Script::run(|s| {
        s.call_in(FunctionKind::Program, "prepare", |s| s.compute(1));
        s.launch("k", US);
    });
    assert_eq!(function(&Report::of(&trace), "prepare").device_ns, Some(0));
    trace.sites[Id::at(0)].stack = None;
    let report = Report::of(&trace);
    assert_eq!(function(&report, "prepare").device_ns, None);
    assert!(warns(&report, "enqueue stacks"));
}

#[test]
fn ratios_need_both_of_their_counters() {
    let mut trace = Script::run(|_| {});
    let totals = [("cycles", Some(400)), ("PAPI_TOT_INS", Some(1000)), ("cache-misses", Some(5))];
    for (name, total) in totals.into_iter().chain([("cache-references", None)]) {
        let mut counter = Counter::new(name, Id::at(0));
        (counter.total, counter.unavailable) = (total, total.is_none().then(|| "no PMU".into()));
        trace.counters.push(counter);
    }
    let report = Report::of(&trace);
    let ratios: Vec<_> = report.ratios.iter().map(|ratio| (ratio.name, ratio.value)).collect();
    assert_eq!(ratios, [("instructions per cycle", 2.5)]);
    assert!(warns(&report, "cache-references was not counted: no PMU"));
}

#[test]
fn a_span_says_when_only_some_of_its_instances_were_counted() {
    let mut trace = Script::run(|_| {});
    let counter = trace.counters.push(Counter::new("page-faults", Id::at(0)));
    let scope = trace.scopes.push(None, trace.labels.push(Label::new("load")));
    for (start, faults) in [(0, Some(7)), (10, Some(5)), (20, None)] {
        let mut span = Span::new(Id::at(0), scope, start, start + 5);
        span.counters.extend(faults.map(|faults| (counter, faults)));
        trace.events.spans.push(span);
    }
    let report = Report::of(&trace);
    assert_eq!(report.spans[0].counters["page-faults"], Some(12));
    assert!(warns(&report, "the counters of span \"load\""));
}

#[test]
fn repeated_layer_names_lose_no_time() {
    let layers = [("conv", "Convolution", 300), ("copy", "Reformat", 20), ("copy", "Reformat", 30)];
    let report = Report::of(&engine(10, &layers));
    let copy = span(&report, "copy");
    assert_eq!((copy.count, copy.device_ns, copy.total_ns), (Some(10), Some(500), None));
    let layers = report.layers.unwrap();
    assert_eq!((layers.device_ns, layers.reformat_ns), (Some(3500), Some(500)));
    let types: Vec<_> =
        layers.by_type.iter().map(|g| (g.name.as_deref().unwrap(), g.count, g.device_ns)).collect();
    assert_eq!(types, [("Convolution", 1, Some(3000)), ("Reformat", 2, Some(500))]);
    assert!(layers.by_precision.is_empty() && report.duration_ns.is_none());
}
