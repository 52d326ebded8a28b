//! Recording on a machine that the user does not administer.

use std::{fs, os::unix::fs::PermissionsExt};

use super::{
    confined::{
        JOURNAL, Live, SAMPLERS, confined, names_in, puppet, record_as_ordinary_user, record_under,
        recorder, send,
    },
    programs::build,
    recorded::Recorded,
    support::{Sandbox, stdout_of},
};

const WORK: [&str; 2] = ["launch=20", "first"];

#[track_caller]
fn assert_whole(run: &Recorded) {
    assert_eq!(
        (run.sum("commands", "count"), run.sum("commands", "untimed")),
        (20, 0),
        "{}",
        run.stderr
    );
    assert!(run.number("functions", "launch_many", "device_ns") > 0, "{}", run.stderr);
    assert!(run.number("functions", "first", "total_samples") > 0, "{}", run.stderr);
}

fn record_puppet_as_ordinary_user(limits: &[&str]) -> Recorded {
    record_as_ordinary_user(limits, &[&puppet()], &[&["./puppet"], &WORK[..]].concat())
}

#[test]
fn an_ordinary_user_gets_everything_from_either_sampler() {
    SAMPLERS.into_iter().for_each(|limits| assert_whole(&record_puppet_as_ordinary_user(limits)));
}

#[test]
fn no_locked_memory_is_no_obstacle() {
    assert_whole(&record_puppet_as_ordinary_user(&["locked=0"]));
}

#[test]
fn time_inside_exec_is_not_taken_for_generated_code() {
    let run = record_under(&[], &[], &["sh", "-c", "for i in $(seq 200); do /bin/true; done"]);
    let generated = run.list("functions").iter().find(|row| row["name"] == "[generated code]");
    assert!(generated.is_none_or(|row| row["self_samples"] == 0), "{}", run.stderr);
    assert_eq!(run.list("processes").len(), 202);
}

#[test]
fn a_file_system_without_fallocate_is_no_obstacle() {
    assert_whole(&record_under(&["no-fallocate"], &[], &[&puppet(), WORK[0], WORK[1]]));
}

#[test]
fn noexec_folders_are_no_obstacle() {
    for (limits, temporary) in [(&[][..], "."), (&[], "disk"), (&["no-perf"], "disk")] {
        let (sandbox, limits) = (Sandbox::new(), [limits, &["noexec-disk"]].concat());
        let command = ["env", "-u", "TMPDIR", &puppet(), WORK[0], WORK[1]];
        let mut recorder = recorder(&sandbox, &limits, &["--journal-dir", "disk"], &command);
        let output = recorder.env("TMPDIR", sandbox.path(temporary)).output().unwrap();
        assert_eq!(names_in(&sandbox.path(".")), ["disk", "run.crosscut"]);
        assert_whole(&Recorded::read(sandbox, output).succeeded());
    }
}

#[test]
fn an_awkward_journal_folder_works_and_stays_private_and_is_left_empty() {
    for limits in SAMPLERS {
        let sandbox = Sandbox::new();
        let (journals, temporary) = (sandbox.path("my runs: $HOME"), sandbox.path("temporary"));
        fs::create_dir(&temporary).unwrap();
        let options = ["--journal-dir", journals.to_str().unwrap()];
        let mut recorder = recorder(&sandbox, limits, &options, &[&puppet()]);
        recorder.env("TMPDIR", &temporary);
        let mut live = Live::start(recorder);
        WORK.into_iter().for_each(|order| _ = live.order(order));
        for folder in [&journals, &temporary] {
            let [name] = &names_in(folder)[..] else { panic!("{:?}", names_in(folder)) };
            assert_eq!(
                fs::metadata(folder.join(name)).unwrap().permissions().mode() & 0o777,
                0o700
            );
        }
        assert!(!sandbox.path(JOURNAL).exists());
        let output = live.finish();
        assert_eq!(names_in(&journals).len() + names_in(&temporary).len(), 0);
        assert_whole(&Recorded::read(sandbox, output).succeeded());
    }
}

#[test]
fn output_to_dev_null_gives_only_the_summary() {
    let sandbox = Sandbox::new();
    let mut recorder = recorder(&sandbox, &[], &["-o", "/dev/null"], &[&puppet(), "launch=3"]);
    let output = recorder.env("TMPDIR", sandbox.path(".")).output().unwrap();
    let summary = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && summary.contains("zebra_stripes"), "{summary}");
    assert!(
        names_in(&sandbox.path(".")).is_empty() && !fs::metadata("/dev/null").unwrap().is_file()
    );
}

#[test]
fn two_recordings_to_one_file_do_not_mix() {
    let sandbox = Sandbox::new();
    let mut both = SAMPLERS.map(|limits| Live::puppet(&sandbox, limits, &[]));
    for (live, orders) in both.iter_mut().zip([["launch=7", "second"], WORK]) {
        orders.into_iter().for_each(|order| _ = live.order(order));
    }
    let [earlier, later] = both.map(|mut live| live.finish());
    assert_eq!(names_in(&sandbox.path(".")), ["run.crosscut", "run.crosscut.old"]);
    let elsewhere = Sandbox::new();
    fs::copy(sandbox.path("run.crosscut.old"), elsewhere.path("run.crosscut")).unwrap();
    let (earlier, later) = (Recorded::read(elsewhere, earlier), Recorded::read(sandbox, later));
    assert_whole(&later);
    assert_eq!(earlier.sum("commands", "count"), 7);
    assert!(earlier.has("functions", "second") && !earlier.has("functions", "first"));
    assert!(!later.has("functions", "second") && !later.warns("left unfinished"));
}

#[test]
fn a_leftover_journal_is_pointed_out_and_never_overwritten() {
    let sandbox = Sandbox::new();
    let mut live = Live::puppet(&sandbox, &[], &[]);
    live.order("launch=5");
    send("KILL", live.pid());
    live.finish();
    let summary = sandbox.stderr(&["record", &puppet(), "launch=9"]);
    assert!(summary.contains("left unfinished") && summary.contains(JOURNAL), "{summary}");
    assert_eq!(Recorded::recover(sandbox).sum("commands", "count"), 5);
}

#[test]
fn the_program_inherits_what_it_would_bare() {
    let command = [&build("habits.c", &[]), "inheritance"];
    for limits in [&[][..], &["heirlooms"], &["no-perf"], &["no-perf", "heirlooms"]] {
        let run = record_under(limits, &[], &command);
        assert_eq!(
            run.stdout,
            stdout_of(&mut confined(&run.sandbox, limits, &command)),
            "{limits:?}"
        );
    }
}
