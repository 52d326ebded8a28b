//! However work is arranged on queues and threads, each command is counted, and timed once awaited.

use crosscut_trace::{Class, Outcome, Ready};

use super::platforms::{Platform, scenes};

/// The layer on a real driver, and both routes on the scripted one.
fn usual() -> [Platform; 3] {
    [Platform::pocl(), Platform::scripted(), Platform::scripted().through_nvidias_loader()]
}

#[track_caller]
fn assert_tally(platforms: &[Platform], scene: &str, tally: [u64; 3]) {
    for platform in platforms {
        let run = platform.play(scene);
        assert_eq!(run.tally(), tally, "{scene} on {platform:?}\n{}", run.stderr);
    }
}

#[test]
fn a_command_that_overtakes_blocked_ones_is_timed() {
    assert_tally(&usual(), "overtaking", [201, 0, 200]);
}

#[test]
fn commands_behind_a_user_event_are_timed_and_the_event_is_no_command() {
    assert_tally(&usual(), "gated", [100, 0, 0]);
}

#[test]
fn a_failed_command_is_counted_as_failed() {
    for platform in usual() {
        let run = platform.play("failing");
        assert_eq!((run.tally(), run.number("commands", "quokka_smile", "failed")), ([2, 1, 0], 1));
        assert_eq!(run.stdout, platform.bare(&[&scenes("queues.c"), "failing"]));
    }
}

#[test]
fn a_wait_times_what_it_depended_on_in_other_queues() {
    assert_tally(&usual(), "chained", [8, 0, 0]);
}

#[test]
fn the_trace_holds_what_each_command_and_each_wait_waited_for() {
    for platform in usual() {
        let trace = platform.play("relay").trace();
        let commands: Vec<_> = trace.events.commands.iter().collect();
        let awaited_by = |waiter| -> Vec<_> {
            let all = trace.events.dependencies.iter();
            all.filter(|it| Some(it.waiter) == waiter).map(|it| it.awaited).collect()
        };
        assert_eq!(commands.len(), 200);
        // The first waits for the gate, which is no command.
        assert_eq!((awaited_by(commands[0].id), commands[0].ready), (vec![None], Ready::Unknown));
        for (earlier, later) in commands.iter().zip(&commands[1..]) {
            let Outcome::Timed(stages) = earlier.outcome else { panic!("{earlier:?}") };
            assert_eq!(awaited_by(later.id), [earlier.id], "{platform:?}");
            assert_eq!(later.ready, Ready::At(stages.end_ns), "{platform:?}");
        }

        let waits = trace.events.calls.iter();
        let waits = waits
            .filter(|it| trace.operations[trace.sites[it.site].operation].class == Class::Wait);
        let awaited: Vec<_> = waits.map(|wait| awaited_by(wait.id)).collect();
        assert_eq!(awaited, [[commands[199].id], [commands[198].id]], "{platform:?}");
    }
}

#[test]
fn a_reused_handle_has_its_new_name_and_properties() {
    for platform in usual() {
        let run = platform.play("reusing");
        let counts =
            ["zebra_stripes", "quokka_smile"].map(|it| run.number("commands", it, "count"));
        assert_eq!((counts, run.trace().queues.len()), ([30, 10], 40));
    }
}

#[test]
fn a_clone_has_its_sources_name_and_arguments() {
    let command = [&scenes("queues.c"), "cloning"];
    let run = Platform::pocl().try_record(&["--verbosity", "detailed"], &command).succeeded();
    assert_eq!(run.number("commands", "quokka_smile", "count"), 1);
    let trace = run.trace();
    let fields =
        &trace.details[trace.events.commands.iter().next().unwrap().detail.unwrap()].fields;
    assert!(fields.contains(&("arg rounds".into(), "7".into())), "{fields:?}");
}

#[test]
fn sixteen_threads_lose_nothing_on_their_own_queues_or_a_shared_one() {
    assert_tally(&usual(), "crowd", [4000, 0, 0]);
}

#[test]
fn a_wait_times_the_commands_of_a_thread_that_has_ended() {
    assert_tally(&usual(), "handing_over", [50, 0, 0]);
}

#[test]
fn a_wait_times_its_commands_while_another_thread_is_stuck_in_a_poll() {
    assert_tally(&usual()[1..], "stalled_poll", [101, 0, 0]);
}

#[test]
fn unified_shared_memory_is_traced() {
    for platform in &usual()[1..] {
        let run = platform.play("shared_memory");
        assert_eq!((run.number("commands", "MEMCPY_INTEL", "count"), run.tally()), (5, [5, 0, 0]));
    }
}

#[test]
fn a_command_buffer_is_one_command_each_time_that_it_is_enqueued() {
    for platform in [Platform::pocl(), Platform::pocl().through_nvidias_loader()] {
        let run = platform.play("command_buffer");
        assert_eq!(run.number("commands", "COMMAND_BUFFER_KHR", "count"), 3);
        assert_eq!(run.tally(), [3, 0, 0], "{}", run.stderr);
    }
}

fn assert_every_arrangement(platform: Platform) {
    let platform = [platform];
    assert_tally(&platform, "overtaking", [201, 0, 200]);
    for (scene, count) in
        [("gated", 100), ("chained", 8), ("reusing", 40), ("cloning", 1), ("crowd", 4000)]
    {
        assert_tally(&platform, scene, [count, 0, 0]);
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn pocl_7_takes_every_arrangement() {
    assert_every_arrangement(Platform::pocl_7());
    assert_tally(&[Platform::pocl_7()], "failing", [2, 1, 0]);
    assert_tally(&[Platform::pocl_7()], "command_buffer", [3, 0, 0]);
}

#[test]
#[ignore = "needs `cargo xtask test --intel`"]
fn intel_runtime_takes_every_arrangement() {
    assert_every_arrangement(Platform::intel());
    assert_tally(&[Platform::intel()], "shared_memory", [5, 0, 0]);
    // It says that the failed command is complete, but gives it no START.
    assert_tally(&[Platform::intel()], "failing", [2, 0, 1]);
}
