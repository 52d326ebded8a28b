//! An OpenCL driver that does nothing, with faults on request.
//!
//! A command completes at once, unless it waits for an unset user event or stands behind one that
//! does. Queues share no lock and no cache line, and only a profiled command reads the clock.
//! It has kernels, buffers, reads, writes, maps, markers, completion callbacks, `clEnqueueSVMUnmap`
//! and `clEnqueueMemcpyINTEL`, and these extensions of its own:
//!
//! | function | does |
//! |---|---|
//! | `cl_ulong clCountEventCallsSCRIPTED(void)` | counts the thread's questions about events |
//! | `cl_ulong clCountEarlyQueriesSCRIPTED(void)` | counts the status queries of commands that were not over |
//! | `void clRunCallbacksSCRIPTED(cl_event)` | stands for NEO's thread that runs an event's callbacks |
//!
//! | variable | effect |
//! |---|---|
//! | `SCRIPTED_PLATFORMS`, `SCRIPTED_DEVICES` | how many platforms, and devices on each; up to 8 |
//! | `SCRIPTED_DRIFT_PPM` | the clock is `CLOCK_MONOTONIC` × (1 + this / 10⁶), plus the offset |
//! | `SCRIPTED_OFFSET_NS` | the first device's offset; each other device has another multiple of it |
//! | `SCRIPTED_RUN_NS` | END − START; 1 by default |
//! | `SCRIPTED_BACKWARDS=1` | kernels END before they START |
//! | `SCRIPTED_CONSTANT` | every command's four times count up from one less than this |
//! | `SCRIPTED_STUCK_AFTER` | only this many commands of each queue ever finish |
//! | `SCRIPTED_VENDOR=rocm` | START and END are `SCRIPTED_SUSPENDED_NS` ahead of QUEUED and SUBMIT. Each early query stands for a hidden marker |
//! | `SCRIPTED_VENDOR=neo` | a status query runs the event's callbacks, and stamps the END of an SVM unmap |
//! | `SCRIPTED_VENDOR=rusticl` | a status query waits until the command is over and its callback has returned |

use std::{
    fs,
    path::{Path, PathBuf},
    process::{self, Command},
    sync::OnceLock,
};

/// Builds the driver, and gives the environment variable that makes it every loader's only one.
pub fn environment() -> (&'static str, PathBuf) {
    // NVIDIA's loader needs the trailing slash.
    ("OCL_ICD_VENDORS", library().with_file_name(""))
}

/// Builds the driver with `cc`, once in each process, and gives its path.
pub fn library() -> &'static Path {
    static LIBRARY: OnceLock<PathBuf> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let folder = crate::workspace().join("target/tmp/scripted-driver");
        fs::create_dir_all(&folder).unwrap();
        // Another process may be using an earlier copy.
        let (fresh, library) =
            (folder.join(process::id().to_string()), folder.join("libscripted.so"));
        let status = Command::new("cc")
            .args(["-O2", "-g", "-Wall", "-Werror", "-shared", "-fPIC", "-pthread"])
            // Lazy binding takes kilobytes of stack, which would hide how much the layer takes.
            .args(["-Wl,-z,now", "-o"])
            .arg(&fresh)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/driver.c"))
            .status();
        assert!(status.is_ok_and(|status| status.success()), "cannot build the scripted driver");
        fs::rename(&fresh, &library).unwrap();
        fs::write(&fresh, format!("{}\n", library.display())).unwrap();
        fs::rename(&fresh, folder.join("scripted.icd")).unwrap();
        library
    })
}
