//! The critical path.

use crosscut_analysis::{Filter, PathKind, Report, Speedups, StepKind};
use crosscut_testkit::script::{ENQUEUE_NS, LATENCY_NS, MS, Script, US, WAKE_NS};
use crosscut_trace::{Id, Ready, Trace};
use proptest::{collection::vec, prelude::*};

use crate::report;

fn time_of(report: &Report, kind: PathKind) -> u64 {
    let parts = &report.critical_path.as_ref().unwrap().parts;
    parts.iter().filter(|part| part.kind == kind).map(|part| part.time_ns).sum()
}

/// The parts that take a millisecond or more, with their times rounded to those.
fn long_parts(report: &Report) -> Vec<(PathKind, &str, u64)> {
    let parts = report.critical_path.as_ref().unwrap().parts.iter().filter(|it| it.time_ns >= MS);
    parts.map(|part| (part.kind, part.name.as_str(), (part.time_ns + MS / 2) / MS)).collect()
}

#[test]
fn it_leaves_out_whatever_is_hidden() {
    let report = report(|s| {
        s.build(1, 40 * MS);
        s.launch("long", 50 * MS);
        s.call("hidden_code", |s| s.compute(30));
        s.finish();
        s.launch("hidden_kernel", 5 * MS);
        s.call("nap", |s| s.block_in("clock_nanosleep", 20 * MS));
        s.preempt(3 * MS);
        s.finish();
    });
    let expected = [
        (PathKind::Command, "long", 50),
        (PathKind::Build, "clBuildProgram", 40),
        (PathKind::Blocked, "nap", 20),
        (PathKind::Preempted, "preempted", 3),
    ];
    assert_eq!(long_parts(&report), expected);
    assert_eq!(time_of(&report, PathKind::Latency), LATENCY_NS + ENQUEUE_NS + 2 * WAKE_NS);
    assert_eq!(time_of(&report, PathKind::Unknown), 0);
}

#[test]
fn it_passes_through_the_thread_that_is_joined() {
    let report = report(|s| {
        s.call("set_up", |s| s.compute(11));
        s.spawn("short", |s| s.compute(5));
        let (worker, done_ns) = s.spawn("worker", |s| {
            s.launch("k", 30 * MS);
            s.finish();
            s.call("save", |s| s.block_in("fsync", 20 * MS));
        });
        s.block_until_woken("futex", done_ns, Some(worker));
    });
    let expected = [
        (PathKind::Command, "k", 30),
        (PathKind::Blocked, "save", 20),
        (PathKind::Running, "set_up", 11),
    ];
    assert_eq!(long_parts(&report), expected);
}

#[test]
fn a_main_thread_that_waits_for_nobody_known_does_not_hide_the_work() {
    let report = report(|s| {
        let (_, done_ns) = s.spawn("worker", |s| {
            s.launch("k", 30 * MS);
            s.finish();
        });
        s.block_until_woken("poll", done_ns, None);
    });
    assert_eq!(long_parts(&report), [(PathKind::Command, "k", 30)]);
}

/// The main thread builds, and then waits for a helper that had been waiting in `call` all along.
fn build_then_ask_helper(call: &str) -> Report {
    report(|s| {
        let (helper, done_ns) = s.spawn("helper", |s| {
            s.call("next_task", |s| s.block_in(call, 101 * MS));
            s.call("serve", |s| s.compute(9));
        });
        s.build(1, 100 * MS);
        s.block_until_woken("futex", done_ns, Some(helper));
        s.launch("k", 5 * MS);
        s.finish();
    })
}

#[test]
fn an_idle_helper_hides_no_work_and_holds_back_no_gain() {
    for call in ["futex", "read"] {
        let report = build_then_ask_helper(call);
        assert_eq!(long_parts(&report)[0], (PathKind::Build, "clBuildProgram", 100));
        let gain_ns = report.critical_path.unwrap().parts[0].gain_ns.unwrap();
        assert_eq!(gain_ns.div_ceil(MS), 100);
    }
}

#[test]
fn a_helper_that_sleeps_sets_its_own_pace() {
    let report = build_then_ask_helper("clock_nanosleep");
    assert_eq!(long_parts(&report)[0], (PathKind::Blocked, "next_task", 101));
}

#[test]
fn a_monitor_that_sleeps_in_a_loop_holds_back_one_round_at_most() {
    let report = report(|s| {
        let (monitor, stopped_ns) =
            s.spawn("monitor", |s| (0..11).for_each(|_| s.block_in("clock_nanosleep", 10 * MS)));
        let (worker, done_ns) = s.spawn("worker", |s| {
            for _ in 0..20 {
                s.launch("k", 5 * MS);
                s.finish();
            }
        });
        s.block_until_woken("futex", done_ns, Some(worker));
        s.block_until_woken("futex", stopped_ns, Some(monitor));
    });
    let gain_ns = report.commands[0].gain_ns.unwrap();
    assert!((90 * MS..=100 * MS).contains(&gain_ns), "{gain_ns}");
}

#[test]
fn a_worker_that_sleeps_in_a_loop_is_no_monitor() {
    let report = report(|s| {
        let (worker, done_ns) =
            s.spawn("upload", |s| (0..20).for_each(|_| s.block_in("clock_nanosleep", 5 * MS)));
        s.compute(50);
        s.block_until_woken("futex", done_ns, Some(worker));
    });
    assert_eq!(long_parts(&report), [(PathKind::Blocked, "upload", 100)]);
}

