//! What commands and waits are found to wait for. Each kernel is known by its duration.

use std::collections::BTreeMap;

use crosscut_trace::{Outcome, Ready, Trace};

use super::record_scene;

/// Each dependency as `WAITER < AWAITED`, sorted.
fn dependencies(trace: &Trace) -> Vec<String> {
    let mut names = BTreeMap::from([(None, "?".to_string())]);
    for command in trace.events.commands.iter() {
        let Outcome::Timed(stages) = command.outcome else { panic!("{command:?}") };
        names.insert(command.id, (stages.end_ns - stages.start_ns).to_string());
    }
    for call in trace.events.calls.iter() {
        names.insert(call.id, trace.operations[trace.sites[call.site].operation].kind.clone());
    }
    let all = trace.events.dependencies.iter();
    let mut lines = Vec::from_iter(
        all.map(|it| format!("{} < {}", names[&Some(it.waiter)], names[&it.awaited])),
    );
    lines.sort();
    lines
}

#[test]
fn an_event_stands_for_what_was_in_its_stream_when_it_was_recorded() {
    let trace = record_scene(&[], "streams").trace();
    let expected = [
        "3 < 1",
        // A host function, which has no times.
        "5 < ?",
        "cuCtxSynchronize < 2",
        "cuCtxSynchronize < 4",
        "cuEventSynchronize < 1",
        "cuStreamSynchronize < 4",
        "cuStreamSynchronize < 5",
    ];
    assert_eq!(dependencies(&trace), expected);

    let commands = Vec::from_iter(trace.events.commands.iter());
    let Outcome::Timed(first) = commands[0].outcome else { panic!() };
    let ready = Vec::from_iter(commands.iter().map(|command| command.ready));
    let at_once = Ready::AtOnce;
    assert_eq!(ready, [at_once, at_once, Ready::At(first.end_ns), at_once, Ready::Unknown]);
}

#[test]
fn the_legacy_stream_takes_turns_only_with_blocking_streams() {
    let mut found = dependencies(&record_scene(&[], "default_streams").trace());
    found.retain(|line| !line.starts_with("cu"));
    assert_eq!(found, ["3 < 1", "5 < 3"]);
}

#[test]
fn a_kernel_after_a_graph_waits_for_the_streams_that_the_graph_ran_on() {
    let found = dependencies(&record_scene(&[], "graph").trace());
    // The graph's last node is its fill, of 10 ns.
    assert!(found.contains(&"1 < 10".into()) && found.contains(&"1 < 100".into()), "{found:?}");
}
