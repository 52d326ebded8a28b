//! What PyTorch writes that is not JSON.

use std::io::{self, Read};

use proptest::prelude::*;

use crate::*;

/// Reads a trace in which `odd` lies between two sound events.
fn between_others(odd: String) -> Trace {
    read(file(&[launch("before", MAIN, 1), odd, launch("after", MAIN, 5)]))
}

fn repaired_once() -> Vec<(String, u64)> {
    vec![("events-repaired".into(), 1)]
}

#[test]
fn names_that_were_not_escaped_are_read_as_they_stand() {
    for name in [
        "say \"hello\" twice",
        "ends in a \"quote\"",
        "\"",
        "cfg[\"a\"], {\"b\": \"c\"} done",
        "line\nbreak and \u{1} control",
        r"C:\Users\new\model",
        r"ends in a backslash\",
    ] {
        let trace = between_others(host("user_annotation", name, MAIN, (4, 9)));
        assert_eq!(spans_over(&trace, "after"), [name]);
        assert_eq!((trace.events.commands.len(), notices(&trace)), (2, repaired_once()), "{name}");
    }
}

#[test]
fn valid_escapes_are_undone_and_are_no_repair() {
    let trace = between_others(host("user_annotation", r#"\"a\", \"b\": \\ \u00e9"#, MAIN, (4, 9)));
    assert_eq!(spans_over(&trace, "after"), [r#""a", "b": \ é"#]);
    assert_eq!(notices(&trace), []);
}

#[test]
fn a_windows_path_that_reads_as_escapes_is_still_a_path() {
    let trace = between_others(host("python_function", r"src\train.py(3): run", MAIN, (4, 9)));
    assert_eq!(trace.functions.rows()[0].file.as_deref(), Some("src/train.py"));
}

#[test]
fn bytes_that_are_not_utf_8_are_replaced() {
    let json = file(&[host("cpu_op", "caf?", MAIN, (0, 9)), launch("k", MAIN, 1)]);
    let trace =
        read(Vec::from_iter(json.bytes().map(|byte| if byte == b'?' { 0xe9 } else { byte })));
    assert_eq!(spans_over(&trace, "k"), ["caf\u{fffd}"]);
    assert_eq!(notices(&trace), repaired_once());
}

#[test]
fn a_bare_word_costs_no_command() {
    for word in ["inf", "-inf", "N/A", "nan", "-nan(ind)", ""] {
        let args = format!("\"memory bandwidth (GB/s)\": {word}, \"bytes\": 8, \"correlation\": 1");
        let trace = between_others(event("gpu_memset", "Memset", 7, "2000", "1", &args));
        assert_eq!(trace.details[command(&trace, "MEMSET").detail.unwrap()].bytes, Some(8));
        assert_eq!(notices(&trace), repaired_once(), "{word}");
    }
}

#[test]
fn an_event_that_cannot_be_repaired_costs_only_itself() {
    for broken in [
        event("cpu_op", "op", MAIN, "4 4", "1", "\"a\": [1, 2]"),
        event(
            "cpu_op",
            "op",
            MAIN,
            "4",
            "1",
            &format!("\"a\": {}{}", "[".repeat(500), "]".repeat(500)),
        ),
        event("cpu_op", "op", MAIN, "null", "1", "\"a\": 1"),
        "{}".into(),
    ] {
        let first = read(file(&[broken.clone(), launch("a", MAIN, 1), launch("b", MAIN, 5)]));
        let last = read(file(&[launch("a", MAIN, 1), launch("b", MAIN, 5), broken.clone()]));
        for trace in [first, last, between_others(broken.clone())] {
            assert_eq!((trace.events.commands.len(), trace.events.calls.len()), (2, 2), "{broken}");
            assert_eq!(notices(&trace), [("events-skipped".into(), 1)], "{broken}");
        }
    }
}

#[test]
fn a_path_outside_the_events_may_be_invalid_too() {
    let sound = file(&[launch("k", MAIN, 1)]);
    for path in [r"C:\Users\logs\trace.json", r"C:\logs\", "a \"b\".json"] {
        let named = sound.replace("\"schemaVersion\": 1", &format!("\"traceName\": \"{path}\""));
        assert_eq!(read(named), read(&sound), "{path}");
        let last = sound.replace("]\n}", &format!("],\n\"traceName\": \"{path}\"\n}}"));
        assert_eq!(read(last), read(&sound), "{path}");
    }
}

/// Gives at most so many bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(40))]

    #[test]
    fn it_does_not_matter_where_the_buffer_ends(before_end in 0..700usize, step in 500..9000usize) {
        let events = [host("cpu_op", "a \"b\" \\ c", MAIN, (0, 9)), "{ : }".into(), launch("k", MAIN, 1)];
        let padded = " ".repeat((256 << 10) - before_end) + &file(&events);
        let trace = crosscut_kineto::read(Trickle(padded.as_bytes(), step)).unwrap();
        prop_assert_eq!(trace, read(file(&events)));
    }

    #[test]
    fn any_valid_name_comes_back(name in r#"[a-c"\\{}\[\],: ]{1,12}"#) {
        let escaped = name.replace('\\', r"\\").replace('"', "\\\"");
        let trace = between_others(host("user_annotation", &escaped, MAIN, (4, 9)));
        prop_assert_eq!(spans_over(&trace, "after"), [name]);
        prop_assert_eq!(notices(&trace), []);
    }
}
