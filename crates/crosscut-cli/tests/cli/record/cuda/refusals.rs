//! Where CUDA cannot be recorded, the program runs as it would bare, and one notice says why.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use crosscut_testkit::{cuda, tool};

use super::{record_faulty, record_scene, scenes, use_scripted_cuda};
use crate::{
    record::{
        programs::build,
        recorded::{Recorded, record_with},
    },
    support::Sandbox,
};

#[track_caller]
fn assert_refused(run: &Recorded, cause: &str, cure: &str) {
    let notice = run.only_cuda_notice();
    assert!(notice.message.contains(cause) && notice.message.contains(cure), "{notice:?}");
    assert!(run.list("commands").is_empty() && !run.warns("untried"));
}

/// Records `command`, which must print and end as it does bare in the same environment.
fn record_unchanged(command: &[&str], change: impl Fn(&mut Command)) -> Recorded {
    let mut bare = Command::new(command[0]);
    change(bare.args(&command[1..]));
    let bare = bare.output().unwrap();
    let run = record_with(&["--cuda"], command, change);
    assert_eq!((run.status, run.stdout.as_bytes()), (bare.status.code(), &bare.stdout[..]));
    run
}

/// The scripted driver alone, in a folder of its own.
fn driver_without_cupti() -> Sandbox {
    let folder = Sandbox::new();
    symlink(cuda::folder().join("libcuda.so.1"), folder.path("libcuda.so.1")).unwrap();
    folder
}

/// Leaves `command` only these libraries, and none that this machine's variables would add.
fn use_only(command: &mut Command, libraries: &Path) {
    command.env("LD_LIBRARY_PATH", libraries).env("HOME", libraries);
    for variable in ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PYTHONPATH", "CROSSCUT_CUPTI"] {
        command.env_remove(variable);
    }
}

#[test]
fn without_the_flag_cuda_is_left_alone_and_the_flag_is_suggested() {
    let command = [&scenes(), "subscribes_afterwards"];
    let run = record_with(&[], &command, use_scripted_cuda).succeeded();
    assert_eq!(run.printed("subscribed"), 0);
    assert_refused(&run, "loaded CUDA", "--cuda");
}

#[test]
fn a_profiler_that_subscribed_first_keeps_its_place() {
    let run = record_unchanged(&[&scenes(), "kernels", "subscribes-first"], use_scripted_cuda);
    assert_refused(&run, "another profiler", "torch.profiler");
}

#[test]
fn a_profiler_that_comes_second_is_refused_by_cupti_and_recording_goes_on() {
    let run = record_scene(&[], "subscribes_afterwards");
    assert_eq!((run.printed("subscribed"), run.cuda_notices()), (39, vec![]));
}

#[test]
fn another_tool_s_injection_is_left_in_place() {
    let command = ["sh", "-c", &format!("echo $CUDA_INJECTION64_PATH; {} kernels", scenes())];
    let run = record_unchanged(&command, |command| {
        use_scripted_cuda(command);
        command.env("CUDA_INJECTION64_PATH", "/opt/nsys/libToolsInjection64.so");
    });
    assert_refused(&run, "libToolsInjection64.so", "nsys");
}

#[test]
fn a_tool_that_replaces_the_injection_is_noticed() {
    let command = ["env", "CUDA_INJECTION64_PATH=/opt/nsys/tool.so", &scenes(), "kernels"];
    assert_refused(&record_unchanged(&command, use_scripted_cuda), "no process started", "nsys");
}

#[test]
fn each_of_cupti_s_refusals_has_its_cause_and_cure() {
    for (fault, cause, cure) in [
        ("subscribe=35", "administrators", "NVreg_RestrictProfilingToAdminUsers"),
        ("subscribe=2", "does not support the GPU", "newer CUPTI"),
        ("version=140000", "version 140000", "newer Crosscut"),
        ("version=17", "version 17", "CROSSCUT_CUPTI"),
        ("version=130001", "for CUDA 12.8, too old for CUPTI 13", "update the driver"),
        ("enable=27", "CUPTI_ERROR_NOT_SUPPORTED", ""),
    ] {
        let run = record_faulty(fault, &[], "kernels").succeeded();
        assert_eq!(run.stdout, "done\n");
        assert_refused(&run, cause, cure);
    }
}

