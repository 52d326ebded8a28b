//! Layer information, and how it meets a profile.

use crosscut_trace::ProfilingVerbosity;

use crate::*;

fn parameter<'a>(trace: &'a Trace, layer: usize, key: &str) -> &'a str {
    let fields = &trace.details[trace.layers.rows()[layer].detail.unwrap()].fields;
    &fields.iter().find(|(found, _)| found == key).expect(key).1
}

#[test]
fn detailed_information_gives_type_precision_and_parameters() {
    let trace = import(&[LAYERS, PROFILE]);
    assert_eq!(
        column(&trace, |l| (l.kind.as_deref().unwrap(), l.precision.as_deref(), l.is_reformat)),
        [
            ("Reformat", Some("FP32"), true),
            ("CaskConvolution", Some("INT8"), false),
            ("NoOp", Some("FP32"), true),
            ("CaskPooling", Some("FP16"), false),
            ("NoOp", None, false),
        ]
    );
    assert_eq!(parameter(&trace, 1, "Weights"), "{Count: 108, Type: Int8}");
    assert_eq!(parameter(&trace, 1, "Metadata"), "[ONNX Layer: conv1] [ONNX Layer: relu1]");
    assert_eq!(trace.run.verbosity, ProfilingVerbosity::Detailed);
    assert_eq!(trace.run.warnings, [""; 0]);
    assert_eq!(import(&[&LAYERS.replace("\\u001e", "\u{1f}"), PROFILE]), trace);
}

#[test]
fn version_11_s_keys_are_read() {
    let trace = import(&[r#"{"I/O Tensors": [], "Layers": [{"Name": "c", "LayerType": "Constant",
        "Inputs": [], "Outputs": [{"Name": "int8", "Format": "Linear", "Datatype": "BFloat16"}]}]}"#]);
    assert_eq!(column(&trace, |layer| layer.precision.as_deref()), [Some("BF16")]);
}

#[test]
fn lowering_gives_what_an_engine_built_with_names_only_gives() {
    let mut lowered = import(&[LAYERS, PROFILE]);
    lowered.lower_verbosity(ProfilingVerbosity::LayerNamesOnly).unwrap();
    assert_eq!(lowered, import(&[NAMES, PROFILE]));
}

#[test]
fn an_engine_built_at_none_is_explained_and_keeps_its_times() {
    for info in
        [r#"{"Layers": [], "Bindings": ["x"]}"#, r#"{"Bindings": []}"#, r#"{"Layers": [""]}"#]
    {
        let trace = import(&[info, &profile_of(&[("", "1"), ("", "2")])]);
        assert_eq!(trace.run.verbosity, ProfilingVerbosity::None);
        assert_eq!(totals(&trace), [1_000_000, 2_000_000]);
        assert_warns(&trace, "--profilingVerbosity=none");
        assert_eq!(import(&[info, PROFILE]).run.verbosity, ProfilingVerbosity::LayerNamesOnly);
    }
}

#[test]
fn without_a_profile_layers_have_no_time() {
    let trace = import(&[NAMES]);
    assert_eq!(column(&trace, |layer| (layer.iterations, layer.total_ns)), [(None, None); 5]);
    assert_warns(&trace, "--exportProfile");
}

#[test]
fn repeated_names_keep_their_own_times_and_types() {
    let info = r#"[{"Name": "x", "LayerType": "First"}, {"Name": "x", "LayerType": "Second"}]"#;
    let trace = import(&[info, &profile_of(&[("x", "1"), ("x", "2")])]);
    assert_eq!(totals(&trace), [1_000_000, 2_000_000]);
    assert_eq!(column(&trace, |layer| layer.kind.as_deref()), [Some("First"), Some("Second")]);
}

#[test]
fn a_mismatched_pair_says_how_many_matched_and_keeps_every_time() {
    let trace = import(&[LAYERS, &profile_of(&[("fused", "7"), ("pool 2", "3")])]);
    assert_eq!(totals(&trace), [7_000_000, 3_000_000]);
    assert_eq!(column(&trace, |layer| layer.kind.as_deref()), [None, Some("CaskPooling")]);
    assert_warns(&trace, "1 of 2 profiled layers matched the layer information, which lists 5");
    assert_warns(&trace, "different builds");
}

#[test]
fn the_one_line_form_is_read_alone_or_in_a_log() {
    let line = "Name: {ForeignNode[a, b: c]}, LayerType: Myelin, Inputs: [ { Name: x, Dimensions: \
        [1,3], Format/Datatype: Half }, { Name: y, Format/Datatype: Int32 }], Outputs: [], \
        Weights: {\"Type\": \"Half\", \"Count\": 6}, StreamId: 0, Metadata: \n";
    let log = format!("[01/02/2025-03:04:05] [I] Layers:\n{line}\nBindings:\nx\n");
    let trace = import(&[line]);
    assert_eq!(import(&[&log]), trace);
    assert_eq!(
        column(&trace, |l| (&*l.name, l.kind.as_deref(), l.precision.as_deref())),
        [("{ForeignNode[a, b: c]}", Some("Myelin"), Some("FP16"))]
    );
    assert_eq!(parameter(&trace, 0, "Weights"), r#"{"Type": "Half", "Count": 6}"#);
    assert_eq!(parameter(&trace, 0, "StreamId"), "0");

    let names = import(&["Layers:\n[trainStation1]\nconv [I] 1\n\nBindings:\nx\n"]);
    assert_eq!(column(&names, |layer| &*layer.name), ["[trainStation1]", "conv [I] 1"]);
}
