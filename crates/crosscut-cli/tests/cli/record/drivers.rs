//! Every driver's times come through exactly, and those that cannot be true never enter a total.

use crosscut_trace::Outcome;

use super::{platforms::Platform, programs::opencl, support::Fields};

fn has_the_programs_own_times(platform: &Platform) {
    let run = platform.record(&[&opencl("two_callers.c")]);
    assert_eq!(run.tally(), [50, 0, 0], "{}", run.stderr);
    for caller in ["heavy_caller", "light_caller"] {
        assert_eq!(run.number("functions", caller, "device_ns"), run.printed(caller));
    }
}

fn times_every_kind_of_command(platform: &Platform) {
    let run = platform.record(&[&opencl("every_command.c")]);
    assert_eq!(run.tally(), [29, 0, 0], "{}", run.stderr);
}

fn leaves_no_kernel_name_at_verbosity_none(platform: &Platform) {
    let run =
        platform.try_record(&["--verbosity", "none"], &[&opencl("two_callers.c")]).succeeded();
    assert_eq!(run.number("commands", "NDRANGE_KERNEL", "count"), 50);
    let everything = format!("{:?}{}{}", run.trace(), run.report, run.stderr);
    assert!(!everything.contains("zebra") && !everything.contains("quokka"));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn pocl_7_is_timed_exactly() {
    has_the_programs_own_times(&Platform::pocl_7());
    times_every_kind_of_command(&Platform::pocl_7());
    leaves_no_kernel_name_at_verbosity_none(&Platform::pocl_7());
}

#[test]
#[ignore = "needs `cargo xtask test --intel`"]
fn intel_runtime_is_timed_exactly() {
    has_the_programs_own_times(&Platform::intel());
    times_every_kind_of_command(&Platform::intel());
    leaves_no_kernel_name_at_verbosity_none(&Platform::intel());
}

#[test]
fn oclgrind_is_timed_on_its_coarse_wall_clock() {
    let run = Platform::oclgrind().play("handing_over");
    assert_eq!(run.tally(), [50, 0, 0], "{}", run.stderr);
    assert!(run.number("commands", "zebra_stripes", "device_ns") > 0);
}

#[test]
fn the_stated_clock_error_bounds_the_real_one() {
    for (offset_ns, drift_ppm) in [(0, 0), (331_000_000, 200), (1 << 60, -500)] {
        let run = Platform::scripted()
            .with("SCRIPTED_OFFSET_NS", offset_ns.to_string())
            .with("SCRIPTED_DRIFT_PPM", drift_ppm.to_string())
            .play("paced");
        let trace = run.trace();
        let true_ns = |line: &str| {
            (line.parse::<i128>().unwrap() - offset_ns) * 1_000_000 / (1_000_000 + drift_ppm)
        };
        // The trace counts from a moment that the test does not know, so each fact narrows it down.
        let error_ns = i128::from(trace.devices.rows()[0].clock_error_ns.unwrap());
        let (mut earliest, mut latest) = (i128::MIN, i128::MAX);
        assert_eq!(trace.events.commands.len(), 300);
        for (command, true_ns) in trace.events.commands.iter().zip(run.stdout.lines().map(true_ns))
        {
            let Outcome::Timed(stages) = command.outcome else { panic!("{command:?}") };
            let [enqueue, start, back] =
                [command.enqueue_ns, stages.start_ns, command.return_ns].map(i128::from);
            earliest = earliest.max(true_ns - back.min(start + error_ns));
            latest = latest.min(true_ns - enqueue.max(start - error_ns));
        }
        assert!(earliest <= latest + 2, "{drift_ppm} ppm: off by {}", earliest - latest);
        // Ignoring the drift would be wrong by 30 µs or more.
        assert!(error_ns < 25_000, "{drift_ppm} ppm: {error_ns} ns");
    }
}

#[test]
fn an_end_before_its_start_is_untimed_and_spoils_no_other_command() {
    let platform =
        Platform::scripted().with("SCRIPTED_BACKWARDS", "1").with("SCRIPTED_RUN_NS", "7");
    let run = platform.play("unawaited");
    assert_eq!((run.tally(), run.number("commands", "MARKER", "device_ns")), ([20, 0, 10], 70));
    assert!(run.row("commands", "zebra_stripes").field("device_ns").is_null());
    assert!(run.warns("times that cannot be true: 10"));
}

#[test]
fn constant_times_are_not_a_measurement() {
    for (constant, cause) in [("1", "no QUEUED time"), ("1000", "the same times")] {
        let run = Platform::scripted().with("SCRIPTED_CONSTANT", constant).play("unawaited");
        assert_eq!(run.tally(), [20, 0, 20]);
        assert!(run.row("commands", "zebra_stripes").field("device_ns").is_null());
        assert!(run.list("devices")[0].field("busy_ns").is_null());
        assert!(run.warns(cause), "{}", run.stderr);
    }
}

#[test]
fn commands_that_never_finish_are_counted_and_do_not_hold_up_the_exit() {
    let run = Platform::scripted().with("SCRIPTED_STUCK_AFTER", "4").play("unawaited");
    assert_eq!(
        (run.tally(), run.number("commands", "zebra_stripes", "device_ns")),
        ([20, 0, 16], 4)
    );
    assert!(run.warns("without learning that they had finished: 16"));
}
