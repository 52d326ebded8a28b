//! `recover` saves all that can be read of a damaged journal, and says what could not be.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
};

use crosscut_journal::Journal;

use super::{
    confined::{CROSSCUT, JOURNAL, confined, puppet, recorder},
    programs::annotated,
    recorded::Recorded,
    support::{Fields, Sandbox},
};

/// The main thread's steps. Another thread takes 100 more.
const STEPS: u64 = 50_000;
/// Where a stream's stored chunks start, and how large each is. One holds 4,096 steps.
const STORED: u64 = 128 << 10;
const CHUNK: u64 = 64 << 10;

fn abandoned(command: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    recorder(&sandbox, &[], &[], command).output().unwrap();
    sandbox
}

fn abandoned_steps() -> Sandbox {
    abandoned(&[&annotated(), "kills_its_recorder", &STEPS.to_string()])
}

fn stream(sandbox: &Sandbox, id: u32) -> File {
    File::options().write(true).open(sandbox.path(&format!("{JOURNAL}/{id}.stream"))).unwrap()
}

#[track_caller]
fn recover_damaged(sandbox: Sandbox, warning: &str) -> Recorded {
    let run = Recorded::recover(sandbox);
    assert!(run.warns(warning) && run.stderr.contains("is kept"), "{}", run.stderr);
    assert!(run.sandbox.path(JOURNAL).exists());
    run
}

fn lost(run: &Recorded, what: &str) -> u64 {
    run.report.field("lost").field(what).as_u64().unwrap()
}

#[test]
fn a_zeroed_page_costs_the_rest_of_its_chunk_and_those_spans_are_counted() {
    let sandbox = abandoned_steps();
    stream(&sandbox, 2).write_all_at(&[0; 4096], STORED + CHUNK + 8192).unwrap();
    let run = recover_damaged(sandbox, "the journal is damaged: 57344 bytes");
    assert_eq!(lost(&run, "spans"), 57_344 / 16);
    assert_eq!(run.number("spans", "step", "count"), STEPS + 100 - lost(&run, "spans"));
    // Its end cannot be matched across the gap, so it must not run on to the end of the trace.
    assert_eq!(run.number("spans", "all", "unfinished"), 1);
    assert!(!run.warns("unbalanced"), "{}", run.stderr);
}

#[test]
fn commands_after_a_zeroed_page_keep_their_own_times() {
    let script = r#"kill -KILL $PPID; exec "$0" launch=10000"#;
    let sandbox = abandoned(&["sh", "-c", script, &puppet()]);
    stream(&sandbox, 2).write_all_at(&[0; 4096], STORED + CHUNK + 8192).unwrap();
    let run = recover_damaged(sandbox, "the journal is damaged");
    let [count, _, untimed] = run.tally();
    assert_eq!(count + lost(&run, "commands"), 10_000);
    // It waits after every hundred, so at most that many lose their times at the gap.
    assert!(count > 8000 && untimed <= 100, "{}", run.stderr);
}

#[test]
fn a_stream_that_is_cut_short_loses_only_what_was_cut() {
    let sandbox = abandoned_steps();
    let file = stream(&sandbox, 2);
    file.set_len(file.metadata().unwrap().len() - 8).unwrap();
    let run = recover_damaged(sandbox, "the journal is damaged: 8 bytes");
    assert_eq!(run.number("spans", "step", "count") + lost(&run, "spans"), STEPS + 100);
    assert!(lost(&run, "spans") <= 1);
}

#[test]
fn a_stream_without_its_header_keeps_its_stored_chunks() {
    let sandbox = abandoned_steps();
    stream(&sandbox, 2).write_all_at(&[0; 4096], 0).unwrap();
    let run = recover_damaged(sandbox, "the journal is damaged");
    assert!(run.number("spans", "step", "count") > STEPS - 4096, "{}", run.stderr);
}

#[test]
fn an_empty_missing_or_newer_stream_is_named_and_the_others_are_saved() {
    type Harm = fn(&Sandbox);
    let harms: [(Harm, &str); 3] = [
        (|sandbox| stream(sandbox, 2).set_len(0).unwrap(), "missing or empty"),
        (
            |it| fs::remove_file(it.path(&format!("{JOURNAL}/2.stream"))).unwrap(),
            "missing or empty",
        ),
        (|it| stream(it, 2).write_all_at(&9u64.to_ne_bytes(), 8).unwrap(), "upgrade Crosscut"),
    ];
    for (harm, warning) in harms {
        let sandbox = abandoned_steps();
        harm(&sandbox);
        assert_eq!(recover_damaged(sandbox, warning).number("spans", "step", "count"), 100);
    }
}

#[test]
fn without_the_recorders_own_stream_every_span_is_saved() {
    let sandbox = abandoned_steps();
    stream(&sandbox, 1).set_len(0).unwrap();
    let run = recover_damaged(sandbox, "missing or empty");
    assert_eq!(run.number("spans", "step", "count"), STEPS + 100);
    assert!(run.report.field("sampling").is_null());
}

#[test]
fn a_journal_on_a_read_only_disk_is_recovered_into_the_working_folder() {
    let sandbox = abandoned_steps();
    // Without `bind`, mount repeats the disk's `uid=` option, which a user namespace refuses.
    let script = r#"cp -r "$1" disk && mount -o remount,bind,ro disk && "$0" recover "disk/$1""#;
    let output =
        confined(&sandbox, &["noexec-disk"], &["sh", "-c", script, CROSSCUT, JOURNAL]).output();
    let run = Recorded::read(sandbox, output.unwrap()).succeeded();
    assert_eq!(run.number("spans", "step", "count"), STEPS + 100);
    assert!(!run.warns("damaged") && run.stderr.contains("cannot be removed"), "{}", run.stderr);
}

#[test]
fn a_panic_that_a_hook_caught_is_told_in_the_trace() {
    let sandbox = abandoned_steps();
    Journal::open(&sandbox.path(JOURNAL)).unwrap().note_panic();
    let run = Recorded::recover(sandbox);
    assert!(run.warns("times that it failed inside the program: 1"), "{}", run.stderr);
}