#[test]
fn a_failed_start_gives_the_subscriber_s_place_back() {
    assert_eq!(record_faulty("enable=27", &[], "subscribes_afterwards").printed("subscribed"), 0);
}

#[test]
fn a_libcupti_that_cannot_be_loaded_is_named() {
    let driver = driver_without_cupti();
    let run = record_unchanged(&[&scenes(), "kernels"], |command| {
        use_only(command, &driver.path(""));
        command.env("CROSSCUT_CUPTI", "/nowhere/libcupti.so.12");
    });
    assert_refused(&run, "/nowhere/libcupti.so.12", "CROSSCUT_CUPTI");
}

/// The driver is too old for any CUPTI, so the result is the same on a machine that has a toolkit.
#[test]
fn without_a_usable_cupti_the_cure_is_to_install_one() {
    let driver = driver_without_cupti();
    let run = record_unchanged(&[&scenes(), "kernels"], |command| {
        use_only(command, &driver.path(""));
        command.env("SCRIPTED_CUDA_VERSION", "10020");
    });
    assert_refused(&run, "CUPTI", "install");
}

/// The copy on the linker's path is the real one, which would refuse the scripted driver.
#[test]
fn a_virtual_environment_s_own_wheel_is_used_before_any_other_copy() {
    let root = driver_without_cupti();
    let wheel = root.path("venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib");
    fs::create_dir_all(&wheel).unwrap();
    fs::create_dir_all(root.path("venv/bin")).unwrap();
    symlink(cuda::folder().join("libcupti.so.12"), wheel.join("libcupti.so.12")).unwrap();
    symlink(scenes(), root.path("venv/bin/python")).unwrap();
    symlink(cuda::SCRIPTED.file("lib/libcupti.so.12"), root.path("libcupti.so.12")).unwrap();

    let python = root.path("venv/bin/python");
    let command = [python.to_str().unwrap(), "kernels"];
    let run = record_unchanged(&command, |command| use_only(command, &root.path("")));
    assert_eq!(run.tally(), [10, 0, 0]);
}

/// NVIDIA's driver calls the agent even without a GPU, and its CUPTI then refuses.
#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn nvidia_s_own_libraries_reach_the_agent_and_refuse_with_a_cause() {
    let program = build("cuda_start.c", &[]);
    let [oldest, _, newest] = cuda::OTHER_RELEASES;
    for (driver, release, cause) in [
        ("libcuda-595", oldest, "no NVIDIA GPU is visible (CUPTI_ERROR_NOT_INITIALIZED)"),
        ("libcuda-595", cuda::SCRIPTED, "no NVIDIA GPU is visible (CUPTI_ERROR_NOT_INITIALIZED)"),
        ("libcuda-595", newest, "no NVIDIA GPU is visible (CUPTI_ERROR_UNKNOWN)"),
        ("libcuda-575", newest, "the driver is for CUDA 12.9, too old for CUPTI 13"),
    ] {
        let run = record_unchanged(&[&program], |command| {
            use_only(command, &tool(driver).join("cuda-compat"));
            command.env("PYTHONPATH", release.packages());
        });
        assert!(run.stdout.contains("cuInit"), "{}", run.stdout);
        if ["/proc/driver/nvidia", "/dev/dxg"].iter().any(|path| Path::new(path).exists()) {
            // With a GPU, its own kernel driver decides whether recording starts.
            assert!(run.warns("untried") || run.only_cuda_notice().code == "cuda-refused");
        } else {
            assert_refused(&run, cause, "");
        }
    }
}

/// Loading 12.4's copy as well would put two CUPTIs in one process.
#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_libcupti_that_the_program_has_loaded_is_the_one_that_is_used() {
    let program = build("cuda_start.c", &[]);
    let [_, other, _] = cuda::OTHER_RELEASES;
    let own = cuda::folder().join("libcupti.so.12");
    let driver = driver_without_cupti();
    let run = record_unchanged(&[&program, own.to_str().unwrap()], |command| {
        use_only(command, &driver.path(""));
        command.env("CROSSCUT_CUPTI", other.file("lib/libcupti.so.12"));
    });
    assert!(run.warns("untried") && run.cuda_notices().is_empty(), "{}", run.stderr);
}
