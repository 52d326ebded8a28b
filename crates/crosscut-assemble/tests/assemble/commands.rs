//! Commands get the host's clock, and the spans that were open.

use crosscut_journal::{Outcome as Raw, Record};
use crosscut_trace::{Outcome, Trace};

use crate::script::{PID, Script, US, only_notice};

fn outcomes(trace: &Trace) -> Vec<Outcome> {
    trace.events.commands.iter().map(|command| command.outcome).collect()
}

#[test]
fn device_times_land_on_the_host_s_clock_and_keep_their_length() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        for step in 1..=9 {
            let command = main.at(step * 1000).enqueue(1);
            main.at(step * 1000 + 900).ran(command, step * 1000 + 40, step * 1000 + 540);
        }
    });
    let trace = script.trace();
    let error_ns = trace.devices.rows()[0].clock_error_ns.unwrap();
    // Each enqueue call brackets its stamp to within 2 µs, at either end of the fitted line.
    assert!(error_ns <= 5 * US, "{error_ns}");
    assert_eq!(trace.events.commands.len(), 9);
    for (outcome, step) in outcomes(&trace).into_iter().zip(1..) {
        let Outcome::Timed(stages) = outcome else { panic!("{outcome:?}") };
        assert!(stages.start_ns.abs_diff((step * 1000 + 40) * US) <= error_ns, "{stages:?}");
        assert_eq!(stages.end_ns - stages.start_ns, 500 * US);
        assert_eq!(stages.start_ns - stages.queued_ns.unwrap(), 39 * US);
    }
}

#[test]
fn a_command_belongs_to_the_spans_open_at_its_enqueue_however_late_it_ran() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let step = main.at(10).begin("step");
        let forward = main.at(20).begin("forward");
        let inside = main.at(30).enqueue(1);
        main.at(40).end(forward);
        let between = main.at(50).enqueue(1);
        main.at(60).end(step);
        let outside = main.at(70).enqueue(1);
        for (command, start) in [(inside, 100), (between, 200), (outside, 300)] {
            main.at(900).ran(command, start, start + 50);
        }
    });
    let trace = script.trace();
    let spans = trace.events.commands.iter().map(|command| {
        let labels = trace.scopes.frames(trace.sites[command.site].scope);
        Vec::from_iter(labels.map(|&label| trace.labels[label].name.as_str()))
    });
    assert_eq!(Vec::from_iter(spans), [&["forward", "step"][..], &["step"], &[]]);
}

#[test]
fn a_refused_enqueue_is_no_command_and_an_unfinished_one_is_counted() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        main.at(10).begin_enqueue(1, None);
        main.returned(true);
        let failed = main.at(20).enqueue(1);
        main.record(&Record::Outcome(failed.id, Raw::Failed));
        main.at(30).enqueue(1);
        main.at(40).begin_enqueue(1, None);
    });
    let trace = script.trace();
    assert_eq!(outcomes(&trace), [Outcome::Failed, Outcome::Untimed, Outcome::Untimed]);
    let notice = only_notice(&trace);
    assert_eq!((notice.code.as_str(), notice.figures["count"]), ("untimed-commands", 2));
}

#[test]
fn times_that_end_before_they_start_are_not_believed() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let commands = [10, 20, 30].map(|us| main.at(us).enqueue(1));
        for (command, (start, end)) in commands.into_iter().zip([(50, 60), (80, 70), (90, 95)]) {
            main.at(200).ran(command, start, end);
        }
    });
    let trace = script.trace();
    let timed = outcomes(&trace).into_iter().map(|outcome| outcome != Outcome::Untimed);
    assert_eq!(Vec::from_iter(timed), [true, false, true]);
    assert_eq!(only_notice(&trace).cause.unwrap(), "their driver gave times that cannot be true");
}
