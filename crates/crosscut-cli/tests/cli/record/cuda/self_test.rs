//! `crosscut doctor --cuda`.

use std::{collections::BTreeMap, process::Command};

use crosscut_testkit::{cuda, tool, workspace};
use serde_json::Value;

use super::use_scripted_cuda;
use crate::support::{Sandbox, stdout_of};

/// The detail of each check that fails, by its subject, and how many checks there are.
fn failures(change: impl FnOnce(&mut Command)) -> (BTreeMap<String, String>, usize) {
    let sandbox = Sandbox::new();
    let mut doctor = sandbox.crosscut(&["doctor", "--cuda", "--json"]);
    change(&mut doctor);
    let output = doctor.output().unwrap();
    let all: Value = serde_json::from_slice(&output.stdout).unwrap();
    let checks = all["checks"].as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let failed = checks.iter().filter(|check| check["works"] == false);
    let failed = BTreeMap::from_iter(failed.map(|it| (text(&it["subject"]), text(&it["detail"]))));
    assert_eq!(output.status.code(), Some(i32::from(!failed.is_empty())));
    (failed, checks.len())
}

fn failures_with(fault: &str) -> BTreeMap<String, String> {
    let (failed, _) = failures(|doctor| {
        use_scripted_cuda(doctor);
        doctor.env("SCRIPTED_CUPTI", fault);
    });
    failed
}

#[test]
fn it_passes_over_the_scripted_libraries() {
    assert_eq!(failures(use_scripted_cuda), (BTreeMap::new(), 8));
}

#[test]
fn each_fault_fails_the_check_that_is_about_it() {
    for (fault, subject, words) in [
        ("shrink=2", "cuda-kernels", "ran for 2.000 ms was recorded with 1.000 ms"),
        ("zero=1", "cuda-kernels", "no times"),
        ("drop=25", "cuda-graph", "12 of in_graph ran"),
        ("drop=1", "cuda-recording", "no room"),
        ("early=900000000", "cuda-clock", "off the host's"),
        ("subscribe=39", "cuda-recording", "another profiler"),
        ("crash=1", "cuda-driver", "crashed with signal 11 while running a graph"),
    ] {
        let failed = failures_with(fault);
        assert!(failed.get(subject).is_some_and(|it| it.contains(words)), "{fault}: {failed:#?}");
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn nvidia_s_driver_without_a_gpu_is_a_report() {
    let (failed, _) = failures(|doctor| {
        doctor.env("LD_LIBRARY_PATH", tool("libcuda-595/cuda-compat"));
        doctor.env("CROSSCUT_CUPTI", cuda::SCRIPTED.file("lib/libcupti.so.12"));
        doctor.env("CUDA_VISIBLE_DEVICES", "");
    });
    assert!(failed["cuda-driver"].contains("cuInit gave CUDA_ERROR_"), "{failed:#?}");
}

fn assemble(release: cuda::Release, gpu: &str) {
    let sandbox = Sandbox::new();
    let mut assembler = Command::new(release.file("bin/ptxas"));
    assembler.args(["--warning-as-error", "--gpu-name", gpu, "-o"]).arg(sandbox.path("spin.cubin"));
    stdout_of(assembler.arg(workspace().join("crates/crosscut-doctor/src/cuda/spin.ptx")));
    let binary = std::fs::read(sandbox.path("spin.cubin")).unwrap();
    for kernel in ["eager", "in_graph", "after_event"] {
        assert!(String::from_utf8_lossy(&binary).contains(&format!(".text.{kernel}")), "{kernel}");
    }
}

#[test]
fn nvidia_s_assembler_accepts_the_kernels() {
    assemble(cuda::SCRIPTED, "sm_90");
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn the_oldest_and_the_newest_assemblers_accept_the_kernels() {
    let [oldest, _, newest] = cuda::OTHER_RELEASES;
    assemble(oldest, "sm_50");
    assemble(newest, "sm_120");
}
