//! A self-test of CUDA recording, for a real GPU.
//!
//! It records a [small program](probe) whose work is [known](plan), and compares the trace with that
//! and with the times of CUDA's own events. The program is a child, so a crash or a hang in the
//! driver, in CUPTI or in the agent becomes a failed check that says where it happened.

mod plan;
#[allow(unsafe_code)]
mod probe;
mod verdicts;

use std::{ffi::OsString, fs, io};

use crosscut_record::{Job, Options};
use crosscut_trace::{Exit, ProfilingVerbosity, Trace};

use self::plan::Progress;
pub use self::probe::probe_cuda;
use crate::Check;

/// Records `command` with one more argument, a path that it must pass to [`probe_cuda`].
pub fn cuda_self_test(command: &[OsString], agent: &[u8]) -> io::Result<Vec<Check>> {
    let folder = tempfile::tempdir()?;
    let findings = folder.path().join("findings.json");
    let mut options = Options::default();
    options.verbosity = ProfilingVerbosity::Detailed;
    let mut job = Job::new(options, folder.path().join("trial.crosscut"));
    job.cuda = true;
    let saved = job.launch(&[command, &[findings.clone().into()]].concat(), agent);
    let trace = saved.map_err(io::Error::other)?.trace;

    let progress = fs::read(findings).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let progress = progress.unwrap_or(Progress { step: "starting".into(), ..Progress::default() });
    let mut checks = vec![Check::new("cuda-driver", program_ran(&trace, &progress))];
    let refusal = trace.run.notices().into_iter().find(|notice| notice.code == "cuda-refused");
    match refusal {
        Some(notice) => checks.push(Check::new("cuda-recording", Err(notice.message))),
        None if checks[0].works => checks.extend(verdicts::checks(&trace, &progress)),
        None => {}
    }
    Ok(checks)
}

fn program_ran(trace: &Trace, progress: &Progress) -> Result<String, String> {
    let step = if progress.is_over { "exiting" } else { &progress.step };
    let report_it = "if CUDA programs work without Crosscut, this is a bug in Crosscut or CUPTI";
    match (&progress.failure, trace.run.exit) {
        (Some(failure), _) => Err(format!("failed while {}: {failure}", progress.step)),
        (None, Some(Exit::Code(0))) if progress.is_over => Ok("ran the test program".into()),
        (None, Some(Exit::Signal(libc::SIGALRM))) => Err(format!("hung while {step}; {report_it}")),
        (None, Some(Exit::Signal(signal))) => {
            Err(format!("crashed with signal {signal} while {step}; {report_it}"))
        }
        (None, _) => Err(format!("ended early while {step}; {report_it}")),
    }
}
