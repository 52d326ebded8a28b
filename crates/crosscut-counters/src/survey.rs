//! Finding what this machine can count, by trying it.

use crosscut_papi::{Component, ComponentInfo, Error, Version};

use crate::explain::System;
use crate::{Event, OptionReading, Reading, ThreadCounters, Unavailable, names, options, papi};

const DEFAULTS: [&str; 10] = [
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "cycles",
    "instructions",
    "branches",
    "branch-misses",
    "cache-references",
    "cache-misses",
];

/// The events that suit most programs, less those that cannot be counted here. None needs PAPI.
pub fn default_events() -> Vec<Event> {
    let works = |reading: Reading| reading.count.is_ok().then_some(reading.event);
    try_each(DEFAULTS).into_iter().filter_map(works).collect()
}

/// What this machine can count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The value of `kernel.perf_event_paranoid`, if the kernel has it.
    pub paranoid: Option<i32>,
    /// The processor's performance monitoring units, or why no hardware event can be counted.
    pub pmus: Result<Vec<String>, Unavailable>,
    /// A trial of each of the kernel's named events.
    pub events: Vec<Reading>,
    /// PAPI, or why it cannot be used.
    pub papi: Result<PapiSurvey, Unavailable>,
}

/// What PAPI can count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PapiSurvey {
    /// Its version.
    pub version: Version,
    /// Its components, disabled ones too.
    pub components: Vec<ComponentInfo>,
    /// A trial of each preset that is defined for this processor.
    pub presets: Vec<Reading>,
    /// The hardware's description, then the options of each enabled component.
    pub options: Vec<OptionReading>,
}

impl Survey {
    /// Tries everything.
    pub fn run() -> Self {
        let system = System::read();
        let events = try_each(names::usual());
        let is_hardware = |it: &&Reading| it.event.perf_event().is_some_and(|it| it.is_hardware());
        let mut hardware = events.iter().filter(is_hardware).map(|trial| trial.count.clone());
        let first = hardware.next().unwrap_or(Ok(0));
        let pmus = hardware.find(Result::is_ok).unwrap_or(first);
        Self {
            paranoid: system.paranoid,
            pmus: pmus.map(|_| system.pmus.unwrap_or_default()),
            events,
            papi: PapiSurvey::run().map_err(|error| papi::explain(&error)),
        }
    }
}

impl PapiSurvey {
    fn run() -> Result<Self, Error> {
        let papi = papi::shared()?;
        let info = |component: Component| {
            // Some components find out that they are disabled only when first used.
            let _ = component.event_set();
            component.info()
        };
        let presets = papi.presets()?;
        let defined = presets.iter().filter(|preset| preset.defined);
        let components = papi.components()?;
        Ok(Self {
            version: papi.version(),
            components: components.iter().copied().map(info).collect::<Result<_, _>>()?,
            options: options::read(papi, &components),
            presets: try_each(defined.map(|preset| preset.name.as_str())),
        })
    }
}

/// Opens and reads each event alone, since one can be listed and still not count.
fn try_each<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Reading> {
    let events = names.into_iter().filter_map(|name| name.parse().ok());
    events.flat_map(|event| ThreadCounters::open(&[event]).readings()).collect()
}
