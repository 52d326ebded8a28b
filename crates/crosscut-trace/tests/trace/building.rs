//! The builder stores each shared row once, and keeps appended traces apart.

use std::collections::BTreeSet;

use crosscut_trace::*;

use crate::{
    everything::{everything, with},
    framing::written,
};

#[test]
fn equal_functions_are_one_and_equal_threads_are_two() {
    let mut builder = Builder::default();
    let work = |file: &str| with(Function::new("work", "app"), |it| it.file = Some(file.into()));
    let ids: Vec<_> = (0..300).map(|n| builder.add(work(&format!("{}.c", n % 100)))).collect();
    assert_eq!((&ids[..100], builder.trace().functions.len()), (&ids[200..], 100));

    let process = builder.add(Process::new(7, "app"));
    let [first, second] = [(); 2].map(|()| builder.add(Thread::new(process, 8, "worker")));
    assert_ne!(first, second);
}

#[test]
fn a_notice_is_given_once_and_keeps_its_code_in_the_file() {
    let notice =
        Notice::new("lost", "lost 3").about("ring").because("full").with_figure("count", 3);
    let mut builder = Builder::default();
    builder.notice(notice.clone());
    builder.notice(notice.clone());
    let mut trace = builder.finish();
    trace.run.warnings.push("only words".into());

    let run = Trace::read(written(&trace).as_slice()).unwrap().run;
    assert_eq!(run.notices(), [notice, Notice::uncoded("only words")]);
    assert_eq!(run.warnings, ["lost 3", "only words"]);
}

#[test]
fn a_trace_appended_twice_shares_its_names_and_keeps_its_dependencies_apart() {
    const DELAY_NS: u64 = 50_000;
    let original = everything();
    let mut builder = Builder::default();
    builder.append(original.clone(), 0);
    assert_eq!(builder.trace().events, original.events);
    builder.append(original.clone(), DELAY_NS);
    let unused_id = builder.reserve_ids(1);
    let both = Trace::read(written(&builder.finish()).as_slice()).unwrap();

    assert_eq!((&both.functions, &both.stacks), (&original.functions, &original.stacks));
    assert_eq!((both.threads.len(), both.sites.len()), (4, 2 * original.sites.len()));
    let commands: Vec<_> = both.events.commands.iter().collect();
    let call_ids = both.events.calls.iter().filter_map(|call| call.id);
    let ids: Vec<_> = commands.iter().filter_map(|it| it.id).chain(call_ids).collect();
    assert_eq!(BTreeSet::from_iter(ids.iter().chain([&unused_id])).len(), ids.len() + 1);

    let later = &commands[original.events.commands.len()..];
    let dependency = both.events.dependencies.iter().nth(3).unwrap();
    assert_eq!((Some(dependency.waiter), dependency.awaited), (later[3].id, later[0].id));
    assert_eq!(later[3].ready, Ready::At(2500 + DELAY_NS));
    let launch = both.events.calls.iter().last().unwrap();
    assert_eq!(later[3].launch, Launch::Shared(launch.id.unwrap()));
    assert_eq!(both.threads[both.sites[later[3].site].thread].process, Id::at(1));
}

#[test]
fn sorting_puts_an_outer_span_before_those_that_start_with_it() {
    let mut builder = Builder::default();
    let process = builder.add(Process::new(7, "app"));
    let thread = builder.add(Thread::new(process, 7, "main"));
    let label = builder.add(Label::new("step"));
    let outer = builder.scope(None, label);
    let middle = builder.scope(Some(outer), label);
    let inner = builder.scope(Some(middle), label);
    let in_order = [(outer, 10, 50), (middle, 10, 50), (inner, 10, 20), (inner, 30, 40)]
        .map(|(scope, start_ns, end_ns)| Span::new(thread, scope, start_ns, end_ns));
    in_order.iter().rev().for_each(|span| builder.push(span.clone()));
    builder.sort_events();
    assert_eq!(Vec::from_iter(builder.finish().events.spans.iter()), in_order);
}

#[test]
fn checking_refuses_before_saving_what_a_reader_would_refuse_after() {
    assert_eq!(everything().checked().unwrap(), everything());
    let backwards = with(everything(), |it| it.events.calls.push(Call::new(Id::at(0), 9, 8)));
    let from_file = Trace::read(written(&backwards).as_slice()).unwrap_err().to_string();
    let message = backwards.checked().unwrap_err().to_string();
    assert_eq!(message, "its calls contradict the rest");
    assert!(from_file.contains(&message), "{from_file}");
}
