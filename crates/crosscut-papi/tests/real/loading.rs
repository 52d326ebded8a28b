//! Libraries that must not be used.

#![cfg(not(feature = "linked"))]

use std::process::Command;

use crosscut_papi::{Error, Papi, Version};
use crosscut_testkit::counting::alone;

fn with_library(path: &str, test: fn()) {
    alone(|command| _ = command.env("CROSSCUT_PAPI_LIBRARY", path), test);
}

#[test]
fn a_missing_library_is_named_with_the_cure() {
    with_library("/nowhere/libpapi.so", || {
        for error in [Papi::load().unwrap_err(), Papi::load_private().unwrap_err()] {
            let message = error.to_string();
            assert!(message.contains("/nowhere/libpapi.so") && message.contains("install it"));
        }
    });
}

#[test]
fn a_library_that_is_not_papi_is_refused() {
    with_library("libm.so.6", || {
        assert!(Papi::load().unwrap_err().to_string().contains("undefined symbol: PAPI_"));
    });
}

#[test]
fn a_version_from_the_future_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("future.c"), folder.path().join("future.so"));
    let build = |command: &mut Command| {
        std::fs::write(&source, "int PAPI_get_opt(void) { return 0x08000000; }").unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]).args([&library, &source]);
        assert!(cc.args(["-Wl,--no-as-needed", "-lpapi"]).status().unwrap().success());
        command.env("CROSSCUT_PAPI_LIBRARY", &library);
    };
    alone(build, || {
        assert_eq!(Papi::load().unwrap_err(), Error::UnknownVersion(Version::new(8, 0)))
    });
}

#[test]
fn a_missing_events_file_in_the_environment_is_named() {
    alone(
        |command| _ = command.env("PAPI_USER_EVENTS_FILE", "/nowhere/events.csv"),
        || assert!(Papi::load().unwrap_err().to_string().contains("/nowhere/events.csv")),
    );
}
