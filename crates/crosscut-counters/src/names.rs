//! The names of the kernel's events.

use perf_event_open_sys::bindings::*;

const fn hardware(config: u32) -> (u32, u64) {
    (PERF_TYPE_HARDWARE, config as u64)
}

const fn software(config: u32) -> (u32, u64) {
    (PERF_TYPE_SOFTWARE, config as u64)
}

const fn cache(cache: u32, operation: u32, miss: bool) -> (u32, u64) {
    (PERF_TYPE_HW_CACHE, (cache | operation << 8 | (miss as u32) << 16) as u64)
}

const LOAD: u32 = PERF_COUNT_HW_CACHE_OP_READ;
const STORE: u32 = PERF_COUNT_HW_CACHE_OP_WRITE;
const PREFETCH: u32 = PERF_COUNT_HW_CACHE_OP_PREFETCH;

/// Each event's names in perf, the usual one first, with its type and config.
const EVENTS: &[(&[&str], (u32, u64))] = &[
    (&["task-clock"], software(PERF_COUNT_SW_TASK_CLOCK)),
    (&["cpu-clock"], software(PERF_COUNT_SW_CPU_CLOCK)),
    (&["page-faults", "faults"], software(PERF_COUNT_SW_PAGE_FAULTS)),
    (&["minor-faults"], software(PERF_COUNT_SW_PAGE_FAULTS_MIN)),
    (&["major-faults"], software(PERF_COUNT_SW_PAGE_FAULTS_MAJ)),
    (&["context-switches", "cs"], software(PERF_COUNT_SW_CONTEXT_SWITCHES)),
    (&["cpu-migrations", "migrations"], software(PERF_COUNT_SW_CPU_MIGRATIONS)),
    (&["cgroup-switches"], software(PERF_COUNT_SW_CGROUP_SWITCHES)),
    (&["alignment-faults"], software(PERF_COUNT_SW_ALIGNMENT_FAULTS)),
    (&["emulation-faults"], software(PERF_COUNT_SW_EMULATION_FAULTS)),
    (&["cycles", "cpu-cycles"], hardware(PERF_COUNT_HW_CPU_CYCLES)),
    (&["instructions"], hardware(PERF_COUNT_HW_INSTRUCTIONS)),
    (&["branches", "branch-instructions"], hardware(PERF_COUNT_HW_BRANCH_INSTRUCTIONS)),
    (&["branch-misses"], hardware(PERF_COUNT_HW_BRANCH_MISSES)),
    (&["cache-references"], hardware(PERF_COUNT_HW_CACHE_REFERENCES)),
    (&["cache-misses"], hardware(PERF_COUNT_HW_CACHE_MISSES)),
    (&["ref-cycles"], hardware(PERF_COUNT_HW_REF_CPU_CYCLES)),
    (&["bus-cycles"], hardware(PERF_COUNT_HW_BUS_CYCLES)),
    (
        &["stalled-cycles-frontend", "idle-cycles-frontend"],
        hardware(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND),
    ),
    (
        &["stalled-cycles-backend", "idle-cycles-backend"],
        hardware(PERF_COUNT_HW_STALLED_CYCLES_BACKEND),
    ),
    (&["L1-dcache-loads"], cache(PERF_COUNT_HW_CACHE_L1D, LOAD, false)),
    (&["L1-dcache-load-misses"], cache(PERF_COUNT_HW_CACHE_L1D, LOAD, true)),
    (&["L1-dcache-stores"], cache(PERF_COUNT_HW_CACHE_L1D, STORE, false)),
    (&["L1-dcache-store-misses"], cache(PERF_COUNT_HW_CACHE_L1D, STORE, true)),
    (&["L1-dcache-prefetches"], cache(PERF_COUNT_HW_CACHE_L1D, PREFETCH, false)),
    (&["L1-dcache-prefetch-misses"], cache(PERF_COUNT_HW_CACHE_L1D, PREFETCH, true)),
    (&["L1-icache-loads"], cache(PERF_COUNT_HW_CACHE_L1I, LOAD, false)),
    (&["L1-icache-load-misses"], cache(PERF_COUNT_HW_CACHE_L1I, LOAD, true)),
    (&["LLC-loads"], cache(PERF_COUNT_HW_CACHE_LL, LOAD, false)),
    (&["LLC-load-misses"], cache(PERF_COUNT_HW_CACHE_LL, LOAD, true)),
    (&["LLC-stores"], cache(PERF_COUNT_HW_CACHE_LL, STORE, false)),
    (&["LLC-store-misses"], cache(PERF_COUNT_HW_CACHE_LL, STORE, true)),
    (&["LLC-prefetches"], cache(PERF_COUNT_HW_CACHE_LL, PREFETCH, false)),
    (&["LLC-prefetch-misses"], cache(PERF_COUNT_HW_CACHE_LL, PREFETCH, true)),
    (&["dTLB-loads"], cache(PERF_COUNT_HW_CACHE_DTLB, LOAD, false)),
    (&["dTLB-load-misses"], cache(PERF_COUNT_HW_CACHE_DTLB, LOAD, true)),
    (&["dTLB-stores"], cache(PERF_COUNT_HW_CACHE_DTLB, STORE, false)),
    (&["dTLB-store-misses"], cache(PERF_COUNT_HW_CACHE_DTLB, STORE, true)),
    (&["iTLB-loads"], cache(PERF_COUNT_HW_CACHE_ITLB, LOAD, false)),
    (&["iTLB-load-misses"], cache(PERF_COUNT_HW_CACHE_ITLB, LOAD, true)),
    (&["branch-loads"], cache(PERF_COUNT_HW_CACHE_BPU, LOAD, false)),
    (&["branch-load-misses"], cache(PERF_COUNT_HW_CACHE_BPU, LOAD, true)),
    (&["node-loads"], cache(PERF_COUNT_HW_CACHE_NODE, LOAD, false)),
    (&["node-load-misses"], cache(PERF_COUNT_HW_CACHE_NODE, LOAD, true)),
    (&["node-stores"], cache(PERF_COUNT_HW_CACHE_NODE, STORE, false)),
    (&["node-store-misses"], cache(PERF_COUNT_HW_CACHE_NODE, STORE, true)),
];

