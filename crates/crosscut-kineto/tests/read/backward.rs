//! The backward pass, which runs on a thread of the autograd engine.

use crate::*;

const ENGINE: u32 = MAIN + 9;
const WRAPPER: &str = "autograd::engine::evaluate_function: AddmmBackward0";

fn link(phase: &str, tid: u32, time: u32) -> String {
    format!(
        r#"{{"ph": "{phase}", "id": 1, "pid": {MAIN}, "tid": {tid}, "ts": {time}, "cat": "fwdbwd", "name": "fwdbwd"}}"#
    )
}

fn training() -> Vec<String> {
    vec![
        host("user_annotation", "ProfilerStep#1", MAIN, (0, 100)),
        host("user_annotation", "forward", MAIN, (1, 30)),
        host("cpu_op", "aten::linear", MAIN, (2, 20)),
        host("cpu_op", "aten::addmm", MAIN, (5, 15)),
        launch("forward", MAIN, 6),
        host("user_annotation", "backward", MAIN, (40, 90)),
        host("python_function", "train.py(3): learn", MAIN, (41, 89)),
        host("cpu_op", WRAPPER, ENGINE, (50, 80)),
        event("cpu_op", "AddmmBackward0", ENGINE, "52", "10", "\"Fwd thread id\": 1"),
        launch("gradient", ENGINE, 55),
        launch("its sum", ENGINE, 70),
    ]
}

#[test]
fn its_kernels_are_charged_to_what_called_it() {
    let trace = read(file(&training()));
    assert_eq!(
        spans_over(&trace, "gradient"),
        ["ProfilerStep", "backward", WRAPPER, "AddmmBackward0"]
    );
    assert_eq!(functions_over(&trace, "gradient"), ["learn"]);
}

#[test]
fn a_link_charges_them_to_the_forward_operator_but_not_to_its_annotations() {
    let trace = read(file(&[training(), vec![link("f", ENGINE, 52), link("s", MAIN, 5)]].concat()));
    let expected = ["ProfilerStep", "backward", "aten::linear", "aten::addmm", WRAPPER];
    assert_eq!(spans_over(&trace, "its sum"), expected);
    assert_eq!(spans_over(&trace, "gradient"), [&expected[..], &["AddmmBackward0"]].concat());
    assert_eq!(trace.events.spans.len(), 7, "the forward operator gets no second span");
}

#[test]
fn a_link_with_one_end_is_ignored() {
    let trace = read(file(&[training(), vec![link("f", ENGINE, 52)]].concat()));
    assert_eq!(spans_over(&trace, "its sum"), ["ProfilerStep", "backward", WRAPPER]);
}

#[test]
fn another_thread_borrows_nothing() {
    let pinning =
        [host("cpu_op", "aten::pin_memory", MAIN + 1, (50, 60)), launch("pin", MAIN + 1, 51)];
    let trace = read(file(&[training(), pinning.into()].concat()));
    assert_eq!(spans_over(&trace, "pin"), ["aten::pin_memory"]);
}
