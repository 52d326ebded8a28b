//! Where real threads wait, against the times that they measure themselves.

use serde_json::Value;

use super::{
    confined::{SAMPLERS, record_under},
    programs::build,
    recorded::{Recorded, record},
};

const MS: u64 = 1_000_000;
/// What `stalls.c` sleeps or computes for.
const LONG_NS: u64 = 400 * MS;

fn stalls() -> String {
    build("stalls.c", &[])
}

fn main_thread(run: &Recorded) -> &Value {
    let pid = &run.report["processes"][0]["pid"];
    run.list("threads").iter().find(|thread| thread["tid"] == *pid).unwrap()
}

fn path_ns(run: &Recorded, kind: &str, name: &str) -> u64 {
    let parts = run.report["critical_path"]["parts"].as_array().unwrap().iter();
    let parts = parts.filter(|part| part["kind"] == kind && part["name"] == name);
    parts.map(|part| part["time_ns"].as_u64().unwrap()).sum()
}

#[test]
fn a_sleep_a_lock_and_a_read_look_different_with_either_sampler() {
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &[&stalls(), "three-waits"]);
        for (function, reason, call) in [
            ("nap", "sleep", "clock_nanosleep"),
            ("take_lock", "lock", "futex"),
            ("read_pipe", "io", "read"),
        ] {
            let row = run.list("blocked").iter().find(|row| row["function"] == function);
            let row = row.unwrap_or_else(|| panic!("{function} under {limits:?}\n{}", run.stderr));
            assert!(
                row["reason"] == reason && row["call"] == call && row["line"].is_u64(),
                "{row}"
            );
            let (found_ns, true_ns) =
                (run.number("functions", function, "blocked_ns"), run.printed(function));
            assert!(
                found_ns.abs_diff(true_ns) < true_ns / 5,
                "{function} under {limits:?}: {found_ns} for {true_ns}"
            );
        }
        assert_eq!(run.warns("threads were polled"), !limits.is_empty());
        let stacks = run.folded("blocked");
        assert!(stacks.iter().any(|(it, _)| it.contains(";main;")
            && it.contains(";nap;")
            && it.ends_with("sys_clock_nanosleep")));
    }
}

#[test]
fn a_noisy_neighbour_preempts_and_does_not_block() {
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &[&stalls(), "neighbour"]);
        let time_ns = |state: &str| main_thread(&run)[state].as_u64().unwrap();
        let lost_ns = run.printed("share_a_cpu") - LONG_NS;
        assert!(time_ns("preempted_ns") > lost_ns / 10 * 8, "{lost_ns} {}", main_thread(&run));
        assert!(time_ns("blocked_ns") < lost_ns / 2, "{lost_ns} {}", main_thread(&run));
        assert!(time_ns("running_ns") > LONG_NS / 10 * 9, "{}", main_thread(&run));
    }
}

#[test]
fn the_critical_path_goes_through_a_joined_thread_and_a_shell_s_child() {
    let run = record(&[], &["sh", "-c", "\"$0\" join; true", &stalls()]);
    assert!(path_ns(&run, "running", "burn") > LONG_NS / 10 * 8, "{}", run.stderr);
    let parts = run.report["critical_path"]["parts"].as_array().unwrap().iter();
    let total_ns: u64 = parts.map(|part| part["time_ns"].as_u64().unwrap()).sum();
    assert_eq!(run.report["duration_ns"], total_ns);
}

#[test]
fn an_idle_pool_does_not_drown_the_thread_that_matters() {
    let run = record(&[], &[&stalls(), "pool"]);
    assert_eq!(run.list("blocked")[0]["function"], "nap");
    assert!(run.number("functions", "await_work", "blocked_ns") > 8 * LONG_NS);
    assert!(run.folded("blocked").iter().all(|(stack, _)| !stack.contains("await_work")));
    let report = run.sandbox.stdout(&["report"]);
    assert!(report.contains("a pool of 16 threads") && report.contains("idle pools"), "{report}");
}

#[test]
fn waits_too_short_to_be_seen_each_time_still_add_up_by_place() {
    let run = record(&[], &[&stalls(), "short-naps"]);
    let [short_ns, longer_ns] =
        ["short_nap", "longer_nap"].map(|it| run.number("functions", it, "blocked_ns"));
    let true_ns = run.printed("short_nap");
    assert!(short_ns > true_ns / 2 && short_ns < true_ns * 2, "{short_ns} for {true_ns}");
    assert!(longer_ns > 300 * 6 * MS / 10 * 7, "{longer_ns}");
}

#[test]
fn a_blocked_stack_is_walked_through_frame_pointers_and_past_stale_frames() {
    let program = build("stalls.c", &["-O0", "-fno-omit-frame-pointer"]);
    let stacks = record(&[], &[&program, "stale-frames"]).folded("blocked");
    let (stack, _) = stacks.iter().max_by_key(|(_, time_ns)| *time_ns).unwrap();
    assert!(stack.starts_with("_start;") && stack.contains(";main;with_unused_locals;"), "{stack}");
}

#[test]
fn without_samples_threads_have_their_times_but_no_stacks() {
    let run = record(&["--no-samples"], &[&stalls(), "pool"]);
    assert!(main_thread(&run)["blocked_ns"].as_u64() >= Some(LONG_NS / 10 * 9));
    assert!(run.warns("functions have no blocked time") && !run.has("functions", "nap"));
    assert!(
        run.sandbox
            .error(&["export", "-o", "x.folded", "--weight", "blocked"])
            .contains("no blocked stacks")
    );
}

#[test]
fn the_firefox_profile_marks_each_wait_with_its_stack() {
    let run = record(&[], &[&stalls(), "three-waits"]);
    let profile: Value =
        serde_json::from_str(&run.sandbox.stdout(&["export", "-o", "-", "--format", "firefox"]))
            .unwrap();
    let thread = &profile["threads"][0];
    let column = |name: &str| thread["markers"][name].as_array().unwrap().iter();
    let text =
        |index: &Value| thread["stringArray"][index.as_u64().unwrap() as usize].as_str().unwrap();
    let with_stacks =
        column("name").zip(column("data")).filter(|(_, data)| data["cause"]["stack"].is_u64());
    let names: Vec<_> = with_stacks.map(|(name, _)| text(name)).collect();
    for name in ["Blocked in sys_clock_nanosleep", "Blocked in sys_futex", "Blocked in sys_read"] {
        assert!(names.contains(&name), "{names:?}");
    }
}
