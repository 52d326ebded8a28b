//! What commands and host waits waited for.

use crosscut_journal::Record;
use crosscut_trace::{EventId, Outcome, Ready, Trace};

use crate::script::{OUT_OF_ORDER_QUEUE, PID, Script, US};

/// Each dependency as the times, in microseconds, at which its waiter and its command were called.
fn dependencies(trace: &Trace) -> Vec<(u64, Option<u64>)> {
    let commands = || trace.events.commands.iter().map(|it| (it.id, it.enqueue_ns));
    let called_us = |id: EventId| {
        let calls = trace.events.calls.iter().map(|it| (it.id, it.start_ns));
        let named: Vec<_> = commands().chain(calls).filter(|it| it.0 == Some(id)).collect();
        assert_eq!(named.len(), 1, "{id:?}");
        named[0].1 / US
    };
    let all = trace.events.dependencies.iter();
    let mut all: Vec<_> = all.map(|it| (called_us(it.waiter), it.awaited.map(called_us))).collect();
    all.sort_unstable();
    all
}

#[test]
fn a_command_is_ready_when_the_last_of_its_wait_list_has_ended() {
    let mut script = Script::new();
    let awaited = script.thread(PID + 1, |other| {
        let [first, second] = [10, 20].map(|us| other.at(us).enqueue(2));
        other.at(1000).ran(first, 40, 300);
        other.ran(second, 300, 700);
        [second, first]
    });
    script.thread(PID, |main| {
        let waiter = main.at(30).enqueue(1);
        awaited.iter().for_each(|it| main.record(&Record::Awaited(Some(it.id))));
        main.at(1000).ran(waiter, 710, 720);
    });
    let trace = script.trace();
    assert_eq!(dependencies(&trace), [(30, Some(10)), (30, Some(20))]);
    let commands: Vec<_> = trace.events.commands.iter().collect();
    let Outcome::Timed(last) = commands[1].outcome else { panic!("{commands:?}") };
    assert_eq!(commands[2].ready, Ready::At(last.end_ns));
    assert_eq!(commands[1].ready, Ready::AtOnce);
}

#[test]
fn a_wait_for_something_without_an_end_makes_readiness_unknown() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let timed = main.at(10).enqueue(1);
        let untimed = main.at(20).enqueue(1);
        for (us, other) in [(30, Some(untimed.id)), (40, None)] {
            main.at(us).enqueue(2);
            main.record(&Record::Awaited(other));
            main.record(&Record::Awaited(Some(timed.id)));
        }
        main.at(100).ran(timed, 15, 25);
    });
    let trace = script.trace();
    let expected = [(30, Some(10)), (30, Some(20)), (40, None), (40, Some(10))];
    assert_eq!(dependencies(&trace), expected);
    assert!(trace.events.commands.iter().skip(2).all(|it| it.ready == Ready::Unknown));
}

#[test]
fn a_wait_for_a_queue_names_its_last_command_from_any_thread() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        main.at(5).wait_until(6, Some(1));
        main.at(10).enqueue(1);
        main.at(30).enqueue(2);
        main.at(40).wait_until(100, Some(1));
        main.at(200).wait_until(201, Some(2));
        main.at(300).wait_until(301, Some(2));
    });
    script.thread(PID + 1, |other| {
        other.at(20).enqueue(1);
        other.at(50).enqueue(1);
    });
    assert_eq!(dependencies(&script.trace()), [(40, Some(20)), (200, Some(30)), (300, Some(30))]);
}

#[test]
fn on_an_out_of_order_queue_that_is_the_last_to_end() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let [slow, quick] = [10, 20].map(|us| main.at(us).enqueue(OUT_OF_ORDER_QUEUE));
        main.at(30).wait_until(910, Some(OUT_OF_ORDER_QUEUE));
        main.ran(slow, 15, 900);
        main.ran(quick, 25, 35);
    });
    assert_eq!(dependencies(&script.trace()), [(30, Some(10))]);
}

#[test]
fn a_wait_for_events_and_a_blocking_enqueue_name_their_commands() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let first = main.at(10).enqueue(1);
        main.at(20).enqueue(1);
        main.at(30).wait_until(50, None);
        main.record(&Record::Awaited(Some(first.id)));
        main.at(60).begin_enqueue(1, Some("read"));
        main.at(90).returned(false);
    });
    let trace = script.trace();
    assert_eq!(dependencies(&trace), [(30, Some(10)), (60, Some(60))]);
    let names = trace.events.calls.iter().map(|it| trace.sites[it.site].operation);
    assert_eq!(Vec::from_iter(names.map(|it| trace.operations[it].name())), ["wait", "read"]);
}
