//! Sampling by CPU timers, where `perf_event_open` is refused.

use std::fs;

use super::{
    confined::{SAMPLERS, confined, puppet, record_under, recorder},
    programs::{build, busy_go},
    recorded::{Recorded, record},
    support::{Fields, Sandbox, stdout_of},
};

fn habits() -> String {
    build("habits.c", &[])
}

/// Records `command`, which must print what it prints bare.
fn undisturbed(command: &[&str]) -> Recorded {
    let run = record_under(&["no-perf"], &[], command);
    assert_eq!(run.stdout, stdout_of(&mut confined(&run.sandbox, &[], command)), "{}", run.stderr);
    run
}

fn undisturbed_and_sampled(command: &[&str]) -> Recorded {
    let run = undisturbed(command);
    assert!(run.number("functions", "work", "total_samples") > 0, "{}", run.stderr);
    run
}

#[test]
fn threads_and_children_get_their_shares() {
    let run = record_under(&["no-perf"], &[], &[&habits(), "shares"]);
    for (function, ms) in [("work", 100), ("after_exec", 200), ("in_fork", 300), ("on_thread", 400)]
    {
        let samples = run.number("functions", function, "total_samples");
        assert!(samples.abs_diff(ms) <= 50, "{function}: {samples}\n{}", run.stderr);
    }
    assert_eq!(run.list("processes").len(), 3);
    let line = run.stderr.lines().find(|line| line.contains("cpu-timer"));
    assert!(line.is_some_and(|line| line.contains(" Hz")), "{}", run.stderr);
    assert!(run.warns("seccomp"), "{}", run.stderr);
}

#[test]
fn the_programs_own_handlers_see_only_its_own_signals() {
    undisturbed_and_sampled(&[&habits(), "handlers"]);
}

#[test]
fn a_program_that_wants_sigurg_gets_it_and_the_summary_says_so() {
    let run = undisturbed(&[&habits(), "urgent"]);
    assert_eq!(run.stdout, "was default 1, seen 1");
    assert!(run.warns("wanted SIGURG"), "{}", run.stderr);
}

#[test]
fn the_programs_own_timers_fire_once() {
    assert_eq!(undisturbed_and_sampled(&[&habits(), "timers"]).stdout, "seen 1 1");
}

#[test]
fn blocking_calls_are_not_interrupted() {
    assert_eq!(undisturbed_and_sampled(&[&habits(), "blocking"]).stdout, "interrupted 0");
}

#[test]
fn sigwait_finds_no_signal_of_ours() {
    assert_eq!(undisturbed_and_sampled(&[&habits(), "waiting"]).stdout, "-1 ".repeat(5));
}

#[test]
fn sampling_resumes_when_a_jump_unblocks_the_signal() {
    for flags in [&[][..], &["-D_FORTIFY_SOURCE=2", "-Wno-unused-result"]] {
        let run = undisturbed(&[&build("habits.c", flags), "jumping"]);
        assert!(run.number("functions", "afterwards", "total_samples").abs_diff(200) <= 50);
    }
}

#[test]
fn the_share_of_cpu_time_with_the_signal_blocked_is_stated() {
    let run = undisturbed(&[&habits(), "deaf"]);
    assert!(run.warns("samples cover only 7") && run.warns("block SIGURG"), "{}", run.stderr);
}

#[test]
fn the_programs_signal_stack_is_its_own_and_is_used_only_if_it_has_room() {
    let roomy = undisturbed_and_sampled(&[&habits(), "signal-stack", "65536"]);
    assert_eq!(roomy.stdout, "had 2 0, was on it 1, got it back 1");
    assert!(roomy.has("functions", "afterwards"));
    let cramped = undisturbed_and_sampled(&[&habits(), "signal-stack", "5200"]);
    assert!(!cramped.has("functions", "afterwards") && cramped.warns("signal stack is too small"));
}

