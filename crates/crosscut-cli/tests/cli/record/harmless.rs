//! The program runs as it does bare, whatever it does to its files, stacks and descriptors.

use std::{
    io::{Read, Write},
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

use crosscut_testkit::nvtx_headers;

use super::{
    confined::{CROSSCUT, SAMPLERS, confined, record_under},
    platforms::Platform,
    programs::{annotated, build, opencl},
    recorded::{Recorded, record},
    support::{Sandbox, stdout_of},
};

/// The most of the program's stack that a hook takes, as `docs/limits.md` states.
const HOOK_STACK_BYTES: u64 = 5 << 10;
/// The same where a span reads a PAPI event, which adds the frames of PAPI itself.
const PAPI_STACK_BYTES: u64 = 10 << 10;
/// The most that the preloaded agent takes from every new thread's stack.
const THREAD_STACK_BYTES: u64 = 1 << 10;

#[test]
fn a_plug_in_that_is_rewritten_in_place_harms_neither_program_nor_recorder() {
    let first = build("plugin.c", &["-shared", "-fPIC", "-DLARGE"]);
    let second = build("plugin.c", &["-shared", "-fPIC"]);
    let run = Platform::scripted().record(&[&opencl("plugin_host.c"), "20", &first, &second]);
    assert_eq!(run.tally(), [20, 0, 0]);
    assert_eq!(run.number("functions", "main", "device_ns"), 20, "{}", run.stderr);
    for version in ["first_version", "second_version"] {
        assert!(run.number("functions", version, "total_samples") > 0, "{}", run.stderr);
    }
}

#[test]
fn ranges_are_recorded_under_valgrind_which_finds_no_error() {
    let run = record(&[], &["valgrind", "-q", "--error-exitcode=9", &annotated(), "steps", "10"]);
    assert_eq!(run.number("spans", "step", "count"), 10);
}

fn small_stacks() -> String {
    build("small_stacks.c", &[&nvtx_headers(), "-lOpenCL", "-Wl,-z,now"])
}

/// How many more bytes of stack `run` used than the same program did `bare`.
fn stack_added(run: &Recorded, bare: &str) -> u64 {
    let bare: u64 = bare.trim().strip_prefix("used ").unwrap().parse().unwrap();
    run.printed("used").saturating_sub(bare)
}

#[test]
fn cpu_timers_take_nothing_of_a_coroutines_stack_and_little_of_a_threads() {
    for (scene, most_bytes) in [("compute", 0), ("start", THREAD_STACK_BYTES)] {
        let command = [&small_stacks(), scene];
        let run = record_under(&["no-perf"], &[], &command);
        let added = stack_added(&run, &Platform::default().bare(&command));
        assert!(added <= most_bytes, "{scene}: {added} bytes");
        assert!(scene == "start" || run.number("functions", "compute", "total_samples") > 0);
    }
}

#[test]
fn hooks_take_no_more_of_a_stack_than_is_stated() {
    for (options, most_bytes) in [
        (&[][..], HOOK_STACK_BYTES),
        (&["--verbosity", "detailed", "-e", "page-faults"], HOOK_STACK_BYTES),
        (&["-e", "perf::PAGE-FAULTS:u=1"], PAPI_STACK_BYTES),
    ] {
        for scene in ["enqueue", "annotate"] {
            let command = [&small_stacks(), scene];
            let run = Platform::scripted().try_record(options, &command).succeeded();
            let added = stack_added(&run, &Platform::scripted().bare(&command));
            assert!((1..=most_bytes).contains(&added), "{scene}, {options:?}: {added} bytes");
        }
    }
}

#[test]
fn a_cancelled_thread_ends_at_the_programs_own_cancellation_point() {
    let run = record(&[], &[&annotated(), "cancelled"]);
    assert_eq!((run.printed("steps"), run.printed("cancelled")), (20_000, 1));
    assert_eq!(run.number("spans", "step", "count"), 20_001);
}

#[test]
fn deleted_programs_give_back_their_room_and_their_disk_can_be_unmounted() {
    // The disk holds about a dozen copies. A sample can make the recorder open one for a moment.
    let script = r#"for round in $(seq 40); do
            cp "$0" disk/$round && head -c 50000 /dev/zero >> disk/$round && disk/$round plain && rm disk/$round || exit
        done
        for try in $(seq 100); do umount disk && exit; sleep 0.1; done; exit 1"#;
    let program = build("odd_stacks.c", &[]);
    let run = record_under(&["small-disk"], &[], &["sh", "-c", script, &program]);
    assert!(run.number("functions", "leaf", "total_samples") > 0, "{}", run.stderr);
}

#[test]
fn a_pipe_ends_when_the_program_closes_it() {
    for (redirection, script) in [
        ("", "echo ready; exec >&-; read line"),
        ("7>&1 >&2", "echo ready >&7; exec 7>&-; read line"),
    ] {
        for limits in SAMPLERS {
            let sandbox = Sandbox::new();
            let launch = format!(r#"exec "$0" record -- sh -c "$1" {redirection}"#);
            let mut recorder = confined(&sandbox, limits, &["sh", "-c", &launch, CROSSCUT, script]);
            recorder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            let mut recorder = recorder.spawn().unwrap();
            let (mut output, (sender, read)) = (recorder.stdout.take().unwrap(), mpsc::channel());
            thread::spawn(move || {
                let mut text = String::new();
                output.read_to_string(&mut text).unwrap();
                sender.send(text)
            });
            let text = read.recv_timeout(Duration::from_secs(60));
            recorder.stdin.take().unwrap().write_all(b"go\n").unwrap();
            assert!(recorder.wait().unwrap().success());
            assert_eq!(text.as_deref(), Ok("ready\n"), "{script}");
        }
    }
}

#[test]
fn a_writer_learns_when_the_program_closes_its_input() {
    let pipeline =
        r#"{ yes; touch ended; } | "$0" record -- sh -c 'exec timeout 60 sh -c "$0" <&-' "$1""#;
    let program = "until [ -e ended ]; do sleep 0.05; done";
    let sandbox = Sandbox::new();
    stdout_of(&mut confined(&sandbox, &[], &["sh", "-c", pipeline, CROSSCUT, program]));
    assert!(sandbox.path("ended").exists());
}

#[test]
fn counters_leave_the_program_its_descriptors_and_say_what_they_gave_up() {
    let events = ["-e", "page-faults,minor-faults,task-clock"];
    let run = record(&events, &[&annotated(), "files_after_threads", "950"]);
    assert_eq!(run.printed("opened"), 950);
    assert!(
        run.warns("spans cannot count page-faults") && run.warns("ulimit -n"),
        "{}",
        run.stderr
    );
    assert_eq!(run.number("spans", "step", "count"), 200);
}

#[test]
fn each_new_thread_asks_about_only_a_few_others() {
    let run = record(&[], &[&annotated(), "threads", "1000"]);
    assert_eq!(run.number("spans", "step", "count"), 1000);
    assert!((1..=5000).contains(&run.printed("probes")), "{}", run.stdout);
}
