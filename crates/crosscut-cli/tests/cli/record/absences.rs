//! What a recording lacks is named, with its true share and its cause.

use super::{
    confined::{CROSSCUT, SAMPLERS, record_under},
    programs::{annotated, build},
    recorded::{Recorded, record},
};

/// Only root can change user. For anyone else, a user namespace would allow just one ID.
#[test]
fn a_program_that_becomes_another_user_is_named_or_else_cannot() {
    let command = [&annotated(), "changes_user", "1000"];
    let run = super::recorded::record_with(&[], &command, |_| {});
    match rustix::process::geteuid().is_root() {
        true => assert!(run.warns("annotated became another user"), "{}", run.stderr),
        false => assert_eq!((run.status, run.warns("another user")), (Some(3), false)),
    }
    assert!(!record(&[], &[&annotated(), "steps", "1"]).warns("another user"));
}

#[test]
fn a_recording_around_another_says_where_the_spans_went() {
    let run = record(&[], &[CROSSCUT, "record", "-o", "inner", &annotated(), "steps", "5"]);
    assert!(run.list("spans").is_empty() && run.warns("in its trace and not in this one"));
    let inner = crosscut_trace::Trace::open(run.sandbox.path("inner")).unwrap();
    assert_eq!(inner.events.spans.len(), 5);
}

#[test]
fn a_sleeping_child_that_outlives_the_program_is_counted_under_either_sampler() {
    // The child says when it is running, and stays until the sandbox is removed.
    let script =
        r#"(sh -c 'echo; exec >&-; while [ -d "$PWD" ]; do sleep 0.1; done' 2>&- &) | read line"#;
    for limits in SAMPLERS {
        let run = record_under(limits, &[], &["sh", "-c", script]);
        assert!(run.warns("outlived the program"), "{limits:?}\n{}", run.stderr);
    }
}

#[test]
fn a_thousand_overlapping_ranges_keep_their_time_and_take_few_scopes() {
    let run = record(&[], &[&annotated(), "requests", "1000"]);
    assert_eq!((run.sum("spans", "count"), run.sum("spans", "unfinished")), (10_001, 0));
    assert!(run.trace().scopes.len() < 100_000 + 33 * 10_001, "{}", run.trace().scopes.len());
    assert!(run.warns("overlapped on one thread without nesting"), "{}", run.stderr);
    assert!(!record(&[], &[&annotated(), "requests", "50"]).warns("overlapped"));
}

/// The percentage that stands before `words` in the warning about truncated samples.
#[track_caller]
fn stated_share(run: &Recorded, words: &str) -> u64 {
    let mut warnings = run.list("warnings").iter().map(|warning| warning.as_str().unwrap());
    let before = warnings.find_map(|text| text.split_once(&format!("% {words}")));
    let (before, _) = before.unwrap_or_else(|| panic!("no {words:?} in\n{}", run.stderr));
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn the_share_of_truncated_stacks_covers_every_cause() {
    let program = build("odd_stacks.c", &["-fno-stack-clash-protection"]);
    for limits in SAMPLERS {
        let run =
            record_under(limits, &[], &[&program, "plain", "untouched", "large", "recursive"]);
        let stacks = run.folded("cpu");
        let share = |part: &str| {
            let matching = stacks.iter().filter(|(stack, _)| stack.contains(part));
            let all: u64 = stacks.iter().map(|(_, weight)| weight).sum();
            (100.0 * matching.map(|(_, weight)| weight).sum::<u64>() as f64 / all as f64).round()
                as u64
        };
        assert_eq!(stated_share(&run, "of samples lack"), share("[truncated]"), "{}", run.stderr);
        assert!(share("[truncated]") > 20, "{}", run.stderr);
        let deep = stated_share(&run, "have over 1,024 frames");
        assert!(deep.abs_diff(share(";recursive")) <= 2, "{}", run.stderr);
    }
}

#[test]
fn a_function_that_signs_its_return_address_does_not_end_the_stack() {
    let run = record(&[], &[&build("odd_stacks.c", &[]), "signing"]);
    let stacks = run.folded("cpu");
    let beneath: Vec<_> =
        stacks.iter().filter(|(stack, _)| stack.contains("signing;leaf")).collect();
    assert!(!beneath.is_empty() && beneath.iter().all(|(stack, _)| stack.starts_with("_start;")));
}
