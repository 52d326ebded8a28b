//! The processor's cores, as sysfs describes them.
//!
//! A hybrid processor has a performance monitoring unit (PMU) for each kind of core. A hardware
//! event opens on only one of them unless it names another, and its time on the other cores then
//! looks like time in which it waited for its turn. Scaling would invent a count for that time. So
//! such an event is opened once for each kind of core, and the parts are added.

use std::fs;
use std::path::{Path, PathBuf};

use perf_event_open_sys::bindings::{PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity};

use crate::sys::{self, Scope};
use crate::{Cause, PerfEvent, Unavailable};

const PMU_FOLDER: &str = "/sys/bus/event_source/devices";
/// Where a generic event's `config` names its PMU.
const PMU_TYPE_SHIFT: u32 = 32;

/// The PMU of one kind of core.
struct CorePmu {
    type_id: u32,
    /// Its CPUs, as the kernel and `taskset` write them.
    list: String,
    cpus: Vec<usize>,
}

/// The numbers of the CPUs that are online; `None` where sysfs is hidden.
pub fn online_cpus() -> Option<Vec<usize>> {
    parse_cpu_list(&fs::read_to_string("/sys/devices/system/cpu/online").ok()?)
}

/// The names of the cores' PMUs; `None` where sysfs is hidden.
pub(crate) fn pmu_names() -> Option<Vec<String>> {
    let name = |folder: &PathBuf| Some(folder.file_name()?.to_string_lossy().into_owned());
    Some(pmu_folders()?.iter().filter_map(name).collect())
}

/// The events that together count `event` for the thread `tid`, or else for the caller.
pub(crate) fn parts(event: PerfEvent, tid: Option<u32>) -> Result<Vec<PerfEvent>, Unavailable> {
    let pmus = hybrid_pmus(event);
    let is_offered = |pmu: &&CorePmu| {
        let trial = sys::open(pmu.specialise(event), Scope::Group { leader: None });
        trial.is_ok()
    };
    let (offering, lacking): (Vec<_>, Vec<_>) = pmus.iter().partition(is_offered);
    // Opening the plain event either works or gives the error to explain.
    if offering.is_empty() {
        return Ok(vec![event]);
    }
    let allowed = sched_getaffinity(tid.and_then(|tid| Pid::from_raw(tid.try_into().ok()?))).ok();
    let is_allowed = |&cpu: &usize| {
        allowed.as_ref().is_none_or(|allowed| cpu < CpuSet::MAX_CPU && allowed.is_set(cpu))
    };
    if lacking.iter().flat_map(|pmu| &pmu.cpus).any(is_allowed) {
        let lists: Vec<_> = offering.iter().map(|pmu| pmu.list.as_str()).collect();
        let message = format!(
            "only some of this processor's cores offer the event; keep to those with \"taskset -c {}\"",
            lists.join(",")
        );
        return Err(Unavailable::new(Cause::Unsupported, message));
    }
    Ok(offering.iter().map(|pmu| pmu.specialise(event)).collect())
}

pub(crate) fn on_cpu(event: PerfEvent, cpu: usize) -> PerfEvent {
    let pmus = hybrid_pmus(event);
    pmus.iter().find(|pmu| pmu.cpus.contains(&cpu)).map_or(event, |pmu| pmu.specialise(event))
}

impl CorePmu {
    fn read(folder: &Path) -> Option<Self> {
        let type_id = fs::read_to_string(folder.join("type")).ok()?.trim().parse().ok()?;
        let list = fs::read_to_string(folder.join("cpus")).ok()?.trim().to_owned();
        Some(Self { type_id, cpus: parse_cpu_list(&list)?, list })
    }

    fn specialise(&self, event: PerfEvent) -> PerfEvent {
        match event.kind {
            PERF_TYPE_HARDWARE | PERF_TYPE_HW_CACHE => PerfEvent {
                config: event.config | u64::from(self.type_id) << PMU_TYPE_SHIFT,
                ..event
            },
            PERF_TYPE_RAW => PerfEvent { kind: self.type_id, ..event },
            _ => event,
        }
    }
}

/// The units among which `event` is split. Empty unless it is a hardware event and there are several.
fn hybrid_pmus(event: PerfEvent) -> Vec<CorePmu> {
    if !event.is_hardware() {
        return Vec::new();
    }
    let folders = pmu_folders().unwrap_or_default();
    let pmus: Vec<_> = folders.iter().filter_map(|folder| CorePmu::read(folder)).collect();
    if pmus.len() > 1 { pmus } else { Vec::new() }
}

/// A core's own unit is called `cpu`, or lists the CPUs that it covers.
fn pmu_folders() -> Option<Vec<PathBuf>> {
    let folders = fs::read_dir(PMU_FOLDER).ok()?.flatten().map(|unit| unit.path());
    let mut folders: Vec<_> =
        folders.filter(|unit| unit.ends_with("cpu") || unit.join("cpus").exists()).collect();
    folders.sort();
    Some(folders)
}

/// Reads a list such as `0-3,8`; `None` if it is empty or something else.
fn parse_cpu_list(list: &str) -> Option<Vec<usize>> {
    let mut cpus = Vec::new();
    for part in list.trim().split(',') {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        cpus.extend(first.parse::<usize>().ok()?..=last.parse().ok()?);
    }
    Some(cpus)
}

#[cfg(test)]
mod tests {
    use super::parse_cpu_list;

    #[test]
    fn a_cpu_list_has_ranges_and_single_numbers() {
        assert_eq!(parse_cpu_list("0-2,5,8-9\n"), Some(vec![0, 1, 2, 5, 8, 9]));
        assert_eq!(parse_cpu_list("\n"), None);
    }
}
