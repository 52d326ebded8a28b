//! Perf maps as Python and the JVM write them.

use crosscut_symbols::PerfMap;
use proptest::prelude::*;

fn parse(text: &str) -> PerfMap {
    let mut map = PerfMap::default();
    map.add(text.as_bytes());
    map
}

fn name(map: &PerfMap, address: u64) -> Option<String> {
    map.frame(address).map(|frame| frame.name)
}

#[test]
fn a_python_entry_splits_into_function_and_file() {
    let map = parse("7f3a10 b py::Net.run.<locals>.step:/data/run 10:30/net.py\n");
    let frame = map.frame(0x7f3a16).unwrap();
    assert_eq!(frame.name, "Net.run.<locals>.step");
    assert_eq!(frame.file.as_deref(), Some("/data/run 10:30/net.py"));
}

#[test]
fn a_java_entry_keeps_its_spaces_and_ends_at_its_size() {
    let map = parse("0x00007f00 0x0000000000000020 long Grid.sweep(int, long)\r\n");
    assert_eq!(name(&map, 0x7f1f).as_deref(), Some("long Grid.sweep(int, long)"));
    assert_eq!((name(&map, 0x7eff), name(&map, 0x7f20)), (None, None));
}

#[test]
fn malformed_and_unfinished_lines_name_nothing() {
    assert!(
        parse("\nnonsense\n10 8\n10 0 empty\nffffffffffffffff 8 wraps\n10 8 py::cu").is_empty()
    );
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn every_line_that_python_writes_is_found() {
    let script = "import os\ndef launch(): pass\nlaunch()\n\
        path = f'/tmp/perf-{os.getpid()}.map'\nprint(open(path).read(), end='')\nos.remove(path)";
    let mut python = std::process::Command::new(crosscut_testkit::tool("python-3.12/bin/python"));
    let output = python.args(["-X", "perf", "-c", script]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let map = parse(&text);
    let starts = text.lines().map(|line| line.split(' ').next().unwrap());
    let frames = starts.map(|start| map.frame(u64::from_str_radix(start, 16).unwrap()).unwrap());
    let files = Vec::from_iter(frames.filter(|f| f.name == "launch").map(|frame| frame.file));
    assert_eq!(files, [Some("<string>".into())]);
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(200))]

    #[test]
    fn each_address_has_the_name_of_the_last_entry_over_it(
        entries in prop::collection::vec((0..60_u64, 0..20_u64), 0..12),
    ) {
        let mut map = PerfMap::default();
        for (number, (start, size)) in entries.iter().enumerate() {
            map.add(format!("{start:x} {size:x} {number}\n").as_bytes());
        }
        for address in 0..80 {
            let last = entries.iter().rposition(|&(at, size)| (at..at + size).contains(&address));
            prop_assert_eq!(name(&map, address), last.map(|number| number.to_string()));
        }
    }
}
