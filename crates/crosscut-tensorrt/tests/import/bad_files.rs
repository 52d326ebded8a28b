//! Anything else gets a message with the file, the place and the cause.

use proptest::prelude::*;

use crate::*;

#[track_caller]
fn assert_refused(files: &[&str], words: &[&str]) {
    let message = try_import(files).expect_err("a bad file was read").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn other_files_are_told_what_would_do() {
    let outputs = r#"[{"name": "y", "dimensions": "1x2", "values": [0, 1]}]"#;
    for file in
        ["hello", "Layers:\nsponge", "{}", r#"{"Layers": 3}"#, "[1, 2]", outputs, &LOG[..200]]
    {
        assert_refused(&[PROFILE, file], &["cannot import b: ", "--exportProfile"]);
    }
    for file in ["", " \n", "[\n]\n"] {
        assert_refused(&[file], &["is empty"]);
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let table = &LOG[..LOG.find("Total").unwrap() + "Total".len()];
    for file in [LAYERS, NAMES, PROFILE, TIMES, table].map(str::trim_end) {
        for len in 0..file.len() {
            assert!(try_import(&[&file[..len]]).is_err(), "{}", &file[..len]);
        }
    }
    assert_refused(&[&PROFILE[..150]], &["line 4", "cut short"]);
    assert_refused(&[&LOG[..LOG.find("pool 2").unwrap()]], &["line 6", "cut short"]);
    assert_refused(&["[I] Layers:\nconv\n"], &["line 1", "cut short"]);
}

#[test]
fn a_bad_value_is_placed() {
    assert_refused(&[&profile_of(&[("a\nb", "1"), ("c", "-2")])], &["line 5", "-2 ms is negative"]);
    assert_refused(&[&profile_of(&[("a", "1e300")])], &["line 3", "limit"]);
    assert_refused(&[&profile_of(&[("a", "1,5")])], &["line 3"]);
    assert_refused(&[&PROFILE.replace(": 200", ": -2")], &["entry 1", "whole number"]);
    assert_refused(&[&format!("// fp16\n{PROFILE}")], &["line 2", "other text comes first"]);
    assert_refused(&[&PROFILE.replace("\"timeMs\" : 60, ", "")], &["entry 3", "timeMs"]);
    assert_refused(&[&TIMES.replace("\"computeMs\" : 0.49, ", "")], &["line 3", "computeMs"]);
    assert_refused(&[r#"{"Layers": ["a", {"name": "b"}]}"#], &["entry 2", "Name"]);
    assert_refused(&[&LOG.replace("60.00", "60,00")], &["line 8", "not a row"]);
}

#[test]
fn two_runs_are_never_mixed() {
    assert_refused(&[&LOG.repeat(2)], &["line 19", "second profile"]);
    assert_refused(&[&PROFILE.repeat(2)], &["line 9"]);
    let slower = PROFILE.replace(": 60,", ": 61,");
    assert_refused(&[PROFILE, &slower], &["import b: it and a hold different profiles", "diff"]);
    assert_refused(&[LOG, &slower], &["different profiles"]);
    assert_refused(&[LAYERS, &LAYERS.replace("Half", "Float")], &["different layer information"]);
}

#[test]
fn a_refused_file_leaves_the_import_as_it_was() {
    let mut import = Import::default();
    let other = profile_of(&[("a", "1")]);
    import.add("a", other.as_bytes()).unwrap();
    import.add("b", format!("Layers:\nx\nBindings:\n{LOG}").as_bytes()).unwrap_err();
    assert_eq!(import.finish(), crate::import(&[&other]));
}

#[test]
fn endless_or_endlessly_nested_input_is_refused() {
    let error = Import::default().add("a", std::io::repeat(b' ')).unwrap_err();
    assert!(error.to_string().contains("256 MiB"));
    assert_refused(&[&format!("{{\"Layers\": {}", "[".repeat(10_000))], &["recursion limit"]);
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(500))]

    /// `try_import` itself checks that each trace can be read back.
    #[test]
    fn an_edited_file_gives_a_sound_trace_or_an_error_that_names_it(
        file in prop::sample::select(&[LAYERS, PROFILE, TIMES, LOG][..]),
        at in any::<prop::sample::Index>(),
        text in r#"[-9e"\\\[\]{},:é\n]{0,3}"#,
    ) {
        let mut file = file.to_owned();
        let at = at.index(file.len());
        file.replace_range(at..=at, &text);
        if let Err(error) = try_import(&[file]) {
            prop_assert!(error.to_string().starts_with("cannot import a: "));
        }
    }
}
