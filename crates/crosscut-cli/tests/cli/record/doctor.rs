//! `crosscut doctor`.

use std::process::Command;

use crosscut_testkit::counting::has_pmu;
use serde_json::{Value, json};

use super::support::{Sandbox, stdout_of};

fn checks(change: impl FnOnce(&mut Command)) -> impl Fn(&str) -> Value {
    let sandbox = Sandbox::new();
    let mut doctor = sandbox.crosscut(&["doctor", "--json"]);
    change(&mut doctor);
    let all: Value = serde_json::from_str(&stdout_of(&mut doctor)).unwrap();
    move |subject| {
        all["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["subject"] == subject)
            .unwrap()
            .clone()
    }
}

#[test]
fn what_works_here_is_found_by_trying_it() {
    let check = checks(|_| {});
    for subject in ["sampling", "opencl-loader", "opencl-device", "events", "papi"] {
        assert_eq!(check(subject)["works"], true, "{}", check(subject));
    }
    assert_eq!(check("pmu")["works"], has_pmu());
    let device = check("opencl-device")["names"][0].as_str().unwrap().to_owned();
    assert!(stdout_of(Command::new("clinfo").arg("--list")).contains(&device));
    assert!(Sandbox::new().stdout(&["doctor"]).contains("ok  opencl-device"));
}

#[test]
fn papi_s_hardware_is_shown() {
    let processors = stdout_of(Command::new("getconf").arg("_NPROCESSORS_CONF"));
    let hardware = &checks(|_| {})("papi-hardware")["options"][0]["hw_info"];
    assert_eq!(hardware["total_cpus"].to_string(), processors.trim());
}

/// Older releases disable their CPU component on a processor that is newer than they are.
#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_7_2_s_options_are_shown_in_json_and_in_words() {
    let use_papi_7_2 = |doctor: &mut Command| {
        doctor.env("CROSSCUT_PAPI_LIBRARY", crosscut_testkit::tool("papi-7.2/lib/libpapi.so"));
    };

    // These are the defaults that PAPI documents.
    let options = checks(use_papi_7_2)("papi-options")["options"].as_array().unwrap().clone();
    assert_eq!(options[0]["cmp_info"]["name"], "perf_event");
    for option in
        [json!({"domain": "USER"}), json!({"granularity": "thread"}), json!({"multiplex": null})]
    {
        assert!(options.contains(&option), "{options:?}");
    }
    let sandbox = Sandbox::new();
    let mut doctor = sandbox.crosscut(&["doctor"]);
    use_papi_7_2(&mut doctor);
    let text = stdout_of(&mut doctor).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("domain user; granularity thread; multiplexing off"), "{text}");
}

#[test]
fn what_is_missing_comes_with_its_cure() {
    let nothing = Sandbox::new();
    let check = checks(|doctor| {
        doctor
            .env("OCL_ICD_VENDORS", nothing.path("."))
            .env("CROSSCUT_PAPI_LIBRARY", nothing.path("libpapi.so"));
    });
    for (subject, cure) in [("opencl-device", "apt install"), ("papi", "CROSSCUT_PAPI_LIBRARY")] {
        assert!(
            check(subject)["works"] == false
                && check(subject)["detail"].as_str().unwrap().contains(cure),
            "{}",
            check(subject)
        );
    }
}
