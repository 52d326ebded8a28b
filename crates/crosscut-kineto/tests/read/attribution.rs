//! Which ranges and Python functions a command is charged to.

use proptest::prelude::*;

use crate::*;

fn step() -> Vec<String> {
    vec![
        host("user_annotation", "ProfilerStep#12", MAIN, (0, 100)),
        host("python_function", "train.py(7): step", MAIN, (1, 90)),
        host("python_function", "nn.Module: Linear_11", MAIN, (5, 60)),
        host(
            "python_function",
            "<built-in method add of Tensor object at 0x7f00aa>",
            MAIN,
            (8, 50),
        ),
        host("cpu_op", "aten::add", MAIN, (10, 20)),
        host("cpu_op", "aten::mul", MAIN, (20, 30)),
        launch("at the start", MAIN, 10),
        launch("at the boundary", MAIN, 20),
        launch("after", MAIN, 95),
        launch("elsewhere", MAIN + 1, 15),
    ]
}

#[test]
fn a_range_holds_the_launches_that_begin_in_it_on_its_thread() {
    let trace = read(file(&step()));
    assert_eq!(spans_over(&trace, "at the start"), ["ProfilerStep", "aten::add"]);
    assert_eq!(spans_over(&trace, "at the boundary"), ["ProfilerStep", "aten::mul"]);
    assert_eq!(spans_over(&trace, "after"), ["ProfilerStep"]);
    assert_eq!(spans_over(&trace, "elsewhere"), [""; 0]);
}

#[test]
fn python_frames_become_a_stack_without_addresses_or_instance_numbers() {
    let trace = read(file(&step()));
    let expected = ["step", "nn.Module: Linear", "<built-in method add of Tensor object>"];
    assert_eq!(functions_over(&trace, "at the start"), expected);
    assert_eq!(functions_over(&trace, "after"), [""; 0]);
    let step = trace.functions.rows().iter().find(|function| function.name == "step").unwrap();
    assert_eq!((step.file.as_deref(), step.first_line), (Some("train.py"), Some(7)));
}

#[test]
fn thread_states_cover_just_the_time_in_python_functions() {
    let trace = read(file(&step()));
    let states: Vec<_> = trace.events.thread_states.iter().collect();
    assert_eq!((states[0].start_ns, states[states.len() - 1].end_ns), (1_000, 90_000));
    assert!(states.windows(2).all(|pair| pair[0].end_ns == pair[1].start_ns), "{states:?}");
}

#[test]
fn a_range_that_outlasts_its_parent_keeps_its_launches() {
    let trace = read(file(&[
        host("user_annotation", "first", MAIN, (0, 20)),
        host("user_annotation", "second", MAIN, (10, 40)),
        launch("both", MAIN, 15),
        launch("one", MAIN, 30),
    ]));
    assert_eq!(spans_over(&trace, "both"), ["first", "second"]);
    assert_eq!(spans_over(&trace, "one"), ["second"]);
}

#[test]
fn operators_of_equal_times_nest_in_the_order_that_they_began() {
    let operator =
        |name, number| event("cpu_op", name, MAIN, "0", "5", &format!("\"External id\": {number}"));
    let trace = read(file(&[operator("inner", 2), operator("outer", 1), launch("k", MAIN, 1)]));
    assert_eq!(spans_over(&trace, "k"), ["outer", "inner"]);
}

#[test]
fn numbered_annotations_are_folded_only_if_they_never_come_round_again() {
    let numbered = |word: &'static str, from: u32| {
        (0..25).map(move |n| {
            host("user_annotation", &format!("{word} {n}"), MAIN, (from + n, from + n + 1))
        })
    };
    let events = numbered("load", 0).chain(numbered("layer", 100)).chain(numbered("layer", 200));
    let launches = [launch("loading", MAIN, 7), launch("computing", MAIN, 203)];
    let trace = read(file(&events.chain(launches).collect::<Vec<_>>()));
    assert_eq!(spans_over(&trace, "loading"), ["load N"]);
    assert_eq!(spans_over(&trace, "computing"), ["layer 3"]);
    let first = trace.events.spans.iter().next().unwrap();
    assert_eq!(trace.details[first.detail.unwrap()].fields, [("name".into(), "load 0".into())]);
}

#[test]
fn frames_of_threads_without_an_id_are_counted_and_left_out() {
    let trace =
        read(file(&[host("python_function", "t.py(1): wait", 0, (0, 9)), launch("k", MAIN, 1)]));
    assert_eq!((trace.threads.len(), trace.functions.len()), (1, 0));
    assert_eq!(notices(&trace), [("events-not-imported".into(), 1)]);
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(30))]

    #[test]
    fn the_order_of_events_changes_nothing(shuffled in Just(step()).prop_shuffle()) {
        let [trace, expected] = [shuffled, step()].map(|events| read(file(&events)));
        for kernel in ["at the start", "at the boundary", "after", "elsewhere"] {
            prop_assert_eq!(spans_over(&trace, kernel), spans_over(&expected, kernel));
            prop_assert_eq!(functions_over(&trace, kernel), functions_over(&expected, kernel));
            prop_assert_eq!(times(&trace, kernel), times(&expected, kernel));
        }
    }
}
