//! Files that were saved another way, and files that must be refused.

use std::io::{self, Read, Write};

use crosscut_kineto::ReadError;
use flate2::{Compression, write::GzEncoder};

use crate::*;

fn sound() -> String {
    file(&[host("cpu_op", "aten::mm", MAIN, (0, 9)), launch("k", MAIN, 1)])
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    crosscut_kineto::read(file.as_ref()).unwrap_err().to_string()
}

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    let sound = sound();
    let (first_half, second_half) = sound.as_bytes().split_at(200);
    let utf_16 = format!("\u{feff}{sound}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        gzipped(sound.as_bytes()),
        [gzipped(first_half), gzipped(second_half)].concat(),
        format!("\u{feff}{sound}\n\n").into(),
        utf_16,
        sound.replace('\n', "\r\n").into(),
        sound.replace(['\n', ' '], "").into(),
        sound.replace("}\n  ]", "},\n  ]").into(),
    ] {
        assert_eq!(read(saved), read(&sound));
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let sound = sound();
    for length in 0..sound.len() {
        let message = refusal(&sound[..length]);
        assert!(message.contains("cut short at line"), "{length}: {message}");
    }
    let packed = gzipped(sound.as_bytes());
    for length in 2..packed.len() {
        assert!(refusal(&packed[..length]).contains("cut short"), "{length}");
    }
}

#[test]
fn damage_to_compressed_data_is_noticed() {
    let mut packed = gzipped(sound().as_bytes());
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert!(refusal(packed).contains("damaged"));
}

#[test]
fn other_json_is_refused_with_what_it_is() {
    let lines = sound().lines().count();
    for (json, words) in [
        (r#"{"a": 1}"#.into(), "has neither".into()),
        (file(&[]), "no operator, call or kernel".into()),
        (file(&[host("blink", "Paint", 1, (0, 1))]), "only blink".into()),
        (sound() + "\n" + &sound(), format!("line {} goes on after", lines + 1)),
        (sound().replace("\"schemaVersion\": 1", "1: 1"), "line 2 is not JSON".to_string()),
    ] {
        assert!(refusal(&json).contains(&words), "{}", refusal(&json));
    }
}

#[test]
fn a_value_without_end_is_refused_at_the_limit() {
    let endless = br#"{"traceEvents": [{"name": ""#.chain(io::repeat(b'x'));
    assert!(matches!(crosscut_kineto::read(endless), Err(ReadError::ValueTooLarge(1))));
}

#[test]
fn nothing_but_the_named_fields_arrives() {
    let args = r#""Concrete Inputs": ["SECRET"], "kernel_file": "/home/SECRET/k.py", "Input Dims": [[2, 3]]"#;
    let labels =
        r#"{"ph": "M", "name": "process_labels", "pid": 500, "args": {"labels": "SECRET"}}"#;
    let stranger = r#"{"ph": "M", "name": "process_name", "pid": 77, "args": {"name": "SECRET"}}"#;
    let header = r#""env": {"TOKEN": "SECRET"}, "host_name": "SECRET", "traceName": "SECRET",
        "distributedInfo": {"rank": 0, "store": "SECRET"}, "deviceProperties": [{"id": 0, "uuid": "SECRET"}]"#;
    let events = [event("cpu_op", "op", MAIN, "0", "9", args), labels.into(), stranger.into()];
    let everything = format!("{:?}", read(file(&events).replace("\"schemaVersion\": 1", header)));
    assert!(everything.contains("[[2, 3]]") && !everything.contains("SECRET"), "{everything}");
}
