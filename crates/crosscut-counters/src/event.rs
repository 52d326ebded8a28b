//! From a name to an event.

use std::fmt;
use std::str::FromStr;

use crosscut_papi::raw::PRESETS;
use perf_event_open_sys::bindings::{PERF_TYPE_RAW, PERF_TYPE_SOFTWARE};

use crate::{Cause, Source, Unavailable, cores, names, papi};

/// No real name comes close, and suggestions take time that grows with the length.
const LONGEST_NAME: usize = 1000;

/// Something to count. It may still be unavailable on this machine.
///
/// Parsing a name never loads PAPI, so it accepts any native name. [`Event::lookup`] checks those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    name: String,
    perf: Option<PerfEvent>,
}

/// An event as `perf_event_open` is told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PerfEvent {
    /// The attribute `type`.
    pub kind: u32,
    /// The attribute `config`.
    pub config: u64,
    /// Whether it is counted in user code.
    pub user: bool,
    /// Whether it is counted in the kernel.
    pub kernel: bool,
}

impl PerfEvent {
    /// The event of this type and config, in user code.
    pub fn new(kind: u32, config: u64) -> Self {
        Self { kind, config, user: true, kernel: false }
    }

    /// Whether it needs hardware counters.
    pub fn is_hardware(self) -> bool {
        self.kind != PERF_TYPE_SOFTWARE
    }

    /// Whether it counts nanoseconds of CPU time.
    pub fn is_clock(self) -> bool {
        names::is_clock((self.kind, self.config))
    }

    /// The event as it must be opened on CPU number `cpu`. That differs only on a processor with
    /// several kinds of core.
    #[must_use]
    pub fn on_cpu(self, cpu: usize) -> Self {
        cores::on_cpu(self, cpu)
    }

    /// Refuses what the kernel would accept and then count wrongly.
    pub(crate) fn check(self) -> Result<(), Unavailable> {
        let message = if names::is_kernel_only((self.kind, self.config)) && !self.kernel {
            "it happens only in the kernel, so user code would read 0; drop the `:u`"
        } else if self.is_clock() && !self.user {
            "a clock cannot tell kernel time from user time; drop the `:k`"
        } else {
            return Ok(());
        };
        Err(Unavailable::new(Cause::Unsupported, message))
    }
}

impl Event {
    /// Parses a name that a person typed, and has PAPI, if it is installed, check a native one.
    pub fn lookup(name: &str) -> Result<Self, UnknownEvent> {
        let event: Self = name.parse()?;
        if event.perf.is_some() || !event.name.contains("::") {
            return Ok(event);
        }
        let Some(mut known) = papi::native_names_unless_known(&event.name) else {
            return Ok(event);
        };
        let (pmu, base) = split_native(&event.name);
        known.retain(|known| split_native(known).0.eq_ignore_ascii_case(pmu));
        // Only when PAPI lists this unit's events is an absent one surely a mistake.
        let listed = !known.is_empty();
        if pmu == "perf" && !listed {
            known.extend(names::all().map(|name| format!("perf::{}", name.to_uppercase())));
        }
        if known.iter().any(|known| split_native(known).1.eq_ignore_ascii_case(base)) {
            return Ok(event);
        }
        let near = nearest(base, known.iter().map(|known| (split_native(known).1, &**known)));
        if listed || !near.is_empty() { Err(UnknownEvent::new(name, near)) } else { Ok(event) }
    }

    /// The name as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Perf's usual name for it, if it has one: `cycles` for `cpu-cycles:k` or `PAPI_TOT_CYC`.
    pub fn perf_name(&self) -> Option<&'static str> {
        self.perf?;
        names::find(split_modifier(&self.name).0).map(|(usual, _)| usual)
    }

    /// The kernel's event, unless only PAPI can count it.
    pub fn perf_event(&self) -> Option<PerfEvent> {
        self.perf
    }

    /// What counts it.
    pub fn source(&self) -> Source {
        if self.perf.is_some() { Source::PerfEvent } else { Source::Papi }
    }
}

