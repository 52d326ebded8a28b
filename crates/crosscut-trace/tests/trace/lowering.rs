//! A lowered trace can be shared: what was removed is nowhere in its file.

use crosscut_trace::{
    ProfilingVerbosity::{self, Detailed, LayerNamesOnly},
    Trace,
};

use crate::{
    everything::{everything, with},
    framing::{sections, written},
};

fn lowered(level: ProfilingVerbosity) -> Trace {
    let trace = with(everything(), |trace| trace.lower_verbosity(level).unwrap());
    Trace::read(written(&trace).as_slice()).unwrap()
}

fn mentions(trace: &Trace, word: &str) -> usize {
    let payloads = sections(&written(trace)).into_iter();
    payloads.map(|section| String::from_utf8_lossy(&section.payload).matches(word).count()).sum()
}

#[test]
fn the_level_that_a_trace_has_changes_nothing() {
    assert_eq!(lowered(Detailed), everything());
}

#[test]
fn names_only_keeps_every_name_and_no_parameter() {
    let trace = lowered(LayerNamesOnly);
    assert_eq!((mentions(&everything(), "NAMED"), mentions(&everything(), "DETAILED")), (10, 4));
    assert_eq!((mentions(&trace, "NAMED"), mentions(&trace, "DETAILED")), (10, 0));
    assert!(!trace.layers.rows()[0].is_reformat);
    assert_eq!(trace.run.verbosity, LayerNamesOnly);
}

#[test]
fn none_leaves_no_name_even_in_a_symbol_a_path_or_an_argument() {
    let trace = lowered(ProfilingVerbosity::None);
    assert_eq!((mentions(&trace, "NAMED"), mentions(&trace, "DETAILED")), (0, 0));
    assert_eq!(trace.functions.rows()[..6], everything().functions.rows()[..6]);
    assert_eq!(trace.functions.rows()[6].name, "[kernel]");
}

#[test]
fn counts_and_times_stay() {
    let measured = |trace: Trace| {
        let commands = trace.events.commands.iter().map(|c| (c.enqueue_ns, c.outcome));
        let samples = trace.events.samples.iter().map(|s| (s.time_ns, s.weight, s.stack));
        let layers = trace.layers.rows().iter().map(|layer| layer.total_ns);
        (Vec::from_iter(commands), Vec::from_iter(samples), Vec::from_iter(layers))
    };
    assert_eq!(measured(lowered(ProfilingVerbosity::None)), measured(everything()));
}

#[test]
fn raising_is_refused_and_changes_nothing() {
    let mut trace = lowered(ProfilingVerbosity::None);
    let message = trace.lower_verbosity(LayerNamesOnly).unwrap_err().to_string();
    assert!(message.contains("--verbosity layer_names_only"), "{message}");
    assert_eq!(trace, lowered(ProfilingVerbosity::None));
}
