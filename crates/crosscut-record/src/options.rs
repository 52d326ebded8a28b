//! What to record.

use std::time::Duration;

use crosscut_counters::{Event, default_events};
use crosscut_journal::Settings;
use crosscut_trace::ProfilingVerbosity;

use crate::Error;

const DEFAULT_HERTZ: u32 = 1000;
/// The kernel's clock events go no faster.
const MOST_HERTZ: u32 = 100_000;

/// What to record. Start from the default and change fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How much to say of kernels and spans.
    pub verbosity: ProfilingVerbosity,
    /// The events to count, over the process tree and in each span. With none, a default set is
    /// counted over the tree alone.
    pub events: Vec<String>,
    /// Whether to sample CPU stacks.
    pub samples: bool,
    /// The event that triggers a sample, if not CPU time.
    pub sample_on: Option<String>,
    /// Samples for each second that a thread runs.
    pub frequency_hz: u32,
    /// Whether to keep to the default frequency even while threads switch so often that it slows
    /// them. Otherwise an eighth as many samples are taken then, each of eight times the weight. Any
    /// other frequency is always kept to.
    pub fixed_frequency: bool,
    /// Whether to record the host stack of each enqueue.
    pub enqueue_stacks: bool,
    /// Whether stacks keep the Python interpreter's own frames. Otherwise their time goes to the
    /// Python function that they were running.
    pub interpreter_frames: bool,
    /// How long to wait before recording.
    pub delay: Duration,
    /// How long to record for, if not to the end.
    pub duration: Option<Duration>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            verbosity: ProfilingVerbosity::default(),
            events: Vec::new(),
            samples: true,
            sample_on: None,
            frequency_hz: DEFAULT_HERTZ,
            fixed_frequency: false,
            enqueue_stacks: true,
            interpreter_frames: false,
            delay: Duration::ZERO,
            duration: None,
        }
    }
}

/// Options that have been checked.
pub(crate) struct Plan {
    pub(crate) options: Options,
    pub(crate) events: Vec<Event>,
    pub(crate) sample_on: Option<Event>,
    pub(crate) settings: Settings,
}

impl Plan {
    pub(crate) fn new(options: Options) -> Result<Self, Error> {
        if !(1..=MOST_HERTZ).contains(&options.frequency_hz) {
            return Err(Error::InvalidOption(format!(
                "the sampling frequency must be from 1 to {MOST_HERTZ} Hz"
            )));
        }
        let lookup = |name: &str| {
            Event::lookup(name).map_err(|unknown| Error::InvalidOption(unknown.to_string()))
        };
        let mut settings = Settings::default();
        settings.verbosity = options.verbosity;
        settings.enqueue_stacks = options.enqueue_stacks;
        let mut events = Vec::<Event>::new();
        for name in &options.events {
            let event = lookup(name)?;
            if events.iter().all(|known| known.name() != event.name()) {
                settings.counters.push(event.name().into());
                events.push(event);
            }
        }
        let events = if events.is_empty() { default_events() } else { events };
        let sample_on = options.sample_on.as_deref().map(lookup).transpose()?;
        Ok(Self { options, events, sample_on, settings })
    }

    pub(crate) fn adapts_frequency(&self) -> bool {
        self.options.frequency_hz == DEFAULT_HERTZ && !self.options.fixed_frequency
    }

    pub(crate) fn period_ns(&self) -> u64 {
        1_000_000_000 / u64::from(self.options.frequency_hz)
    }
}
