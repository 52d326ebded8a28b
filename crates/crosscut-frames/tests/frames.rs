//! Frames survive interning, storage and conversion.

use crosscut_frames::{Category, CategoryColor, Frame, FrameFlags, FrameInfo, Module, StackTable};
use proptest::{collection::vec, prelude::*};

fn frames() -> impl Strategy<Value = FrameInfo> {
    let frame = prop_oneof![
        (0..3u64).prop_map(Frame::InstructionPointer),
        (0..3u64).prop_map(Frame::ReturnAddress),
        (0..3u32)
            .prop_map(|at| Frame::RelativeAddressFromReturnAddress(Module::new("/a.so", [7]), at)),
        "[ab]".prop_map(Frame::Label),
    ];
    (frame, "[xy]", 0..4u32).prop_map(|(frame, subcategory, flags)| FrameInfo {
        frame,
        category_pair: Category::new("Device", CategoryColor::Green).with_subcategory(subcategory),
        flags: FrameFlags::from_bits_truncate(flags),
    })
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(128))]

    #[test]
    fn stacks_come_back_and_share_their_prefixes(stacks in vec(vec(frames(), 0..6), 0..20)) {
        let mut table = StackTable::new();
        let mut prefixes = std::collections::BTreeSet::new();
        for stack in &stacks {
            let id = table.intern(stack.iter().cloned());
            prop_assert!(table.frames(id).eq(stack.iter().rev()));
            prefixes.extend((1..=stack.len()).map(|depth| &stack[..depth]));
        }
        prop_assert_eq!(table.len(), prefixes.len());
        #[cfg(feature = "serde")]
        {
            let json = serde_json::to_string(&table).unwrap();
            prop_assert_eq!(serde_json::from_str::<StackTable>(&json).unwrap(), table);
        }
    }
}

#[test]
fn only_a_return_address_is_looked_up_one_byte_back() {
    assert_eq!(Frame::InstructionPointer(16).lookup_address(), Some(16));
    assert_eq!(Frame::ReturnAddress(16).lookup_address(), Some(15));
    assert_eq!(Frame::AdjustedReturnAddress(15).lookup_address(), Some(15));
}

#[cfg(feature = "serde")]
#[test]
fn a_stored_table_with_a_cycle_is_refused() {
    assert!(serde_json::from_str::<StackTable<u8>>("[[1, 0]]").is_err());
}

#[cfg(feature = "fxprof-0_8")]
#[test]
fn converted_frames_appear_in_a_serialised_profile() {
    use fxprof_processed_profile::{
        CpuDelta, Profile, ReferenceTimestamp, SamplingInterval, Timestamp,
    };

    let start = Timestamp::from_nanos_since_reference(0);
    let epoch = ReferenceTimestamp::from_millis_since_unix_epoch(0.0);
    let mut profile = Profile::new("test", epoch, SamplingInterval::from_millis(1));
    let process = profile.add_process("test", 1, start);
    let thread = profile.add_thread(process, 1, start, true);
    let mut converter = crosscut_frames::fxprof_0_8::Converter::default();
    let category_pair = Category::new("Device", CategoryColor::Green).with_subcategory("Kernel");
    let module = Module::new("/lib/liba.so", [0xab; 20]);
    let stack =
        [Frame::RelativeAddressFromReturnAddress(module, 0x11), Frame::Label("saxpy".into())]
            .map(|frame| FrameInfo { category_pair: category_pair.clone(), ..frame.into() })
            .map(|info| converter.frame(&mut profile, &info));
    let stack = profile.intern_stack_frames(thread, stack.into_iter());
    profile.add_sample(thread, start, stack, CpuDelta::ZERO, 1);

    let json = serde_json::to_value(&profile).unwrap();
    assert_eq!(json["libs"][0]["name"], "liba.so");
    assert_eq!(json["threads"][0]["frameTable"]["address"][0], 0x10);
    assert_eq!(json["meta"]["categories"].as_array().unwrap().len(), 2);
    assert_eq!(
        json["meta"]["categories"][1]["subcategories"],
        serde_json::json!(["Other", "Kernel"])
    );
    assert!(json["threads"][0]["stringArray"].as_array().unwrap().contains(&"saxpy".into()));
}
