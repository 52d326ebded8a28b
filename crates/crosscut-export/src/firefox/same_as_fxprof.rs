//! Our writer and `fxprof-processed-profile`, given the same stacks, make the same call tree.

use std::collections::BTreeMap;

use crosscut_frames::fxprof_0_8::Converter;
use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{FunctionKind, Trace};
use fxprof_processed_profile::{
    CpuDelta, Profile, ReferenceTimestamp, SamplingInterval, Timestamp,
};
use serde_json::Value;

use crate::Weight;

/// The weight of each path from the root. A frame is its name, category, colour and flags.
type CallTree = BTreeMap<Vec<String>, f64>;

fn python_program() -> Trace {
    Script::run(|s| {
        s.compute(2);
        s.call_in(FunctionKind::Managed, "train", |s| {
            s.call_in(FunctionKind::System, "memcpy", |s| s.compute(3));
            s.call_in(FunctionKind::Managed, "step", |s| {
                s.compute(5);
                s.call_in(FunctionKind::Driver, "compile", |s| s.compute(1));
                s.span("forward", |s| s.launch("gemm", 7 * MS));
                s.copy(64, 2 * MS);
            });
        });
    })
}

fn through_fxprof(trace: &Trace, weight: Weight) -> Value {
    let ours = crate::Profile::new(trace, weight).unwrap();
    let start = Timestamp::from_millis_since_reference(0.0);
    let epoch = ReferenceTimestamp::from_millis_since_unix_epoch(0.0);
    let mut profile = Profile::new("app", epoch, SamplingInterval::from_millis(1));
    let process = profile.add_process("app", 100, start);
    let thread = profile.add_thread(process, 100, start, true);
    let mut converter = Converter::default();
    for (&stack, amount) in &ours.amounts {
        let frames = ours.stacks.frames(stack).map(|it| converter.frame(&mut profile, &it.info));
        let frames: Vec<_> = frames.collect();
        let stack = profile.intern_stack_frames(thread, frames.into_iter().rev());
        let units = if weight == Weight::Device { amount.weight / MS } else { amount.weight };
        profile.add_sample(thread, start, stack, CpuDelta::ZERO, units as i32);
    }
    serde_json::to_value(&profile).unwrap()
}

fn call_tree(profile: &Value, thread: usize) -> CallTree {
    let thread = &profile["threads"][thread];
    let index = |value: &Value| value.as_u64().map(|index| index as usize);
    let describe = |stack: usize| {
        let frame = index(&thread["stackTable"]["frame"][stack]).unwrap();
        let function = index(&thread["frameTable"]["func"][frame]).unwrap();
        let category = index(&thread["frameTable"]["category"][frame]).unwrap();
        let category = &profile["meta"]["categories"][category];
        let of_function = |column: &str| &thread["funcTable"][column][function];
        let name = &thread["stringArray"][index(of_function("name")).unwrap()];
        let flags = ["isJS", "relevantForJS"].map(|flag| of_function(flag).as_bool().unwrap());
        format!("{name} {} {} {flags:?}", category["name"], category["color"])
    };
    let samples = &thread["samples"];
    let mut tree = CallTree::new();
    for (sample, leaf) in samples["stack"].as_array().unwrap().iter().enumerate() {
        let parent = |&stack: &usize| index(&thread["stackTable"]["prefix"][stack]);
        let mut path: Vec<_> = std::iter::successors(index(leaf), parent).map(describe).collect();
        path.reverse();
        *tree.entry(path).or_default() += samples["weight"][sample].as_f64().unwrap();
    }
    tree
}

#[test]
fn both_writers_give_one_call_tree() {
    let trace = python_program();
    let mut json = Vec::new();
    super::write(&trace, &mut json).unwrap();
    let ours: Value = serde_json::from_slice(&json).unwrap();

    let [cpu, device] = [0, 1].map(|track| call_tree(&ours, track));
    assert_eq!(cpu, call_tree(&through_fxprof(&trace, Weight::Cpu), 0));
    assert_eq!(device, call_tree(&through_fxprof(&trace, Weight::Device), 0));

    assert_eq!((cpu.len(), cpu.values().sum::<f64>()), (4, 11.0));
    let (gemm, _) = device.iter().find(|(_, milliseconds)| **milliseconds == 7.0).unwrap();
    let expected = [
        r#""main" "Program" "yellow" [false, false]"#,
        r#""train" "Program" "yellow" [true, false]"#,
        r#""step" "Program" "yellow" [true, false]"#,
        r#""forward" "Span" "blue" [false, true]"#,
        r#""gemm" "Device" "green" [false, true]"#,
    ];
    assert_eq!(gemm[1..], expected);
    assert_eq!(ours["meta"]["usesOnlyOneStackType"], false);
}
