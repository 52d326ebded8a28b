//! The columns of the run and of its notices.

use std::collections::BTreeMap;

use super::{
    Column, Columns, Cursor, Tag,
    codec::{Codec, Coded, Plain},
};
use crate::{Capabilities, Exit, Lost, Notice, Origin, ProfilingVerbosity, Run, Sampling};

/// A run, flattened, without its notices.
pub(crate) struct RunRow {
    origin: Origin,
    command: Vec<String>,
    verbosity: i32,
    start_unix_ns: Option<u64>,
    wall_clock_error_ns: Option<u64>,
    duration_ns: u64,
    exit_code: Option<i32>,
    exit_signal: Option<i32>,
    sample_event: Option<String>,
    sampler: String,
    period_ns: Option<u64>,
    includes_kernel: bool,
    ranks: Option<u32>,
    lost_samples: u64,
    lost_commands: u64,
    lost_spans: u64,
    states_capabilities: bool,
    host_calls: bool,
    wall_time: bool,
    per_iteration: bool,
    blocked_stacks: bool,
}

columns!(b"RUN " RunRow {
    0 origin: Coded,
    1 command: Plain,
    2 verbosity: Plain,
    3 start_unix_ns: Plain,
    4 wall_clock_error_ns: Plain,
    5 duration_ns: Plain,
    6 exit_code: Plain,
    7 exit_signal: Plain,
    8 sample_event: Plain,
    9 sampler: Plain,
    10 period_ns: Plain,
    11 includes_kernel: Plain,
    12 ranks: Plain,
    13 lost_samples: Plain,
    14 lost_commands: Plain,
    15 lost_spans: Plain,
    16 states_capabilities: Plain,
    17 host_calls: Plain,
    18 wall_time: Plain,
    19 per_iteration: Plain,
    20 blocked_stacks: Plain,
});

codes!(Origin { Recorded = 0, Imported = 1, Merged = 2 });

impl RunRow {
    pub(crate) fn new(run: &Run) -> Self {
        let Run {
            origin,
            ref command,
            verbosity,
            start_unix_ns,
            wall_clock_error_ns,
            duration_ns,
            exit,
            ref sampling,
            ranks,
            lost: Lost { samples: lost_samples, commands: lost_commands, spans: lost_spans },
            warnings: _,
            coded_notices: _,
            stated_capabilities,
        } = *run;
        let (exit_code, exit_signal) = match exit {
            Some(Exit::Code(code)) => (Some(code), None),
            Some(Exit::Signal(signal)) => (None, Some(signal)),
            None => (None, None),
        };
        let Sampling { event, sampler, period_ns, includes_kernel } =
            sampling.clone().unwrap_or_else(|| Sampling::new("", ""));
        let Capabilities { host_calls, wall_time, per_iteration, blocked_stacks } =
            stated_capabilities.unwrap_or_default();
        Self {
            origin,
            command: command.clone(),
            verbosity: verbosity.into(),
            start_unix_ns,
            wall_clock_error_ns,
            duration_ns,
            exit_code,
            exit_signal,
            sample_event: sampling.is_some().then_some(event),
            sampler,
            period_ns,
            includes_kernel,
            ranks,
            lost_samples,
            lost_commands,
            lost_spans,
            states_capabilities: stated_capabilities.is_some(),
            host_calls,
            wall_time,
            per_iteration,
            blocked_stacks,
        }
    }

    /// `None` if its verbosity is none of TensorRT's.
    pub(crate) fn into_run(self) -> Option<Run> {
        let Self {
            sampler,
            period_ns,
            includes_kernel,
            host_calls,
            wall_time,
            per_iteration,
            blocked_stacks,
            ..
        } = self;
        let sampling = |event| Sampling { event, sampler, period_ns, includes_kernel };
        let capabilities = Capabilities { host_calls, wall_time, per_iteration, blocked_stacks };
        Some(Run {
            origin: self.origin,
            command: self.command,
            verbosity: ProfilingVerbosity::try_from(self.verbosity).ok()?,
            start_unix_ns: self.start_unix_ns,
            wall_clock_error_ns: self.wall_clock_error_ns,
            duration_ns: self.duration_ns,
            exit: self.exit_code.map(Exit::Code).or(self.exit_signal.map(Exit::Signal)),
            sampling: self.sample_event.map(sampling),
            ranks: self.ranks,
            lost: Lost {
                samples: self.lost_samples,
                commands: self.lost_commands,
                spans: self.lost_spans,
            },
            warnings: Vec::new(),
            coded_notices: Vec::new(),
            stated_capabilities: self.states_capabilities.then_some(capabilities),
        })
    }
}

/// A notice. Its message is stored too, so that a release can show a code that it does not know.
pub(crate) struct NoticeRow {
    code: String,
    message: String,
    subject: Option<String>,
    cause: Option<String>,
    figures: BTreeMap<String, u64>,
}

columns!(b"NOTE" NoticeRow {
    0 code: Plain,
    1 message: Plain,
    2 subject: Plain,
    3 cause: Plain,
    4 figures: Plain,
});

impl NoticeRow {
    pub(crate) fn new(notice: Notice) -> Self {
        let Notice { code, message, subject, cause, figures, .. } = notice;
        Self { code, message, subject, cause, figures }
    }

    pub(crate) fn into_notice(self) -> Notice {
        let mut notice = Notice::new(self.code, self.message);
        notice.subject = self.subject;
        notice.cause = self.cause;
        notice.figures = self.figures;
        notice
    }
}
