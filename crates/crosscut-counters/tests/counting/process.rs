//! Counting a process tree.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;

use crosscut_counters::{Cause, ProcessCounters, Source};
use crosscut_testkit::counting::{alone, assert_within_a_percent, forked, has_pmu, touch_pages};

use crate::{FAULTS_IN_PAPI, count, events};

/// Touches the number of pages in its argument in each of four places: its main thread, a thread
/// that ends, a child that ends, and a child that stays until standard input closes.
const PROGRAM: &str = "
import mmap, os, sys, threading
def touch():
    pages = int(sys.argv[1])
    memory = mmap.mmap(-1, (pages + 1) * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    for page in range(pages):
        memory[page * mmap.PAGESIZE] = 1
touch()
thread = threading.Thread(target=touch)
thread.start()
thread.join()
for stays in (False, True):
    if os.fork() == 0:
        touch()
        if stays:
            print(flush=True)
            sys.stdin.read()
        os._exit(0)
    os.wait()
";

/// A child that waits for a line before it calls `exec`.
fn waiting(pages: u32) -> Child {
    let script = r#"echo; read go; exec /usr/bin/python3 -S -c "$0" "$1""#;
    let mut command = Command::new("sh");
    command.args(["-c", script, PROGRAM, &pages.to_string()]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    await_line(&mut child);
    child
}

fn await_line(child: &mut Child) {
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
}

/// The count while the last child still runs, and after everything has exited.
fn tree_counts(name: &str, pages: u32) -> [u64; 2] {
    let mut child = waiting(pages);
    let mut counters = ProcessCounters::at_exec(child.id(), &events(&[name]));
    assert_eq!(count(&counters.read()[0]), 0);
    child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    await_line(&mut child);
    let live = count(&counters.read()[0]);
    assert!(child.wait().unwrap().success());
    let after = std::thread::spawn(move || counters.read()[0].clone()).join().unwrap();
    assert!(!after.estimated);
    [live, count(&after)]
}

fn assert_tree_is_counted(name: &str) {
    let (few, many) = (tree_counts(name, 500), tree_counts(name, 3_000));
    assert_within_a_percent(many[0] - few[0], 10_000);
    assert_within_a_percent(many[1] - few[1], 10_000);
}

fn assert_old_and_new_threads_are_counted(name: &str) {
    let start = Barrier::new(3);
    std::thread::scope(|scope| {
        let work = || {
            start.wait();
            touch_pages(20_000);
        };
        let old = [scope.spawn(work), scope.spawn(work)];
        let mut counters = ProcessCounters::this_process(&events(&[name]));
        start.wait();
        old.into_iter().for_each(|thread| thread.join().unwrap());
        scope.spawn(|| touch_pages(10_000)).join().unwrap();
        forked(|| touch_pages(10_000));
        let reading = &counters.read()[0];
        assert_within_a_percent(count(reading), 60_000);
        assert!(!reading.estimated);
    });
}

fn papi_with_a_pmu(command: &mut Command) {
    crate::papi_7_2(command);
    crate::stand_in_pmu(command);
}

#[test]
fn ten_thousand_more_pages_in_threads_and_children_are_ten_thousand_more_faults() {
    assert_tree_is_counted("page-faults");
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_counts_a_tree() {
    alone(papi_with_a_pmu, || assert_tree_is_counted(FAULTS_IN_PAPI));
}

#[test]
fn attaching_counts_old_threads_and_new_ones_once_each() {
    alone(|_| (), || assert_old_and_new_threads_are_counted("page-faults"));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_attaches_to_every_thread() {
    alone(papi_with_a_pmu, || assert_old_and_new_threads_are_counted(FAULTS_IN_PAPI));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn each_counter_of_a_tree_stands_or_falls_alone() {
    alone(crate::papi_7_2, || {
        let names = ["instructions", FAULTS_IN_PAPI, "page-faults"];
        let mut counters = ProcessCounters::this_process(&events(&names));
        touch_pages(1_000);
        let readings = counters.read();
        for needs_pmu in &readings[..2] {
            let cause = needs_pmu.count.as_ref().err().map(|why| why.cause());
            assert_eq!(cause, (!has_pmu()).then_some(Cause::NoPmu));
        }
        assert_eq!(readings[1].source(), Source::Papi);
        assert!(count(&readings[2]) >= 1_000);
    });
}

#[test]
fn a_process_that_does_not_exist_is_not_counted_as_zero() {
    for pid in [0, i32::MAX as u32, u32::MAX] {
        let mut counters = ProcessCounters::attach(pid, &events(&["page-faults"]));
        assert_eq!(counters.read()[0].count.as_ref().unwrap_err().cause(), Cause::NoProcess);
    }
}
