//! Threads' states, their places, and who woke whom.

use crosscut_journal::{
    Change,
    RunState::{self, Blocked, Preempted, Running, Unknown},
    Wakers,
};
use crosscut_trace::{Activity, ThreadState, Trace};

use crate::script::{PID, Script, US};

fn states(trace: &Trace, tid: u32) -> impl Iterator<Item = ThreadState> {
    trace.events.thread_states.iter().filter(move |it| trace.threads[it.thread].tid == tid)
}

/// The main thread's states, with times in whole tens of microseconds.
fn timeline(trace: &Trace) -> Vec<(Activity, u64, u64)> {
    let us = |ns: u64| ns.div_ceil(10 * US) * 10;
    states(trace, PID).map(|state| (state.activity, us(state.start_ns), us(state.end_ns))).collect()
}

/// The system call of each of the main thread's blocks.
fn calls(trace: &Trace) -> Vec<Option<&str>> {
    let blocks = states(trace, PID).filter(|state| state.activity == Activity::Blocked);
    let name = |stack| trace.functions[trace.stacks.frame(stack).function].name.as_str();
    blocks.map(|state| state.stack.map(name)).collect()
}

#[test]
fn each_state_lasts_until_the_next_and_none_through_lost_switches() {
    let mut script = Script::new();
    script.switches(PID, &[(0, Running), (1000, Preempted), (3000, Running), (4000, Blocked)]);
    script.switches_lost(5000, 7000);
    script.switches(PID, &[(6000, Running), (8000, Running), (9000, Unknown)]);
    let expected = [
        (Activity::Running, 0, 1000),
        (Activity::Preempted, 1000, 3000),
        (Activity::Running, 3000, 4000),
        (Activity::Blocked, 4000, 5000),
        (Activity::Running, 8000, 9000),
    ];
    assert_eq!(timeline(&script.trace()), expected);
}

#[test]
fn a_stack_that_was_read_while_its_thread_ran_is_not_believed() {
    let mut script = Script::new();
    script.switches(PID, &[(0, Blocked), (1000, Running), (1005, Blocked), (90_000, Running)]);
    script.sight(990, PID, "read", Wakers::Nobody);
    assert_eq!(calls(&script.trace()), [None, None]);
}

#[test]
fn a_missed_block_borrows_the_place_of_a_like_one_only() {
    let mut script = Script::new();
    let mut now_us = 0;
    for length_us in [3000, 3100, 40, 9000, 2900, 9500] {
        script.switches(PID, &[(now_us, Running), (now_us + 100, Blocked)]);
        now_us += 100 + length_us;
    }
    script.switches(PID, &[(now_us, Running)]);
    script.sight(1000, PID, "read", Wakers::Nobody);
    script.sight(9000, PID, "fsync", Wakers::Nobody);
    let (read, fsync) = (Some("sys_read"), Some("sys_fsync"));
    assert_eq!(calls(&script.trace()), [read, read, None, fsync, read, fsync]);
}

/// The main thread is blocked from 1 ms to 30 ms. `others` are the threads 1, 2 and so on.
fn waker(wakers: Wakers, others: &[&[(u64, RunState)]]) -> Option<u32> {
    let mut script = Script::new();
    script.switches(PID, &[(0, Running), (1000, Blocked), (30_000, Running)]);
    script.sight(5000, PID, "futex", wakers);
    for (tid, switches) in (1..).zip(others) {
        script.switches(tid, switches);
        if let Some(&(at_us, Unknown)) = switches.last() {
            script.change(at_us, PID, tid, Change::Ended);
        }
    }
    let trace = script.trace();
    states(&trace, PID).find_map(|state| state.woken_by).map(|thread| trace.threads[thread].tid)
}

#[test]
fn a_waker_is_named_only_on_evidence() {
    let busy: &[_] = &[(0, Running)];
    let asleep: &[_] = &[(0, Running), (10, Blocked)];
    let hands_over: &[_] = &[(0, Running), (29_950, Blocked)];
    let ends: &[_] = &[(0, Running), (29_900, Unknown)];
    let flickers = (0..150).flat_map(|n| [(n * 200, Running), (n * 200 + 150, Blocked)]);
    let flickers = &Vec::from_iter(flickers)[..];

    assert_eq!(waker(Wakers::Sibling, &[asleep, busy]), Some(2));
    assert_eq!(waker(Wakers::Sibling, &[busy, busy]), None);
    assert_eq!(waker(Wakers::Sibling, &[busy, hands_over]), Some(2));
    let long_before: &[_] = &[(0, Running), (15_000, Blocked)];
    assert_eq!(waker(Wakers::Sibling, &[asleep, long_before]), Some(2));
    assert_eq!(waker(Wakers::Anyone, &[long_before]), None);
    assert_eq!(waker(Wakers::Anyone, &[busy]), None);
    assert_eq!(waker(Wakers::Anyone, &[busy, hands_over]), Some(2));
    assert_eq!(waker(Wakers::Anyone, &[flickers]), None);
    assert_eq!(waker(Wakers::Anyone, &[hands_over, ends]), Some(2));
    assert_eq!(waker(Wakers::Nobody, &[hands_over, ends]), None);
}