impl FromStr for Event {
    type Err = UnknownEvent;

    fn from_str(name: &str) -> Result<Self, UnknownEvent> {
        let name = name.trim();
        if name.len() > LONGEST_NAME || name.contains(char::is_control) {
            return Err(UnknownEvent::new(name, Vec::new()));
        }
        let (base, modifier) = split_modifier(name);
        let perf = names::find(base).map(|(_, code)| code).or_else(|| raw_code(base));
        let perf = perf.map(|(kind, config)| {
            let default = (true, names::is_kernel_only((kind, config)));
            let (user, kernel) = modifier.unwrap_or(default);
            PerfEvent { kind, config, user, kernel }
        });
        let presets = || PRESETS.iter().map(|(preset, _)| *preset);
        if perf.is_some() || name.contains("::") || presets().any(|preset| preset == name) {
            return Ok(Self { name: name.to_owned(), perf });
        }
        let known = names::all().chain(presets()).map(|known| (known, known));
        let bare_presets = presets().map(|preset| (preset.trim_start_matches("PAPI_"), preset));
        let stem = name.split(':').next().unwrap_or(name);
        Err(UnknownEvent::new(name, nearest(stem, known.chain(bare_presets))))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// Splits off perf's `:u`, `:k` or `:uk`, as whether to count user code and the kernel.
fn split_modifier(name: &str) -> (&str, Option<(bool, bool)>) {
    match name.rsplit_once(':') {
        Some((base, modifier @ ("u" | "k" | "uk" | "ku"))) => {
            (base, Some((modifier.contains('u'), modifier.contains('k'))))
        }
        _ => (name, None),
    }
}

/// The unit and the event of a name like `component:::unit::EVENT:qualifier`.
pub(crate) fn split_native(name: &str) -> (&str, &str) {
    let (unit, rest) = name.rsplit_once("::").unwrap_or(("", name));
    let unit = unit.trim_end_matches(':');
    (unit.rsplit(':').next().unwrap_or(unit), rest.split(':').next().unwrap_or(rest))
}

/// Perf's `r` and then the processor's own code in hexadecimal.
fn raw_code(name: &str) -> Option<(u32, u64)> {
    let digits = name.strip_prefix('r').filter(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()))?;
    Some((PERF_TYPE_RAW, u64::from_str_radix(digits, 16).ok()?))
}

/// Up to three names, from pairs of a spelling to compare and the name that it stands for.
fn nearest<'a>(typed: &str, known: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let plain = |name: &str| name.to_lowercase().replace(['_', ' '], "-");
    let typed = plain(typed);
    let mut near: Vec<_> = known
        .filter_map(|(spelling, name)| {
            let spelling = plain(spelling);
            let edits = strsim::damerau_levenshtein(&typed, &spelling);
            let is_part = typed.len() >= 4 && spelling.contains(&typed);
            (edits <= (typed.len() / 3).min(2) || is_part).then_some((edits, name))
        })
        .collect();
    near.sort_by_key(|(edits, _)| *edits);
    near.dedup_by_key(|(_, name)| *name);
    near.into_iter().take(3).map(|(_, name)| name.to_owned()).collect()
}

/// A name that is no event on any machine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no event {name:?}; {}", advice(near))]
#[non_exhaustive]
pub struct UnknownEvent {
    /// The name.
    pub name: String,
    /// The names nearest to it, best first.
    pub near: Vec<String>,
}

impl UnknownEvent {
    fn new(name: &str, near: Vec<String>) -> Self {
        Self { name: name.chars().take(100).collect(), near }
    }
}

fn advice(near: &[String]) -> String {
    if near.is_empty() {
        "use a name of perf's (cycles), a PAPI preset (PAPI_TOT_CYC) or a PAPI native name \
         (perf::CYCLES)"
            .to_owned()
    } else {
        format!("did you mean {}?", near.join(" or "))
    }
}
