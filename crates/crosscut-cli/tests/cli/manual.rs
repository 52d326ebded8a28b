//! The manual agrees with the code.

use std::{collections::BTreeSet, fs};

use crosscut_testkit::workspace;

/// What comes before the code of a notice, in a crate's `notices.rs`.
const CALLS: [&str; 4] = ["Notice::new(", "counted(", "about_ranks(", "left_out("];

#[test]
fn the_page_on_notices_lists_every_code_and_no_other() {
    let mut given = BTreeSet::new();
    for folder in fs::read_dir(workspace().join("crates")).unwrap() {
        let path = folder.unwrap().path().join("src/notices.rs");
        if !path.exists() {
            continue;
        }
        let source = fs::read_to_string(path).unwrap();
        let arguments = CALLS.iter().flat_map(|call| source.split(call).skip(1));
        let literals = arguments.filter_map(|rest| rest.trim_start().strip_prefix('"'));
        given.extend(literals.map(|rest| rest.split('"').next().unwrap().to_owned()));
    }

    let page = fs::read_to_string(workspace().join("docs/notices.md")).unwrap();
    let (_introduction, tables) = page.split_once("\n## ").unwrap();
    let first_cells = tables.lines().filter_map(|row| row.split('|').nth(1));
    let listed = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    assert_eq!(listed.map(String::from).collect::<BTreeSet<_>>(), given);
}
