//! Every loader leads to the agent, once, and still does what the user asked of it.

use std::{fs, path::Path};

use crosscut_testkit::{driver, tool};

use super::{
    platforms::{Platform, nvidias_loader, pyopencls_loader},
    programs::{build, opencl, source},
    recorded::{Recorded, record},
    support::{Fields, Sandbox},
};

const DEBIANS: &str = "libOpenCL.so.1";
const UNTRACED: &str = "was not traced";

fn text(path: &Path) -> String {
    path.to_str().unwrap().into()
}

fn loaders() -> [String; 3] {
    [DEBIANS.into(), text(&pyopencls_loader()), text(&nvidias_loader())]
}

/// Runs `loads.c`, which must see what it sees bare, and have all its launches timed.
#[track_caller]
fn load(platform: &Platform, words: &[&str], devices: usize) -> Recorded {
    let program = build("loads.c", &[]);
    let command = [&[program.as_str()], words].concat();
    let run = platform.record(&command);
    assert_eq!(run.stdout.matches("device on").count(), devices, "{words:?}\n{}", run.stdout);
    assert_eq!(run.tally(), [10 * devices as u64, 0, 0], "{words:?}\n{}", run.stderr);
    assert!(!run.warns(UNTRACED), "{words:?}\n{}", run.stderr);
    if !words.contains(&"then") {
        assert_eq!(run.stdout, platform.bare(&command), "{words:?}");
    }
    run
}

#[test]
fn each_loader_counts_each_command_once() {
    for loader in loaders() {
        load(&Platform::pocl(), &[&loader], 1);
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn conda_forges_loader_keeps_to_its_own_drivers() {
    let loader = text(&tool("pocl-7/lib/libOpenCL.so.1"));
    load(&Platform::default(), &[&loader], 1);
    load(&Platform::scripted(), &[&loader, &loader], 2);
}

#[test]
fn a_wrapped_driver_has_every_kind_of_command_that_the_layer_sees() {
    let program = opencl("every_command.c");
    let wrapped = Platform::pocl().through_nvidias_loader().record(&[&program]);
    assert_eq!(wrapped.tally(), [29, 0, 0]);
}

#[test]
fn the_users_choice_of_drivers_holds_and_no_other_is_opened() {
    let platform =
        Platform::scripted().with("SCRIPTED_PLATFORMS", "2").with("SCRIPTED_DEVICES", "3");
    for loader in loaders() {
        let run = load(&platform.clone().with("SCRIPTED_OFFSET_NS", "5000000000"), &[&loader], 6);
        assert_eq!(run.list("devices").len(), 6);
        assert!(run.stdout.contains("PoCL is closed"));
    }
    let (_, folder) = driver::environment();
    for loader in &loaders()[..2] {
        load(&Platform::default().with("OCL_ICD_VENDORS", driver::library()), &[loader], 1);
        load(&Platform::default().with("OPENCL_VENDOR_PATH", &folder), &[loader], 1);
    }
}

#[test]
fn drivers_that_the_user_names_one_by_one_are_traced_in_children_too() {
    let platform = Platform::default().with("OCL_ICD_FILENAMES", driver::library());
    let [_, pyopencls, nvidias] = loaders();
    for loader in [pyopencls, nvidias] {
        let bare = platform.bare(&[&build("loads.c", &[]), &loader, "then", &loader]);
        let run = load(&platform, &[&loader, "then", &loader], bare.matches("device on").count());
        assert_eq!((bare.matches("Scripted").count(), run.stdout), (2, bare));
    }
}

#[test]
fn two_vendors_drivers_are_traced_side_by_side() {
    let vendors = Sandbox::new();
    fs::copy("/etc/OpenCL/vendors/pocl.icd", vendors.path("pocl.icd")).unwrap();
    fs::write(vendors.path("scripted.icd"), text(driver::library())).unwrap();
    for loader in loaders() {
        load(&Platform::default().with("OCL_ICD_VENDORS", vendors.path("")), &[&loader], 2);
    }
}

#[test]
fn a_loader_can_be_closed_and_opened_again_or_followed_by_any_other() {
    for first in loaders() {
        for second in loaders() {
            load(&Platform::scripted(), &[&first, &second, &first], 3);
        }
    }
}

#[test]
fn the_users_layer_sees_every_call_in_children_too() {
    let layer = build("users_layer.c", &["-shared", "-fPIC"]);
    let platform = Platform::scripted().with("OPENCL_LAYERS", layer);
    for loader in &loaders()[..2] {
        let run = load(&platform, &[loader, "then", loader], 2);
        assert_eq!(run.stdout.matches("the layer saw clFinish").count(), 2, "{loader}");
    }
}

#[test]
fn a_process_that_escapes_the_agent_is_named_and_its_device_time_is_not_zero() {
    // Without `HOME`, PoCL would use one cache for all users, which only its first user can open.
    let cache = "POCL_CACHE_DIR=cache";
    let run = record(&[], &["env", "-i", "PATH=/usr/bin", cache, &opencl("two_callers.c")]);
    assert!(run.warns("two_callers loaded OpenCL but was not traced"), "{}", run.stderr);
    assert!(run.stderr.contains(UNTRACED));
    assert!(run.row("functions", "main").field("device_ns").is_null());
}

#[test]
fn pips_pyopencl_has_its_exact_count() {
    let run = record(&[], &[&text(&tool("python/bin/python")), &source("saxpy.py")]);
    assert_eq!((run.printed("sum"), run.tally()), (25 * 1023 * 1024, [27, 0, 0]));
    assert!(!run.warns(UNTRACED));
}

/// Sampling by timers preloads the agent, whose symbols then come before the loader's.
#[test]
fn a_preloaded_agent_counts_each_command_once() {
    let (script, program) = (r#"LD_PRELOAD="$OPENCL_LAYERS" "$0""#, opencl("every_command.c"));
    for platform in [Platform::pocl(), Platform::pocl().through_nvidias_loader()] {
        assert_eq!(platform.record(&["sh", "-c", script, &program]).tally(), [29, 0, 0]);
    }
}
