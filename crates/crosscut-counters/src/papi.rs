//! Counting through PAPI.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crosscut_papi::raw::{PAPI_ECNFLCT, PAPI_ECOUNT, PAPI_EISRUN, PAPI_ENOEVNT, PAPI_EPERM};
use crosscut_papi::{
    Code, Component, ComponentFeatures, Error, Multiplex, Papi, PapiOption, RunningEventSet,
};

use crate::event::split_native;
use crate::explain::System;
use crate::{Cause, Reading, Unavailable, names, sys};

static LOADED_HERE: AtomicBool = AtomicBool::new(false);

/// The process's own copy of PAPI.
pub(crate) fn shared() -> Result<Papi, Error> {
    let absent = !belongs_to_program();
    Papi::load().inspect(|_| LOADED_HERE.store(absent, Relaxed))
}

/// Whether PAPI is loaded, and not because of this crate.
pub(crate) fn belongs_to_program() -> bool {
    !LOADED_HERE.load(Relaxed) && sys::is_loaded("libpapi.so")
}

/// Whom a set counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    /// The calling thread, or whatever else the component measures.
    Caller,
    /// The calling thread alone, which only the `perf_event` component can promise.
    Guest,
    /// A thread and all that it starts.
    Tree(u32),
}

/// A running set, with the places of its events among the readings.
pub(crate) struct Set {
    running: RunningEventSet,
    pub slots: Vec<usize>,
    counts: Vec<i64>,
    highest: Vec<i64>,
    multiplexed: bool,
}

impl Set {
    /// Each slot with its count.
    #[inline]
    pub(crate) fn read(
        &mut self,
    ) -> Result<impl Iterator<Item = (usize, Result<u64, Unavailable>)>, Unavailable> {
        self.running.read(&mut self.counts).map_err(|error| explain(&error))?;
        let multiplexed = self.multiplexed;
        let counts = self.counts.iter().zip(&mut self.highest).map(move |(count, highest)| {
            // PAPI scales from the start, so an estimate can dip.
            if *count < *highest && !multiplexed {
                return Err(not_a_count());
            }
            *highest = (*highest).max(*count);
            Ok(highest.cast_unsigned())
        });
        Ok(self.slots.iter().copied().zip(counts))
    }
}

fn not_a_count() -> Unavailable {
    let message =
        "its value fell, so it is a level and not a count; choose an event that only rises";
    Unavailable::new(Cause::Unsupported, message)
}

/// The readings that are PAPI's to count and have not failed yet.
pub(crate) fn slots(readings: &[Reading]) -> Vec<usize> {
    let wanted = |reading: &Reading| reading.event.perf_event().is_none() && reading.count.is_ok();
    (0..readings.len()).filter(|slot| wanted(&readings[*slot])).collect()
}

pub(crate) fn fail(readings: &mut [Reading], slots: &[usize], why: &Unavailable) {
    for slot in slots {
        readings[*slot].count = Err(why.clone());
    }
}

/// Starts one set for each component, and marks the readings that PAPI cannot count.
pub(crate) fn start(papi: Papi, readings: &mut [Reading], subject: Subject) -> Vec<Set> {
    let mut components: Vec<(Component, Vec<usize>)> = Vec::new();
    for slot in slots(readings) {
        match component_of(papi, readings[slot].event.name(), subject) {
            Ok(found) => match components.iter_mut().find(|(it, _)| it.index() == found.index()) {
                Some((_, slots)) => slots.push(slot),
                None => components.push((found, vec![slot])),
            },
            Err(why) => readings[slot].count = Err(why),
        }
    }
    let sets = components.into_iter().filter_map(|(component, slots)| {
        let set = start_set(component, &slots, readings, subject, false);
        set.unwrap_or_else(|error| {
            fail(readings, &slots, &explain(&error));
            None
        })
    });
    sets.collect()
}

fn start_set(
    component: Component,
    wanted: &[usize],
    readings: &mut [Reading],
    subject: Subject,
    multiplex: bool,
) -> Result<Option<Set>, Error> {
    let can_multiplex = component.info()?.features.contains(ComponentFeatures::KERNEL_MULTIPLEX);
    let mut set = component.event_set()?;
    if let Subject::Tree(tid) = subject {
        set.set(&PapiOption::Attach(Some(tid)))?;
        set.set(&PapiOption::Inherit(true))?;
    }
    if multiplex {
        set.set(&PapiOption::Multiplex(Some(Multiplex::default())))?;
    }
    let mut slots = Vec::new();
    for &slot in wanted {
        match set.add(readings[slot].event.name()) {
            Ok(()) => slots.push(slot),
            Err(error)
                if is_crowded(&error) && can_multiplex && !multiplex && !slots.is_empty() =>
            {
                drop(set);
                return start_set(component, wanted, readings, subject, true);
            }
            Err(error) => readings[slot].count = Err(explain(&error)),
        }
        readings[slot].estimated |= multiplex;
    }
    if slots.is_empty() {
        return Ok(None);
    }
    let (counts, highest) = (vec![0; slots.len()], vec![0; slots.len()]);
    Ok(Some(Set { running: set.start()?, slots, counts, highest, multiplexed: multiplex }))
}

