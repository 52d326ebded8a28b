//! `crosscut record --cuda`, over the scripted libraries and, for refusals, over NVIDIA's own.

mod commands;
mod endings;
mod faults;
mod order;
mod refusals;
mod self_test;

use std::process::Command;

use crosscut_testkit::cuda;
use crosscut_trace::Notice;

use super::{
    programs::build,
    recorded::{Recorded, record_with},
};

const ZEBRA: &str = "zebra(float*)";

/// Builds `cuda_scenes.c`.
fn scenes() -> String {
    let mut flags = cuda::program_flags();
    flags.extend([crosscut_testkit::nvtx_headers(), "-rdynamic".into()]);
    build("cuda_scenes.c", &Vec::from_iter(flags.iter().map(String::as_str)))
}

/// Gives `command` the scripted libraries, and no CUPTI that this machine may have.
fn use_scripted_cuda(command: &mut Command) {
    command
        .envs([cuda::environment()])
        .env("CROSSCUT_CUPTI", cuda::folder().join("libcupti.so.12"));
}

/// Records a scene with these faults of CUPTI's, whatever its exit status.
fn record_faulty(faults: &str, options: &[&str], scene: &str) -> Recorded {
    record_with(&[&["--cuda"], options].concat(), &[&scenes(), scene], |recorder| {
        use_scripted_cuda(recorder);
        recorder.env("SCRIPTED_CUPTI", faults);
    })
}

fn record_scene(options: &[&str], scene: &str) -> Recorded {
    record_faulty("", options, scene).succeeded()
}

impl Recorded {
    /// The trace's notices about CUDA or its commands, but for the one that every recording has.
    fn cuda_notices(&self) -> Vec<Notice> {
        let mut notices = self.trace().run.notices();
        notices.retain(|it| ["cuda", "commands", "api"].iter().any(|part| it.code.contains(part)));
        notices.retain(|it| !["cuda-untried", "no-enqueue-stacks"].contains(&it.code.as_str()));
        notices
    }

    #[track_caller]
    fn only_cuda_notice(&self) -> Notice {
        let mut notices = self.cuda_notices();
        assert_eq!(notices.len(), 1, "{notices:#?}");
        notices.remove(0)
    }

    /// The count and the device time of the commands of this name.
    #[track_caller]
    fn work(&self, name: &str) -> [u64; 2] {
        ["count", "device_ns"].map(|field| self.number("commands", name, field))
    }
}
