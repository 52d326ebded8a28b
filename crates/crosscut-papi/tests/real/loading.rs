//! Libraries that must not be used.

#![cfg(not(feature = "linked"))]

use std::process::Command;

use crosscut_papi::{Domain, Error, Papi, Version};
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

/// PAPI 7.0 has the component struct of 7.2's betas. conda-forge's 7.2 has that of 7.3.
fn assert_works_when_reporting(minor: u8, real: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("renumbered.so");
    let build = |command: &mut Command| {
        let mut cc = Command::new("cc");
        cc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/renumbered.c"));
        cc.args(["-shared", "-fPIC", &format!("-DMINOR={minor}"), "-o"]).arg(&library);
        assert!(cc.arg("-Wl,--no-as-needed").args(real).status().unwrap().success());
        command.env("CROSSCUT_PAPI_LIBRARY", &library);
    };
    alone(build, || {
        let papi = Papi::load().unwrap();
        assert_eq!(papi.version(), Version::new(7, minor));
        papi.components().unwrap().into_iter().for_each(|it| drop(it.info().unwrap()));
        let info = papi.component("perf_event").unwrap().info().unwrap();
        assert_eq!(info.default_domain, Domain::USER);
    });
}

#[test]
fn a_beta_that_reports_7_2_with_the_older_layout_works() {
    assert_works_when_reporting(2, &["-lpapi"]);
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn version_7_3_works() {
    let folder = crosscut_testkit::tool("papi-7.2/lib").display().to_string();
    assert_works_when_reporting(
        3,
        &[&format!("-L{folder}"), &format!("-Wl,-rpath,{folder}"), "-lpapi"],
    );
}