#[test]
fn a_read_that_the_main_thread_waits_for_is_on_the_path() {
    let report = report(|s| {
        let (loader, done_ns) =
            s.spawn("loader", |s| s.call("fetch", |s| s.block_in("read", 50 * MS)));
        s.compute(10);
        s.block_until_woken("futex", done_ns, Some(loader));
        s.launch("k", 5 * MS);
        s.finish();
    });
    assert_eq!(long_parts(&report)[0], (PathKind::Blocked, "fetch", 50));
}

#[test]
fn time_without_states_or_samples_is_unknown() {
    let report = report(|s| {
        s.sleep(10 * MS);
        s.launch("k", MS);
        s.finish();
    });
    assert_eq!(time_of(&report, PathKind::Unknown), 10 * MS);
}

#[test]
fn a_late_start_follows_the_kernel_that_just_ended_or_else_is_unknown() {
    let with_delay = |after_first_ns: u64| {
        let mut trace = Script::run(|s| {
            s.launch("first", 20 * MS);
            s.new_queue();
            s.launch_after(LATENCY_NS + 20 * MS + after_first_ns, "second", 5 * MS);
            s.finish();
        });
        let mut commands: Vec<_> = trace.events.commands.iter().collect();
        commands[1].ready = Ready::Unknown;
        trace.events.commands = commands.into_iter().collect();
        Report::of(&trace)
    };
    assert_eq!(
        long_parts(&with_delay(5 * US)),
        [(PathKind::Command, "first", 20), (PathKind::Command, "second", 5)]
    );
    assert_eq!(
        long_parts(&with_delay(9 * MS)),
        [(PathKind::Unknown, "unknown", 29), (PathKind::Command, "second", 5)]
    );
}

#[test]
fn a_trace_of_many_slices_has_one_path_and_one_replay() {
    const STEPS: u64 = 50_000;
    let trace = Script::run(|s| {
        for _ in 0..STEPS {
            s.launch("a", 30 * US);
            s.launch("b", 20 * US);
            s.finish();
        }
    });
    let speedups = Speedups::new(&trace, [("a", 2.0)]).unwrap();
    let window = Filter::default().apply(&mut trace.clone()).unwrap();
    let Ok(report) = Report::predict(&trace, &window, &speedups);
    assert_eq!(time_of(&report, PathKind::Command), STEPS * 50 * US);
    assert_eq!(time_of(&report, PathKind::Latency), STEPS * (LATENCY_NS + WAKE_NS));
    assert_eq!(report.what_if.unwrap().duration_ns, trace.run.duration_ns - STEPS * 15 * US);
}

fn random_program(steps: &[(u8, u64)]) -> Trace {
    Script::run(|s| {
        s.span("step", |s| s.launch("k", US));
        for &(step, amount) in steps {
            match step {
                0 => s.launch("k", amount * US),
                1 => s.span("step", |s| s.copy(amount, amount * US)),
                2 => s.span("step", |s| s.compute(amount % 4)),
                3 => s.block_in("read", amount * US),
                4 => s.build(amount, amount * US),
                5 => s.new_queue(),
                6 => {
                    let (thread, end_ns) = s.spawn("helper", |s| s.compute(amount % 3));
                    s.block_until_woken("futex", end_ns + amount, Some(thread));
                }
                _ => s.finish(),
            }
        }
    })
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(128))]

    #[test]
    fn the_parts_add_up_and_changing_nothing_predicts_the_wall_time(
        steps in vec((0..8u8, 0..3000u64), 0..40),
        narrowing in 0..4u8,
    ) {
        let mut trace = random_program(&steps);
        let mut filter = Filter::default();
        match narrowing {
            0 => filter.from_ns = Some(trace.run.duration_ns / 3),
            1 => filter.to_ns = Some(trace.run.duration_ns / 2),
            2 => filter.span = Some("step".into()),
            _ => {}
        }
        let speedups = Speedups::new(&trace, [("k", 1.0), ("main", 1.0)]).unwrap();
        let window = filter.apply(&mut trace).unwrap();
        let Ok(report) = Report::predict(&trace, &window, &speedups);
        let path = report.critical_path.unwrap();
        prop_assert_eq!(Some(path.parts.iter().map(|part| part.time_ns).sum()), report.duration_ns);
        prop_assert_eq!(Some(report.what_if.unwrap().duration_ns), report.duration_ns);
    }
}

#[test]
fn the_path_s_steps_tile_the_run() {
    let trace = Script::run(|s| {
        s.compute(2);
        s.launch("blur", 3 * MS);
        s.finish();
        s.compute(1);
    });
    let mut steps = Vec::new();
    let Ok(()) = Report::of(&trace).for_each_path_step(&trace, |step| steps.push(step));
    steps.sort_by_key(|step| step.start_ns);
    let (thread, launch, wait) = (Id::at(0), Id::at(0), Id::at(1));
    let kinds = [
        StepKind::Thread(thread),
        StepKind::Launch(launch),
        StepKind::Command(launch),
        StepKind::WakeUp(Some(wait)),
        StepKind::Thread(thread),
    ];
    assert_eq!(steps.iter().map(|step| step.kind).collect::<Vec<_>>(), kinds);
    assert_eq!((steps[0].start_ns, steps[4].end_ns), (0, trace.run.duration_ns));
    assert!(steps.windows(2).all(|pair| pair[0].end_ns == pair[1].start_ns));
    assert_eq!(steps[2].end_ns - steps[2].start_ns, 3 * MS);
}
