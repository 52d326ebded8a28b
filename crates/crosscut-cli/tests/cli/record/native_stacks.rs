//! Callers in native code that ordinary unwind tables do not give.

use super::{
    confined::{SAMPLERS, record_as_ordinary_user, record_under},
    programs::{build, build_with, busy_go},
    recorded::record,
    support::Sandbox,
};

const PLAIN: [&str; 4] = ["main", "middle", "leaf", "spin"];
const IN_HANDLER: [&str; 6] = ["main", "sender", "on_signal", "middle", "leaf", "spin"];
const NO_EH_FRAME: [&str; 2] = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"];

#[test]
fn a_signal_handler_keeps_the_callers_that_it_interrupted() {
    for scene in ["signal", "signal-on-another-stack"] {
        record(&[], &[&build("callers.c", &[]), scene]).assert_called_through(&IN_HANDLER);
    }
    let run = record_under(&["no-perf"], &[], &[&build("callers.c", &[]), "signal"]);
    run.assert_called_through(&IN_HANDLER);
}

#[test]
fn code_with_only_debug_frame_has_its_callers() {
    record(&[], &[&build("callers.c", &NO_EH_FRAME), "plain"]).assert_called_through(&PLAIN);
}

#[test]
fn code_with_only_frame_pointers_has_its_callers() {
    let flags = [&NO_EH_FRAME[..], &["-g0", "-fno-omit-frame-pointer"]].concat();
    record(&[], &[&build("callers.c", &flags), "plain"]).assert_called_through(&PLAIN);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn assembly_whose_tables_cannot_be_followed_has_its_callers_and_no_false_one() {
    let run = record(&[], &[&build("hand_written.c", &[])]);
    run.assert_called_through(&["main", "caller", "hand_written", "leaf"]);
    assert!(!run.has("functions", "[generated code]"), "{}", run.stderr);
}

#[test]
fn a_static_musl_program_has_its_callers() {
    let program = build_with("musl-gcc", "callers.c", &["-static"]);
    record(&[], &[&program, "plain"]).assert_called_through(&PLAIN);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_program_has_its_callers_also_in_a_signal_handler() {
    let program = build_with("i686-linux-gnu-gcc", "callers.c", &["-static"]);
    record(&[], &[&program, "plain"]).assert_called_through(&PLAIN);
    for scene in ["signal", "signal-with-info"] {
        record(&[], &[&program, scene]).assert_called_through(&IN_HANDLER);
    }
}

#[test]
fn a_go_program_has_its_callers_and_lines_even_when_stripped() {
    let folder = Sandbox::new();
    for arguments in [&[][..], &["-ldflags=-s -w"]] {
        let run = record(&[], &[&busy_go(&folder, "busy", arguments)]);
        run.assert_called_through(&["main.worker", "main.sum"]);
        assert!(run.row("functions", "main.sum")["file"].as_str().unwrap().ends_with("busy.go"));
    }
}

/// They are read from the live thread, and given up if the recorder is kept waiting for that.
#[test]
fn callers_beyond_a_very_large_frame_are_found_or_else_said_to_be_missing() {
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &[&build("callers.c", &[]), "large"]);
        let whole = run.beneath("cpu", &["worker", "large", "middle", "leaf"]);
        assert!(whole > 20, "{limits:?} {:#?}", run.folded("cpu"));
        for (stack, _) in run.folded("cpu").iter().filter(|(stack, _)| stack.contains(";leaf")) {
            let is_cut = stack.starts_with("[truncated];[thread callers];large;");
            assert!(is_cut || stack.contains(";worker;large;"), "{stack}");
        }
    }
}

#[test]
fn a_stack_without_its_outer_callers_keeps_its_thread_s_name() {
    let run = record(&[], &[&build("callers.c", &[]), "too-deep"]);
    let stacks = run.folded("cpu");
    let (stack, _) = stacks.iter().max_by_key(|(_, samples)| samples).unwrap();
    assert!(stack.starts_with("[truncated];[thread deep worker];recursive;"), "{stack}");
    assert!(run.warns("of samples lack their outer callers"), "{}", run.stderr);
}

#[test]
fn an_ordinary_user_gets_the_callers_in_a_library_that_is_deleted_or_in_memory() {
    let files = [build("vanishing.c", &[]), build("plugin.c", &["-shared", "-fPIC"])];
    for limits in SAMPLERS {
        for place in ["deleted", "memory"] {
            println!("{limits:?} {place}");
            let command = ["./vanishing", place, "plugin"];
            let run = record_as_ordinary_user(limits, &[&files[0], &files[1]], &command);
            run.assert_called_through(&["main", "run", "second_version", "called_back"]);
        }
    }
}
