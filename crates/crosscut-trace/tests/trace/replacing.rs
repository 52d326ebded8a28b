//! An earlier trace is never lost to a later one.

use std::{fs, io, path::Path};

use crosscut_trace::replace_file;

fn put(path: &Path, text: &str) {
    replace_file(path, |out| out.write_all(text.as_bytes())).unwrap();
}

/// Each file as `NAME=CONTENT`.
fn listing(folder: &Path) -> Vec<String> {
    let mut files: Vec<_> = (fs::read_dir(folder).unwrap().map(Result::unwrap))
        .map(|f| format!("{}={}", f.file_name().display(), fs::read_to_string(f.path()).unwrap()))
        .collect();
    files.sort();
    files
}

#[test]
fn the_previous_file_is_kept_as_old() {
    let folder = tempfile::tempdir().unwrap();
    for text in ["first", "second", "third"] {
        put(&folder.path().join("run"), text);
    }
    assert_eq!(listing(folder.path()), ["run.old=second", "run=third"]);
}

#[test]
fn a_failed_write_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    put(&path, "first");
    let outcome: io::Result<()> = replace_file(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        assert_eq!(fs::read_to_string(&path)?, "first");
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(outcome.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(listing(folder.path()), ["run=first"]);
}

#[test]
fn a_folder_or_a_path_in_a_missing_one_fails_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("missing/run")] {
        assert!(replace_file(path, |_| -> io::Result<()> { panic!("wrote to {path:?}") }).is_err());
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_and_its_target_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("link");
    put(&folder.path().join("run"), "first");
    std::os::unix::fs::symlink("run", &link).unwrap();
    put(&link, "second");
    assert!(link.is_symlink());
    assert_eq!(listing(folder.path()), ["link=second", "run.old=first", "run=second"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::scope(|scope| {
        scope.spawn(|| put(&pipe, "through"));
        assert_eq!(fs::read_to_string(&pipe).unwrap(), "through");
    });
    assert!(!pipe.is_file());
}

#[test]
fn permissions_are_those_of_any_new_file() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
    put(&ours, "");
    fs::write(&plain, "").unwrap();
    assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
}
