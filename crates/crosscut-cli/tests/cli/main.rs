//! The `crosscut` binary, run as users run it. Each subject is a module.

mod diff;
mod drill_down;
mod export;
mod golden;
mod html;
mod import;
mod import_gpu;
mod manual;
mod many_names;
mod merge;
mod parquet;
mod profiler_cli;
#[cfg(target_os = "linux")]
mod record;
mod report;
mod scripted;
mod support;
mod usage;
mod view;
