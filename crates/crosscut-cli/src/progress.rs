//! Shows on a terminal that long work goes on.

use std::{fmt::Write, time::Duration};

use indicatif::{HumanBytes, ProgressBar, ProgressState, ProgressStyle};

/// One line on standard error, if that is a terminal, until it is dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// Work that is over sooner than this shows nothing.
    const PATIENCE: Duration = Duration::from_millis(300);

    /// Shows what is being done, for how long, and any bytes counted through [`bar`](Self::bar).
    pub(crate) fn new(doing: impl Into<String>) -> Self {
        let doing = crosscut_export::text::printable(&doing.into()).into_owned();
        let line = move |state: &ProgressState, out: &mut dyn Write| {
            if state.elapsed() >= Self::PATIENCE {
                let bytes = match state.pos() {
                    0 => String::new(),
                    bytes => format!(", {}", HumanBytes(bytes)),
                };
                let _ = write!(out, "{doing} ({:.1} s{bytes})", state.elapsed().as_secs_f32());
            }
        };
        let style = ProgressStyle::with_template("{line}").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style.with_key("line", line));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub(crate) fn bar(&self) -> &ProgressBar {
        &self.0
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Does `work` under a [`Progress`].
pub(crate) fn during<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    let _progress = Progress::new(doing);
    work()
}
