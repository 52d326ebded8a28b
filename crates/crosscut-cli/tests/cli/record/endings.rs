//! However a program ends, every enqueue is counted and every command that it awaited is timed.

use super::{
    platforms::{Platform, scenes},
    recorded::Recorded,
};

/// Each `begin` of `endings.c` leaves five commands blocked.
#[track_caller]
fn end(platform: &Platform, scene: &str, status: i32, awaited: u64, blocked: u64) -> Recorded {
    let run = platform.try_record(&[], &[&scenes("endings.c"), scene]);
    assert_eq!(run.status, Some(status), "{scene} on {platform:?}\n{}", run.stderr);
    assert_eq!(run.tally(), [awaited + blocked, 0, blocked], "{scene} on {platform:?}");
    assert_eq!(run.number("commands", "quokka_smile", "untimed"), blocked);
    run
}

fn both_routes() -> [Platform; 2] {
    [Platform::scripted(), Platform::scripted().through_nvidias_loader()]
}

#[test]
fn an_exit_without_a_wait_times_the_commands_that_had_finished() {
    for platform in both_routes() {
        assert_eq!(platform.play("unawaited").tally(), [20, 0, 0]);
    }
    end(&Platform::pocl(), "exits", 0, 100, 5);
}

#[test]
fn a_fatal_signal_loses_nothing() {
    let signals = [
        ("aborts", 6),
        ("faults", 11),
        ("is_terminated", 15),
        ("is_interrupted", 2),
        ("is_killed", 9),
    ];
    for (scene, signal) in signals {
        let run = end(&Platform::pocl(), scene, 128 + signal, 100, 5);
        assert_eq!(run.report["exit"]["signal"], signal);
    }
}

#[test]
fn commands_before_and_after_an_exec_are_kept() {
    end(&Platform::pocl(), "execs", 0, 200, 10);
}

#[test]
fn a_forked_child_adds_its_own_commands_and_none_of_its_parents() {
    for platform in both_routes() {
        assert_eq!(end(&platform, "forks", 0, 300, 5).list("processes").len(), 2);
    }
}

#[test]
fn closing_every_descriptor_loses_nothing_and_leaves_the_programs_files_alone() {
    let run = end(&Platform::scripted(), "closes_descriptors", 0, 100_200, 5);
    assert_eq!((run.printed("descriptor"), run.printed("bytes")), (3, 0));
}

#[test]
fn exit_handlers_and_destructors_are_traced() {
    for platform in both_routes() {
        end(&platform, "works_while_exiting", 0, 400, 5);
    }
}
