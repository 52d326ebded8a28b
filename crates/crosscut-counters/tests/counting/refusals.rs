//! Counters that cannot count, and what they say.

use std::time::Duration;

use crosscut_counters::{Cause, Event, Survey, ThreadCounters, Unavailable, default_events};
use crosscut_testkit::counting::{alone, assert_within_a_percent, touch_pages};

use crate::{count, events};

fn refusal(name: &str) -> Unavailable {
    ThreadCounters::open(&events(&[name])).readings().remove(0).count.unwrap_err()
}

#[test]
fn what_would_read_zero_in_user_code_is_unavailable() {
    for name in ["context-switches:u", "cpu-migrations:u", "perf::CS:u=1"] {
        assert!(refusal(name).to_string().contains("would read 0"), "{name}");
    }
    assert_eq!(refusal("task-clock:k").cause(), Cause::Unsupported);
}

#[test]
fn an_ordinary_user_counts_context_switches_or_is_told_the_cure() {
    alone(
        |_| (),
        || {
            // SAFETY: this process is the test's own. It fails harmlessly unless we are root.
            unsafe { libc::setuid(65534) };
            let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap();
            let nap = || (0..5).for_each(|_| std::thread::sleep(Duration::from_millis(2)));
            let ((), readings) = ThreadCounters::open(&events(&["context-switches"])).measure(nap);
            if level.trim().parse::<i32>().unwrap() < 2 {
                return assert!(count(&readings[0]) >= 1);
            }
            let why = readings[0].count.as_ref().unwrap_err();
            assert_eq!(why.cause(), Cause::Paranoid);
            assert!(why.to_string().ends_with("kernel.perf_event_paranoid=1\""));
            assert!(default_events().iter().all(|event| event.name() != "context-switches"));
        },
    );
}

/// Gives this thread the filter that containers have: `perf_event_open` fails with `EPERM`.
fn enter_container() {
    let step = |code: u32, skip, k| libc::sock_filter { code: code as u16, jt: 0, jf: skip, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_perf_event_open as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: 4, filter: filter.as_mut_ptr() };
    // SAFETY: the program outlives the call, which copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64), 0);
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &program),
            0
        );
    }
}

#[test]
fn a_containers_filter_is_named_with_the_cure() {
    let contained = || {
        enter_container();
        (refusal("page-faults"), default_events())
    };
    let (why, defaults) = std::thread::spawn(contained).join().unwrap();
    assert_eq!((why.cause(), defaults), (Cause::Sandbox, Vec::new()));
    assert!(why.to_string().contains("--cap-add PERFMON"));
}

#[test]
fn without_papi_everything_else_works() {
    alone(
        |command| _ = command.env("CROSSCUT_PAPI_LIBRARY", "/nowhere/libpapi.so"),
        || {
            let names = ["PAPI_L1_DCM", "net:::lo:rx:bytes", "perf::PAGE-FAULTS"];
            let events = names.map(|name| Event::lookup(name).unwrap());
            let ((), readings) = ThreadCounters::open(&events).measure(|| touch_pages(10_000));
            for needs_papi in &readings[..2] {
                let why = needs_papi.count.as_ref().unwrap_err();
                assert!(why.cause() == Cause::NoPapi && why.to_string().contains("install it"));
            }
            assert_within_a_percent(count(&readings[2]), 10_000);
            assert_eq!(Event::lookup("perf::FALTS").unwrap_err().near, ["perf::FAULTS"]);
            assert_eq!(Survey::run().papi.unwrap_err().cause(), Cause::NoPapi);
        },
    );
}