/// PAPI's names for events above, other than `perf::` and a name in capitals. The presets are
/// those that mean the same on every processor, as `PAPI_BR_MSP` and the caches do not.
const IN_PAPI: &[(&str, &str)] = &[
    ("PAPI_TOT_CYC", "cycles"),
    ("PAPI_TOT_INS", "instructions"),
    // Arm has no `ref-cycles`, and PAPI defines this from another event there.
    #[cfg(target_arch = "x86_64")]
    ("PAPI_REF_CYC", "ref-cycles"),
    ("PAPI_BR_INS", "branches"),
    ("perf::PERF_COUNT_HW_CPU_CYCLES", "cycles"),
    ("perf::PERF_COUNT_HW_INSTRUCTIONS", "instructions"),
    ("perf::PERF_COUNT_SW_CPU_CLOCK", "cpu-clock"),
    ("perf::PERF_COUNT_SW_TASK_CLOCK", "task-clock"),
    ("perf::PERF_COUNT_SW_PAGE_FAULTS", "page-faults"),
    ("perf::PERF_COUNT_SW_CONTEXT_SWITCHES", "context-switches"),
    ("perf::PERF_COUNT_SW_CPU_MIGRATIONS", "cpu-migrations"),
];

/// The usual name, type and config of the kernel's event that `name` stands for.
pub(crate) fn find(name: &str) -> Option<(&'static str, (u32, u64))> {
    let is = |known: &str, name: &str| known.eq_ignore_ascii_case(name);
    let translated = IN_PAPI.iter().find(|(papi, _)| is(papi, name)).map(|(_, perf)| *perf);
    let name = translated.or(name.strip_prefix("perf::")).unwrap_or(name);
    let (names, code) = EVENTS.iter().find(|(names, _)| names.iter().any(|each| is(each, name)))?;
    Some((names[0], *code))
}

/// The usual name of each event.
pub(crate) fn usual() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().map(|(names, _)| names[0])
}

/// Every name of perf's.
pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().flat_map(|(names, _)| names.iter().copied())
}

/// Whether the event happens only inside the kernel, and so reads 0 in user code.
pub(crate) fn is_kernel_only(code: (u32, u64)) -> bool {
    [PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_CGROUP_SWITCHES]
        .map(software)
        .contains(&code)
}

/// Whether the event is a clock, which counts user and kernel time alike whatever is asked.
pub(crate) fn is_clock(code: (u32, u64)) -> bool {
    [PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CPU_CLOCK].map(software).contains(&code)
}