fn is_crowded(error: &Error) -> bool {
    matches!(error.code(), Some(Code(PAPI_ECNFLCT | PAPI_ECOUNT)))
}

/// The component that counts `name`, if it would count what was asked.
fn component_of(papi: Papi, name: &str, subject: Subject) -> Result<Component, Unavailable> {
    let unsupported = |message: String| Err(Unavailable::new(Cause::Unsupported, message));
    let (unit, base) = split_native(name);
    let in_kernel = name.split(':').any(|qualifier| matches!(qualifier, "k" | "k=1"));
    let kernel_only = names::find(&format!("{unit}::{base}"));
    if let Some((usual, _)) = kernel_only.filter(|(_, code)| names::is_kernel_only(*code))
        && !in_kernel
    {
        return unsupported(format!(
            "it happens only in the kernel, so user code would read 0; count {usual}"
        ));
    }
    let found = papi.event(name).and_then(|event| match event.defined {
        true => papi.component_of(name),
        false => Err(Error::UnknownEvent(name.to_owned())),
    });
    let component = found.map_err(|error| explain_absence(papi, name, &error))?;
    let info = component.info().map_err(|error| explain(&error))?;
    let follows = match subject {
        Subject::Caller => true,
        Subject::Guest => info.name == "perf_event",
        Subject::Tree(_) => {
            info.features.contains(ComponentFeatures::ATTACH | ComponentFeatures::INHERIT)
        }
    };
    if !follows {
        return unsupported(format!(
            "PAPI's {} component cannot follow a program's threads; \
             count it from inside the program",
            info.name
        ));
    }
    Ok(component)
}

/// PAPI does not know the events of a disabled component, so that is the cause to give.
fn explain_absence(papi: Papi, name: &str, error: &Error) -> Unavailable {
    let owner = name.split_once(":::").map_or("perf_event", |(component, _)| component);
    let is_hardware = owner == "perf_event" && split_native(name).0 != "perf";
    if let Some(no_pmu) = System::read().no_pmu().filter(|_| is_hardware) {
        return no_pmu;
    }
    match papi.component(owner).and_then(Component::event_set) {
        Ok(_) => explain(error),
        Err(error) => explain(&error),
    }
}

pub(crate) fn explain(error: &Error) -> Unavailable {
    let system = System::read();
    let (cause, cure) = match (error, error.code()) {
        (Error::NotLoaded { .. } | Error::UnknownVersion(_) | Error::EventsFile { .. }, _) => {
            (Cause::NoPapi, "")
        }
        (Error::Disabled { .. } | Error::UnknownComponent { .. }, _) => {
            (Cause::NoPapi, "; set CROSSCUT_PAPI_LIBRARY to a PAPI that supports this machine")
        }
        (Error::Forked | Error::ThreadEnding, _) => (Cause::GivenUp, ""),
        (Error::UnknownEvent(_), _) => (Cause::Unsupported, ""),
        // PAPI tries a hardware event before it attaches, even to count a software one.
        (_, Some(Code(PAPI_ENOEVNT))) => match system.no_pmu() {
            Some(no_pmu) => return Unavailable::new(Cause::NoPmu, format!("{error}: {no_pmu}")),
            None => (Cause::Unsupported, "; choose another event"),
        },
        (_, Some(Code(PAPI_EPERM))) => {
            (Cause::Paranoid, "; run \"sudo sysctl kernel.perf_event_paranoid=0\"")
        }
        (_, Some(Code(PAPI_EISRUN))) => {
            (Cause::Busy, "; PAPI runs one set on a thread at a time, so stop the other")
        }
        _ if is_crowded(error) => (Cause::Busy, "; count fewer events"),
        _ => (Cause::Other, "; papi_native_avail shows how each event may be counted"),
    };
    Unavailable::new(cause, format!("{error}{cure}"))
}

/// `None` if PAPI knows `name`. Otherwise the native events that it does know, if it is installed.
pub(crate) fn native_names_unless_known(name: &str) -> Option<Vec<String>> {
    let Ok(papi) = shared() else { return Some(Vec::new()) };
    papi.event(name).err()?;
    let components = papi.components().unwrap_or_default();
    let events = components.into_iter().flat_map(|each| each.events().unwrap_or_default());
    Some(events.map(|event| event.name).collect())
}
