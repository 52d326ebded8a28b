//! `--exportProfile`, and files as people save them.

use proptest::prelude::*;

use crate::*;

#[test]
fn each_layer_has_its_total_median_and_iterations() {
    let trace = import(&[PROFILE]);
    assert_eq!(totals(&trace), [10_001_200, 60_000_000, 5_000_000, 25_000_000, 0]);
    let layer = &trace.layers.rows()[1];
    assert_eq!(
        (&*layer.name, layer.iterations, layer.median_ns),
        ("conv1 + relu1", Some(200), Some(290_000))
    );
    assert_eq!(column(&trace, |layer| layer.is_reformat), [false, false, true, false, false]);
    assert_eq!(trace.run.warnings, [""; 0]);
}

#[test]
fn the_order_of_files_and_a_repeated_file_change_nothing() {
    let expected = import(&[LAYERS, PROFILE, TIMES, LOG]);
    assert_eq!(import(&[LOG, TIMES, PROFILE, LAYERS]), expected);
    assert_eq!(import(&[PROFILE, LOG, LAYERS, PROFILE, TIMES, LOG, TIMES]), expected);
    assert_eq!(totals(&expected), totals(&import(&[PROFILE])));
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    for file in [LAYERS, NAMES, PROFILE, TIMES, LOG] {
        let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        let powershell = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(import(&[&windows]), import(&[file]));
        assert_eq!(try_import(&[powershell]).unwrap(), import(&[file]));
    }
}

#[test]
fn a_markdown_fence_or_a_count_with_a_point_changes_nothing() {
    assert_eq!(import(&[&format!("```json\n{PROFILE}```\n")]), import(&[PROFILE]));
    assert_eq!(import(&[&PROFILE.replace(": 200", ": 200.0")]), import(&[PROFILE]));
}

#[test]
fn nan_is_unmeasured_and_never_zero() {
    for nan in ["nan", "-nan", "-nan(ind)", "inf", "NaN"] {
        let trace = import(&[&profile_of(&[("nan", nan), ("b -nan", "1e-03")])]);
        let expected = [("nan", None), ("b -nan", Some(1000))];
        assert_eq!(column(&trace, |layer| (&*layer.name, layer.total_ns)), expected);
        assert_warns(&trace, "nan as the time of 1 ");
    }
}

#[test]
fn a_backslash_is_itself_in_trtexec_s_layout_and_an_escape_in_any_other() {
    let raw = import(&[&profile_of(&[(r"net\new", "1")])]);
    assert_eq!(raw.layers.rows()[0].name, r"net\new");
    assert_eq!(import(&[r#"[{"count": 1}, {"timeMs": 1, "name": "net\\new"}]"#]), raw);
}

#[test]
fn a_profile_with_no_layer_or_no_count_says_so() {
    assert_warns(&import(&[&profile_of(&[])]), "lists no layer");
    let trace = import(&[r#"[{"name": "a", "timeMs": 1}]"#]);
    assert_eq!(column(&trace, |layer| layer.iterations), [None]);
    assert_warns(&trace, "how many iterations");
}

#[test]
fn bytes_that_are_not_utf8_cost_a_character_and_a_warning() {
    let trace = try_import(&[b"[{\"count\": 1}, {\"name\": \"caf\xe9\", \"timeMs\": 1}]"]).unwrap();
    assert_eq!(trace.layers.rows()[0].name, "caf\u{fffd}");
    assert_warns(&trace, "a is not UTF-8");
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(200))]

    #[test]
    fn any_name_is_read_as_trtexec_printed_it(
        names in prop::collection::vec(r#"([\\"\n\t\x1b{}, nu0é]|", "timeMs" : 9){1,8}"#, 1..4),
    ) {
        let rows = Vec::from_iter(names.iter().map(|name| (name.as_str(), "2")));
        let trace = import(&[&profile_of(&rows)]);
        prop_assert_eq!(totals(&trace), vec![2_000_000; names.len()]);
        prop_assert_eq!(column(&trace, |layer| layer.name.clone()), names);
    }
}