#[test]
fn thousands_of_threads_return_exit_and_are_cancelled_leaving_no_timers() {
    let run = undisturbed_and_sampled(&[&habits(), "threads"]);
    assert_eq!(run.stdout, "3000 3000 0 0");
    assert!(!run.warns("no CPU timer"), "{}", run.stderr);
}

#[test]
fn a_library_can_wait_for_a_thread_while_it_loads() {
    let library = build("eager.c", &["-shared", "-fPIC"]);
    assert_eq!(undisturbed_and_sampled(&[&habits(), "load", &library]).stdout, "greeted loaded 1");
}

#[test]
fn the_users_own_preload_still_wraps() {
    let sandbox = Sandbox::new();
    let mut recorder = recorder(&sandbox, &["no-perf"], &[], &[&habits(), "blocking"]);
    let output = recorder.env("LD_PRELOAD", build("eager.c", &["-shared", "-fPIC"])).output();
    let run = Recorded::read(sandbox, output.unwrap()).succeeded();
    assert_eq!(run.stdout, "wrapped greeted wrapped interrupted 0");
    assert!(run.number("functions", "on_thread", "total_samples") > 0);
}

#[test]
fn address_sanitizer_finds_no_fault_and_no_leak() {
    let run = undisturbed_and_sampled(&[&build("habits.c", &["-fsanitize=address"]), "shares"]);
    assert!(!run.stderr.contains("Sanitizer"), "{}", run.stderr);
}

#[test]
fn tracing_opencl_adds_nothing_to_address_sanitizers_report() {
    let program = build("puppet.c", &["-fsanitize=address", "-lOpenCL"]);
    let command = [
        "env",
        "LSAN_OPTIONS=exitcode=0:symbolize=0:malloc_context_size=2",
        &program,
        "launch=10",
        "new-thread",
    ];
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &command);
        assert_eq!(run.number("commands", "zebra_stripes", "count"), 10);
        // The driver has leaks of its own.
        assert!(!run.stderr.contains("ERROR: AddressSanitizer"), "{}", run.stderr);
        assert!(!run.stderr.contains("libcrosscut_agent.so+"), "{}", run.stderr);
    }
}

#[test]
fn a_static_program_is_explained_or_else_sampled_by_perf_event() {
    let program = build("habits.c", &["-static", "-DSTATIC"]);
    let unsampled = undisturbed(&[&program, "plain"]);
    assert!(unsampled.warns("it is static") && unsampled.report.field("sampling").is_null());
    let run = record(&[], &[&program, "plain"]);
    assert!(run.number("functions", "work", "total_samples") > 50, "{}", run.stderr);
}

#[test]
fn thread_sanitizer_gives_cpu_time_that_is_measured_or_null_and_never_zero() {
    let program = build("odd_stacks.c", &["-fsanitize=thread"]);
    let run = undisturbed(&["setarch", "--addr-no-randomize", &program, "plain"]);
    let sampling = run.report.field("sampling");
    assert!(sampling.is_null() || sampling.field("cpu_ns") != 0, "{}", run.stderr);
}

#[test]
fn go_programs_run_as_they_do_bare() {
    let folder = Sandbox::new();
    fs::write(folder.path("cgo.go"), "package main\nimport \"C\"\n").unwrap();
    let (plain, with_c) = (busy_go(&folder, "plain", &[]), busy_go(&folder, "with_c", &["cgo.go"]));
    let unsampled = undisturbed(&[&plain]);
    assert!(unsampled.warns("it is static") && unsampled.report.field("sampling").is_null());
    assert!(undisturbed(&[&with_c]).warns("wanted SIGURG"));
    assert!(record(&[], &[&plain]).number("functions", "main.sum", "self_samples") > 0);
}

#[test]
fn opencl_is_still_traced() {
    let run = record_under(&["no-perf"], &[], &[&puppet(), "launch=50", "first"]);
    assert_eq!((run.sum("commands", "count"), run.sum("commands", "untimed")), (50, 0));
    assert!(run.number("functions", "launch_many", "device_ns") > 0);
    assert!(run.number("functions", "first", "total_samples") > 0);
}
