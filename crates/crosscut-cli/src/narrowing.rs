//! The options that keep only part of a trace.

use std::time::Duration;

use crosscut_analysis::Filter;

use crate::time;

/// Which part of a trace a subcommand looks at.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Narrowing")]
pub(crate) struct Narrowing {
    /// Leave out what came before this time, such as 1.5s
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    from: Option<Duration>,
    /// Leave out what came after this time
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    to: Option<Duration>,
    /// Keep only what happened or was enqueued inside this span
    #[arg(long, value_name = "NAME")]
    span: Option<String>,
    /// Keep only this process
    #[arg(long)]
    pid: Option<u32>,
    /// Keep only the thread with this ID, or those with this name
    #[arg(long, value_name = "TID")]
    thread: Option<String>,
}

impl Narrowing {
    pub(crate) fn filter(&self) -> Filter {
        let nanoseconds = |time: Duration| time.as_nanos().try_into().unwrap_or(u64::MAX);
        let mut filter = Filter::default();
        filter.from_ns = self.from.map(nanoseconds);
        filter.to_ns = self.to.map(nanoseconds);
        filter.span = self.span.clone();
        filter.pid = self.pid;
        filter.thread = self.thread.clone();
        filter
    }
}
