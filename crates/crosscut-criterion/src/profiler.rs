//! Records each benchmark that criterion profiles.

use std::{fs, path::Path};

use crosscut_record::{Options, Recording};

/// Saves `run.crosscut` in each benchmark's `profile` folder, when criterion is given `--profile-time`.
#[derive(Debug, Default)]
pub struct Profiler {
    options: Options,
    recording: Option<Recording>,
}

impl Profiler {
    /// A profiler that records with `options`.
    pub fn new(options: Options) -> Self {
        Self { options, recording: None }
    }
}

// Criterion's hooks cannot return an error, and a benchmark that is not profiled must not pass for one that was.
impl criterion::profiler::Profiler for Profiler {
    fn start_profiling(&mut self, benchmark: &str, _folder: &Path) {
        let recording = Recording::start(self.options.clone());
        self.recording =
            Some(recording.unwrap_or_else(|error| panic!("cannot profile {benchmark}: {error}")));
    }

    fn stop_profiling(&mut self, benchmark: &str, folder: &Path) {
        let Some(recording) = self.recording.take() else { return };
        let trace = recording
            .finish()
            .unwrap_or_else(|error| panic!("cannot profile {benchmark}: {error}"));
        let path = folder.join("run.crosscut");
        let saved = fs::create_dir_all(folder).and_then(|()| trace.save(&path));
        saved.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        eprintln!("\ncrosscut: wrote {}", path.display());
    }
}
