//! Counting inside a program that knows nothing of it.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::Seek;
use std::os::fd::{AsRawFd, RawFd};

use crosscut_counters::{Cause, ThreadCounters};
use crosscut_papi::Papi;
use crosscut_testkit::counting::{alone, assert_within_a_percent, forked, touch_pages};
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::{FAULTS_IN_PAPI, count, events, papi_7_2};

fn guest(name: &str) -> ThreadCounters {
    ThreadCounters::open_as_guest(&events(&[name]))
}

fn event_descriptors() -> Vec<RawFd> {
    let is_event = |fd: &RawFd| {
        fs::read_link(format!("/proc/self/fd/{fd}"))
            .is_ok_and(|to| to.ends_with("anon_inode:[perf_event]"))
    };
    (0..5000).filter(is_event).collect()
}

fn assert_counts(counters: &mut ThreadCounters) {
    assert_within_a_percent(count(&counters.measure(|| touch_pages(5_000)).1[0]), 5_000);
}

fn assert_reused_numbers_are_left_alone(name: &str) {
    for reads_again in [true, false] {
        let mut counters = guest(name);
        assert_counts(&mut counters);
        let mut file = File::open(std::env::current_exe().unwrap()).unwrap();
        let numbers = event_descriptors();
        assert_eq!(numbers.len(), 1);
        // SAFETY: this is the abuse under test, in a process of the test's own.
        unsafe { libc::dup2(file.as_raw_fd(), numbers[0]) };

        if reads_again {
            let mut counts = [Some(0)];
            fs::metadata("/nowhere").unwrap_err();
            counters.read(&mut counts);
            assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::ENOENT));
            assert_eq!(counts, [None]);
            assert_eq!(counters.unavailable(0).unwrap().cause(), Cause::GivenUp);
        }
        drop(counters);
        assert_eq!(file.stream_position().unwrap(), 0, "the program's file was read");
        assert!(fs::exists(format!("/proc/self/fd/{}", numbers[0])).unwrap(), "it was closed");
        if name == FAULTS_IN_PAPI {
            // The abandoned set still holds this thread's place in PAPI.
            break;
        }
    }
}

fn assert_threads_release_their_descriptors(name: &'static str) {
    thread_local!(static COUNTERS: OnceCell<ThreadCounters> = const { OnceCell::new() });
    let work = move || {
        let mut counters = guest(name);
        assert_counts(&mut counters);
        COUNTERS.with(|kept| drop(kept.set(counters)));
    };
    for _ in 0..3 {
        let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(work)).collect();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
    assert_eq!(event_descriptors(), [0; 0]);
}

#[test]
fn a_number_that_the_program_reuses_is_neither_read_nor_closed() {
    alone(|_| (), || assert_reused_numbers_are_left_alone("page-faults"));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_neither_reads_nor_closes_a_reused_number() {
    alone(papi_7_2, || assert_reused_numbers_are_left_alone(FAULTS_IN_PAPI));
}

#[test]
fn threads_release_their_descriptors_as_they_end() {
    alone(|_| (), || assert_threads_release_their_descriptors("page-faults"));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn threads_release_papis_descriptors_as_they_end() {
    alone(papi_7_2, || assert_threads_release_their_descriptors(FAULTS_IN_PAPI));
}

#[test]
fn the_program_keeps_the_low_fifteen_sixteenths_of_its_descriptors() {
    alone(
        |_| (),
        || {
            setrlimit(Resource::Nofile, Rlimit { current: Some(256), maximum: Some(256) }).unwrap();
            // A test can inherit descriptors.
            let is_free = |fd: &i32| !std::fs::exists(format!("/proc/self/fd/{fd}")).unwrap();
            let free = Vec::from_iter((240..256).filter(is_free));
            let all: Vec<_> = (0..20).map(|_| guest("page-faults")).collect();
            assert_eq!(event_descriptors(), free);
            assert_eq!(all[16].unavailable(0).unwrap().cause(), Cause::Descriptors);
        },
    );
}

#[test]
fn counters_are_given_up_once_the_program_runs_low_on_descriptors() {
    alone(
        |_| (),
        || {
            setrlimit(Resource::Nofile, Rlimit { current: Some(64), maximum: Some(64) }).unwrap();
            let mut counters = guest("page-faults");
            let _files: Vec<_> =
                (0..50).map(|_| std::fs::File::open("/dev/null").unwrap()).collect();
            let mut counts = [None];
            (0..64).for_each(|_| counters.read(&mut counts));
            assert_eq!((counts, event_descriptors()), ([None], vec![]));
            assert_eq!(counters.unavailable(0).unwrap().cause(), Cause::Descriptors);
            assert_eq!(guest("page-faults").unavailable(0).unwrap().cause(), Cause::Descriptors);
        },
    );
}

/// What a program that uses PAPI itself would do.
fn assert_the_programs_papi_counts() {
    let mut set = Papi::load().unwrap().component("perf_event").unwrap().event_set().unwrap();
    set.add("perf::PAGE-FAULTS").unwrap();
    let running = set.start().unwrap();
    touch_pages(5_000);
    assert_within_a_percent(running.stop().unwrap().1[0] as u64, 5_000);
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_is_given_up_in_a_program_that_has_it_and_the_kernel_stands_in() {
    alone(papi_7_2, || {
        Papi::load().unwrap();
        let mut counters =
            ThreadCounters::open_as_guest(&events(&["perf::PAGE-FAULTS", FAULTS_IN_PAPI]));
        assert!(counters.unavailable(1).unwrap().to_string().contains("uses PAPI itself"));
        assert_the_programs_papi_counts();
        assert_counts(&mut counters);
    });
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn looking_a_name_up_is_not_taken_for_the_programs_use_of_papi() {
    alone(papi_7_2, || {
        crosscut_counters::Event::lookup(FAULTS_IN_PAPI).unwrap();
        assert_counts(&mut guest(FAULTS_IN_PAPI));
    });
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_program_that_loads_papi_later_is_not_disturbed() {
    alone(papi_7_2, || {
        let mut counters = guest(FAULTS_IN_PAPI);
        assert_counts(&mut counters);
        assert_the_programs_papi_counts();
        assert_counts(&mut counters);
    });
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_forked_child_gives_papi_up_and_the_parent_counts_on() {
    alone(papi_7_2, || {
        let mut counters = guest(FAULTS_IN_PAPI);
        let listed = std::process::Command::new("ls").args(["-l", "/proc/self/fd"]).output();
        assert!(!String::from_utf8_lossy(&listed.unwrap().stdout).contains("perf_event"));
        forked(|| {
            let why = counters.readings().remove(0).count.unwrap_err();
            assert!(why.to_string().contains("forked child"), "{why}");
        });
        assert_counts(&mut counters);
    });
}
