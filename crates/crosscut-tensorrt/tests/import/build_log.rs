//! The layers that a verbose build logs.

use crate::*;

const BUILD: &str = "\
[01/02/2025-03:04:05] [V] [TRT] Engine generation completed in 2 seconds.
[01/02/2025-03:04:05] [V] [TRT] Engine Layer Information:
Layer(Constant): bias + (Unnamed Layer* 1) [Shuffle], Tactic: 0x0000000000000000,  -> (Unnamed Layer* 1) [Shuffle]_output[Half(1,4)]
Layer(Reformat): quantize, Tactic: 0x00000000000003ea, x[Float(1,3,8,8)] -> q[Int8(1,3:32,8,8)]
Layer(CaskConvolution): conv1 + relu1, Tactic: -1234, (Unnamed Layer* 0) [Half (fast)]_output[Int8(1,3:32,8,8)], b[Half(1,4)] -> y[Float(1,4,8,8)]
[01/02/2025-03:04:05] [I] [TRT] [MemUsageChange] TensorRT-managed allocation
";

fn descriptions(trace: &Trace) -> Vec<(&str, Option<&str>, Option<&str>)> {
    column(trace, |layer| (&*layer.name, layer.kind.as_deref(), layer.precision.as_deref()))
}

#[test]
fn each_layer_gets_its_type_and_its_precision() {
    let version_7 = BUILD.replace("\nLayer(", "\n[TensorRT] VERBOSE: Layer(");
    let twice = BUILD.repeat(2);
    for log in [BUILD, &version_7, &twice] {
        assert_eq!(
            descriptions(&import(&[log])),
            [
                ("bias + (Unnamed Layer* 1) [Shuffle]", Some("Constant"), Some("FP16")),
                ("quantize", Some("Reformat"), Some("FP32")),
                ("conv1 + relu1", Some("CaskConvolution"), Some("INT8")),
            ]
        );
    }
}

#[test]
fn it_describes_a_profile_and_completes_a_list_of_names() {
    let profile = profile_of(&[("quantize", "1"), ("conv1 + relu1", "2")]);
    let names = r#"{"Layers": ["quantize", "conv1 + relu1"]}"#;
    for files in [&[BUILD, &profile][..], &[names, BUILD, &profile]] {
        let trace = import(files);
        assert_eq!(column(&trace, |layer| layer.is_reformat), [true, false]);
        assert_eq!(
            descriptions(&trace)[1],
            ("conv1 + relu1", Some("CaskConvolution"), Some("INT8"))
        );
        assert_eq!(totals(&trace), [1_000_000, 2_000_000]);
    }
}

#[test]
fn the_inspector_s_details_come_first() {
    assert_eq!(import(&[BUILD, LAYERS, PROFILE]), import(&[LAYERS, PROFILE]));
}

#[test]
fn the_engine_that_only_calibrates_is_passed_over() {
    let calibration = BUILD.replace("Int8", "Float") + "[I] [TRT] Starting Calibration.\n";
    assert_eq!(import(&[&(calibration + BUILD)]), import(&[BUILD]));
}

#[test]
fn a_file_of_several_runs_is_refused_with_the_cure() {
    let listing = |name| format!("[I] Layers:\n{name}\nBindings:\n");
    for (file, line) in [
        (BUILD.to_owned() + &BUILD.replace("Int8", "Half"), 8),
        (listing("a") + &listing("b"), 4),
        (profile_of(&[("a", "1")]).repeat(2), 5),
        (TIMES.repeat(2), TIMES.lines().count() + 1),
        (LAYERS.repeat(2), LAYERS.lines().count() + 1),
    ] {
        let message = try_import(&[file]).unwrap_err().to_string();
        assert!(message.contains(&format!("line {line} begins a second")), "{message}");
        assert!(message.contains("import each run by itself"), "{message}");
    }
}

#[test]
fn a_wrapped_line_is_refused() {
    let wrapped = BUILD.replace("quantize, ", "quantize,\n");
    let message = try_import(&[wrapped]).unwrap_err().to_string();
    assert!(message.contains("line 4 is not a whole layer"), "{message}");
}
