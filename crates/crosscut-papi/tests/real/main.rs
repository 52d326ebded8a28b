//! Tests against real PAPI. Each runs in a process of its own, because PAPI's state is global.

#![cfg(target_os = "linux")]

/// Declares tests that each run on the system's PAPI and on 7.2, with a stand-in PMU if they ask.
macro_rules! on_each_papi {
    ($($(#[$pmu:ident])? fn $name:ident($papi:ident) $body:block)*) => {
        $(fn $name($papi: crosscut_papi::Papi) $body)*

        mod system {
            $(#[test]
            fn $name() {
                crate::run(None, stringify!($($pmu)?), super::$name);
            })*
        }

        #[cfg(not(feature = "linked"))]
        mod papi_7_2 {
            $(#[test]
            #[ignore = "needs `cargo xtask test --full`"]
            fn $name() {
                crate::run(Some("papi-7.2/lib/libpapi.so"), stringify!($($pmu)?), super::$name);
            })*
        }
    };
}

mod events;
mod loading;
mod options;
mod safety;

use crosscut_papi::{Component, Error, Papi, Version};
use crosscut_testkit::counting::{alone, stand_in_pmu};

fn run(library: Option<&str>, pmu: &str, test: fn(Papi)) {
    let prepare = |command: &mut std::process::Command| {
        command.envs(library.map(|it| ("CROSSCUT_PAPI_LIBRARY", crosscut_testkit::tool(it))));
        if pmu == "stand_in_pmu" {
            command.env("LD_PRELOAD", stand_in_pmu(env!("CARGO_TARGET_TMPDIR")));
        }
    };
    alone(prepare, || {
        let papi = Papi::load().unwrap();
        assert!(library.is_none() || papi.version() == Version::new(7, 2));
        test(papi);
    });
}

/// The CPU component. Before 7.2, PAPI disables it on a processor newer than its libpfm, and then
/// that refusal is what there is to check.
fn cpu(papi: Papi) -> Option<Component> {
    let component = papi.component("perf_event").unwrap();
    let Some(reason) = component.info().unwrap().disabled else { return Some(component) };
    assert!(papi.version() < Version::new(7, 2) && reason.contains("libpfm"), "{reason}");
    let refusal = Error::Disabled { name: "perf_event".into(), reason };
    assert_eq!(component.event_set().unwrap_err(), refusal);
    eprintln!("only the refusal was checked: {refusal}");
    None
}
