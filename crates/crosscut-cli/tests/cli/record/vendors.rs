//! The layer asks nothing that would slow, block or mislead a GPU vendor's driver.
//!
//! The scripted driver has each vendor's habits, as their sources read. Only Rusticl and the
//! Khronos loader also run for real.

use crosscut_trace::Outcome;

use super::{
    platforms::{Platform, scenes},
    programs::opencl,
    recorded::Recorded,
};

fn vendor(name: &str) -> Platform {
    Platform::scripted().with("SCRIPTED_VENDOR", name)
}

#[track_caller]
fn play(platform: &Platform, scene: &str) -> Recorded {
    platform.record(&[&scenes("vendors.c"), scene])
}

#[test]
fn no_command_is_asked_about_before_the_program_knows_it_to_be_over() {
    for platform in [vendor("rocm"), vendor("rocm").through_nvidias_loader()] {
        for (scene, tally) in [
            ("overlapping", [3201, 0, 0]),
            ("pipelined", [20, 0, 1]),
            ("behind_a_barrier", [13, 0, 1]),
            ("only_callbacks", [10, 0, 0]),
        ] {
            let run = play(&platform, scene);
            assert_eq!((run.printed("early"), run.tally()), (0, tally), "{scene}");
        }
    }
}

#[test]
fn rusticls_locks_never_hold_the_program_up() {
    assert_eq!(play(&vendor("rusticl"), "overlapping").tally(), [3201, 0, 0]);
    assert_eq!(play(&vendor("rusticl"), "only_callbacks").printed("called"), 10);
}

#[test]
fn neo_is_never_made_to_run_a_callback_on_a_thread_that_holds_its_lock() {
    let run = play(&vendor("neo"), "locked_callbacks");
    assert_eq!((run.printed("called"), run.tally()), (100, [100, 0, 0]));
}

#[test]
fn an_unmap_on_neo_ends_before_the_next_call_and_not_at_the_next_wait() {
    let trace = play(&vendor("neo"), "unmapping").trace();
    let error_ns = trace.devices.rows()[0].clock_error_ns.unwrap();
    let commands: Vec<_> = trace.events.commands.iter().collect();
    assert_eq!(commands.len(), 10);
    for pair in commands.chunks(2) {
        let Outcome::Timed(unmap) = pair[0].outcome else { panic!("{pair:?}") };
        assert!(unmap.end_ns <= pair[1].enqueue_ns + 2 * error_ns, "{pair:?}");
    }
}

#[test]
fn rocms_commands_are_timed_and_in_place_after_a_suspend() {
    for suspended_ns in [0u64, 50_000_000, 3_600_000_000_000] {
        let platform = vendor("rocm").with("SCRIPTED_SUSPENDED_NS", suspended_ns.to_string());
        let run = play(&platform, "waiting_for_each");
        assert_eq!((run.tally(), run.sum("commands", "device_ns")), ([20, 0, 0], 20));
        assert_eq!(run.warns("were moved back"), suspended_ns > 0, "{}", run.stderr);
        let trace = run.trace();
        let error_ns = trace.devices.rows()[0].clock_error_ns.unwrap();
        for command in trace.events.commands.iter() {
            // This driver runs a command within its enqueue.
            let Outcome::Timed(stages) = command.outcome else { panic!("{command:?}") };
            assert!(stages.start_ns <= command.return_ns + error_ns, "{command:?} ±{error_ns}");
        }
    }
}

#[test]
fn the_questions_about_events_grow_only_with_the_number_of_queues() {
    let run = play(&Platform::scripted(), "many_gated_queues");
    assert_eq!(run.tally(), [1000, 0, 0]);
    // A status, four times, and the queue of the one event in the wait list.
    assert_eq!(run.printed("calls"), 6 * 1000);
}

#[test]
fn a_program_that_never_waits_has_only_so_much_held() {
    let most_held = 16_384 + 2 * 256;
    for scene in ["never_waiting", "never_waiting_behind_a_stuck_command"] {
        let [count, _, untimed] = play(&Platform::scripted(), scene).tally();
        assert!(count == 50_000 && untimed <= most_held, "{scene}: {untimed} of {count}");
    }
    assert_eq!(play(&Platform::scripted(), "abandoning_queues").tally(), [100, 0, 16]);
    // A gibibyte is 8 of these buffers, and the 4 newest commands are left alone.
    let destroyed = play(&Platform::scripted(), "abandoning_buffers").printed("destroyed");
    assert!(destroyed >= 100 - 8 - 4, "{destroyed}");
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn the_khronos_loader_answers_its_own_look_ups_and_counts_each_command_once() {
    let platform = Platform::scripted().through_khronos_loader();
    assert_eq!(play(&platform, "looking_up").printed("found"), 5);
    assert_eq!(platform.play("shared_memory").tally(), [5, 0, 0]);
    assert_eq!(play(&platform, "only_callbacks").tally(), [10, 0, 0]);
    let on_pocl = Platform::pocl().through_khronos_loader();
    assert_eq!(on_pocl.record(&[&opencl("every_command.c")]).tally(), [29, 0, 0]);
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn real_rusticl_runs_each_scene_as_it_does_bare() {
    for (scene, count) in [("overlapping", 3201), ("pipelined", 20), ("waiting_for_each", 20)] {
        let run = play(&Platform::rusticl(), scene);
        assert_eq!(run.stdout, Platform::rusticl().bare(&[&scenes("vendors.c"), scene]));
        assert_eq!(run.sum("commands", "count"), count, "{}", run.stderr);
        assert!(run.list("devices")[0]["name"].as_str().unwrap().contains("llvmpipe"));
    }
}
