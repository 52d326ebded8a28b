//! The lists of a report that grow with a program's names.

use crosscut_trace::Source;

use crate::{CommandRow, DeviceRow, SpanRow, Window, commands, devices, idle, passes, spans};

/// A report's commands and spans, which take a fraction of its time to work out.
///
/// With these a caller can go through a million names in portions, each from another
/// [condensed](crosscut_trace::Reader::condensed) reader of one trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NamedRows {
    /// As [`Report::commands`](crate::Report::commands), but none has a gain.
    pub commands: Vec<CommandRow>,
    /// As [`Report::spans`](crate::Report::spans).
    pub spans: Vec<SpanRow>,
    /// As [`Report::devices`](crate::Report::devices), whose idle time is split by span.
    pub devices: Vec<DeviceRow>,
}

impl NamedRows {
    /// Those of a trace that was narrowed to `window`, without any devices.
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn read<S: Source>(source: &S, window: &Window) -> Result<Self, S::Error> {
        Self::work_out(source, window, false)
    }

    /// The same with the devices, which take further passes.
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn read_with_devices<S: Source>(source: &S, window: &Window) -> Result<Self, S::Error> {
        Self::work_out(source, window, true)
    }

    fn work_out<S: Source>(
        source: &S,
        window: &Window,
        with_devices: bool,
    ) -> Result<Self, S::Error> {
        let (context, folds) = passes::run(source, window)?;
        let commands = commands::commands(&context, folds.command_durations, folds.like_launches);
        let mut devices = Vec::new();
        if with_devices {
            devices = devices::devices(&context, &idle::explain(source, &context)?);
            window.retain_shown_devices(context.trace, &mut devices);
        }
        Ok(Self { commands, spans: spans::spans(source, &context)?, devices })
    }
}
