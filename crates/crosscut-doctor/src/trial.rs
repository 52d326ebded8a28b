//! What a real recording can see.

use std::{ffi::OsString, fs, io};

use crosscut_record::{Job, Options};
use crosscut_trace::{Notice, Trace};

use crate::{Check, probe::Found};

const INSTALL: &str =
    "install your device's driver, or for the CPU run \"sudo apt install pocl-opencl-icd\"";

/// Records `command` with one more argument, a path that it must pass to [`probe`](crate::probe).
pub fn trial_recording(command: &[OsString], agent: &[u8]) -> io::Result<Vec<Check>> {
    let folder = tempfile::tempdir()?;
    let findings = folder.path().join("findings.json");
    let job = Job::new(Options::default(), folder.path().join("trial.crosscut"));
    let trace = job
        .launch(&[command, &[findings.clone().into()]].concat(), agent)
        .map_err(io::Error::other)?
        .trace;

    let found = fs::read(findings)
        .ok()
        .and_then(|json| serde_json::from_slice::<Result<Found, String>>(&json).ok());
    let mut checks = vec![sampling(&trace)];
    match found {
        None => checks.push(Check::new(
            "opencl-loader",
            Err("a driver crashed while it was tried; see whether \"clinfo\" runs".into()),
        )),
        Some(Err(why)) => {
            checks.push(Check::new("opencl-loader", Err(format!("{why}; {INSTALL}"))))
        }
        Some(Ok(Found { loader, devices })) => {
            checks.push(Check::new("opencl-loader", Ok(loader)));
            checks.extend(
                devices
                    .is_empty()
                    .then(|| Check::new("opencl-device", Err(format!("there is none; {INSTALL}")))),
            );
            checks.extend(devices.into_iter().map(|(name, failure)| device(&trace, name, failure)));
        }
    }
    Ok(checks)
}

/// The message of the first notice that `is_wanted`.
fn message(trace: &Trace, is_wanted: impl FnMut(&Notice) -> bool) -> String {
    trace.run.notices().into_iter().find(is_wanted).map(|it| it.message).unwrap_or_default()
}

fn sampling(trace: &Trace) -> Check {
    let with_code = |code: &str| message(trace, |notice| notice.code == code);
    let outcome = match &trace.run.sampling {
        // The probe can be too brief for a timer to fire.
        None if !with_code("sampled-by-timers").is_empty() => Ok(with_code("sampled-by-timers")),
        None => Err(with_code("sampling-refused")),
        Some(sampling) if sampling.sampler != "perf_event" => Ok(with_code("sampled-by-timers")),
        Some(sampling) if sampling.includes_kernel => Ok("by perf_event, with time in the kernel".into()),
        Some(_) => Ok("by perf_event; for time in the kernel too, run \"sudo sysctl kernel.perf_event_paranoid=1\"".into()),
    };
    Check::new("sampling", outcome)
}

fn device(trace: &Trace, name: String, failure: Option<String>) -> Check {
    let traced = trace.devices.rows().iter().find(|device| device.name == name);
    let says_why_untimed = |notice: &Notice| {
        notice.code == "untimed-commands"
            || notice.code == "device-without-clock" && notice.subject.as_ref() == Some(&name)
    };
    let outcome = match (failure, traced.map(|device| device.clock_error_ns)) {
        (Some(error), _) => Err(format!("it cannot run a command: {error}; see whether \"clinfo\" reports a fault")),
        (None, None) => Err("its commands are not traced; use a loader with layers, as in \"sudo apt install ocl-icd-libopencl1\"".into()),
        (None, Some(None)) => Err(format!("{}; they are still counted, and a newer driver may time them", message(trace, says_why_untimed))),
        (None, Some(Some(error_ns))) => Ok(format!("traced and timed, to within {:.1} µs", error_ns as f64 / 1e3)),
    };
    Check { names: vec![name], ..Check::new("opencl-device", outcome) }
}
