//! From an owned value to the union.

use std::any::Any;
use std::ffi::{c_char, c_int};
use std::ptr::{null_mut, without_provenance_mut as address};
use std::rc::Rc;
use std::time::Duration;

use super::layout::{self, Component, Component5_7, Component7_0, Component7_2};
use super::text::{to_array, to_owned};
use super::*;
use crate::{AddressMap, ComponentInfo, Domain, Error, HardwareInfo, MemoryLevel, PapiOption};

/// The handles that some members of the union carry beside their value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The event set.
    pub event_set: c_int,
    /// The component's index.
    pub component: c_int,
}

impl Default for Target {
    fn default() -> Self {
        Self { event_set: PAPI_NULL, component: 0 }
    }
}

/// A union, together with everything that it points to.
pub struct RawOption {
    raw: PAPI_option_t,
    code: c_int,
    _pointees: Pointees,
}

impl RawOption {
    /// The first argument of `PAPI_set_opt`.
    pub fn code(&self) -> c_int {
        self.code
    }

    /// The union. Its pointers can be read, not written through, for as long as `self` lives.
    pub fn as_raw(&self) -> &PAPI_option_t {
        &self.raw
    }

    /// The union, for C to fill in.
    pub fn as_raw_mut(&mut self) -> &mut PAPI_option_t {
        &mut self.raw
    }
}

/// Unlike a `Box`, an `Rc` can move without invalidating pointers to its contents.
#[derive(Default)]
struct Pointees(Vec<Rc<dyn Any>>);

impl Pointees {
    fn keep<T: 'static>(&mut self, value: T) -> *mut T {
        self.keep_all(vec![value])
    }

    fn keep_all<T: 'static>(&mut self, values: Vec<T>) -> *mut T {
        let values = Rc::new(values);
        self.0.push(values.clone());
        values.as_ptr().cast_mut()
    }

    fn keep_text(&mut self, bytes: &[u8]) -> Result<*mut c_char, Error> {
        Ok(self.keep_all(to_owned(bytes)?.into_bytes_with_nul()).cast())
    }
}

impl PapiOption {
    /// Writes this option as C expects it. A value that is nonsense or does not fit is an error.
    ///
    /// No thread is written as 0, no CPU as -1, and no multiplexing as a period of 0.
    pub fn to_raw(&self, target: Target, layout: Layout) -> Result<RawOption, Error> {
        let Target { event_set: eventset, component: def_cidx } = target;
        let mut raw = PAPI_option_t::default();
        let mut code = self.kind().code();
        let mut kept = Pointees::default();
        match self {
            Self::Preload(preload) => {
                raw.preload = PAPI_preload_info_t {
                    lib_preload_env: to_array(&preload.library_variable)?,
                    lib_preload_sep: c_char::from_ne_bytes([preload.library_separator]),
                    lib_dir_env: to_array(&preload.directory_variable)?,
                    lib_dir_sep: c_char::from_ne_bytes([preload.directory_separator]),
                };
            }
            Self::Debug(level) => {
                raw.debug = PAPI_debug_option_t { level: *level as c_int, handler: None };
            }
            Self::Inherit(inherit) => {
                let inherit = if *inherit { PAPI_INHERIT_ALL } else { PAPI_INHERIT_NONE };
                raw.inherit = PAPI_inherit_option_t { eventset, inherit };
            }
            Self::Granularity(granularity) | Self::DefGranularity(granularity) => {
                let granularity = *granularity as c_int;
                raw.granularity = PAPI_granularity_option_t { def_cidx, eventset, granularity };
            }
            Self::Domain(domain) | Self::DefDomain(domain) => {
                if domain.is_empty() || !Domain::all().contains(*domain) {
                    return Err(Error::invalid("domain", domain));
                }
                raw.domain = PAPI_domain_option_t { def_cidx, eventset, domain: domain.bits() };
            }
            Self::Attach(None) => {
                code = PAPI_DETACH;
                raw.attach = PAPI_attach_option_t { eventset, tid: 0 };
            }
            Self::Attach(Some(tid)) => {
                raw.attach =
                    PAPI_attach_option_t { eventset, tid: id("thread id", *tid, 1)?.into() };
            }
            Self::Cpu(cpu) => {
                let cpu_num = cpu.map_or(Ok(u32::MAX), |cpu| id("CPU", cpu, 0))?;
                raw.cpu = PAPI_cpu_option_t { eventset, cpu_num };
            }
            Self::Multiplex(multiplex) => {
                let ns = multiplex.map_or(Ok(0), |multiplex| nanos(multiplex.period))?;
                let software = multiplex.is_some_and(|multiplex| multiplex.force_software);
                let flags = if software { PAPI_MULTIPLEX_FORCE_SW } else { PAPI_MULTIPLEX_DEFAULT };
                raw.multiplex = PAPI_multiplex_option_t { eventset, ns, flags };
            }
            Self::Itimer(itimer) => {
                raw.itimer = PAPI_itimer_option_t {
                    itimer_num: itimer.timer as c_int,
                    itimer_sig: catchable(itimer.signal)?,
                    ns: nanos(itimer.period)?,
                    flags: 0,
                };
            }
            Self::HwInfo(info) => raw.hw_info = kept.keep(hardware(info)?),
            Self::ShlibInfo(libraries) => {
                let count = c_int::try_from(libraries.len())
                    .map_err(|_| Error::invalid("number of libraries", libraries.len()))?;
                let map = kept.keep_all(libraries.iter().map(map).collect::<Result<_, _>>()?);
                raw.shlib_info = kept.keep(PAPI_shlib_info_t { map, count });
            }
            Self::ExeInfo(exe) => {
                let (fullname, address_info) = (to_array(&exe.path)?, map(&exe.map)?);
                raw.exe_info = kept.keep(PAPI_exe_info_t { fullname, address_info });
            }
            Self::CmpInfo(info) => {
                raw.cmp_info = match layout {
                    Layout::V5_7 => component(zeroed::<Component5_7>(), info, &mut kept)?,
                    Layout::V7_0 => component(zeroed::<Component7_0>(), info, &mut kept)?,
                    Layout::V7_2 => component(zeroed::<Component7_2>(), info, &mut kept)?,
                };
            }
            Self::Addr(range) => {
                raw.addr = PAPI_addr_range_option_t {
                    eventset,
                    start: address(range.start),
                    end: address(range.end),
                    start_off: range.start_offset,
                    end_off: range.end_offset,
                };
            }
            Self::EventsFile(None) => raw.events_file = null_mut(),
            Self::EventsFile(Some(path)) => {
                raw.events_file = kept.keep_text(path.as_os_str().as_encoded_bytes())?;
            }
        }
        Ok(RawOption { raw, code, _pointees: kept })
    }
}

/// PAPI passes these on as `int`, where negative values mean something else.
fn id(what: &'static str, id: u32, least: c_int) -> Result<u32, Error> {
    if id.cast_signed() >= least { Ok(id) } else { Err(Error::invalid(what, id)) }
}

fn nanos(period: Duration) -> Result<c_int, Error> {
    let ns = c_int::try_from(period.as_nanos()).ok().filter(|ns| *ns > 0);
    ns.ok_or_else(|| Error::invalid("period, which must be from 1 ns to 2.147 s", period))
}

fn catchable(signal: c_int) -> Result<c_int, Error> {
    const KILL_AND_STOP: [c_int; 2] = [9, 19];
    let valid = (1..=64).contains(&signal) && !KILL_AND_STOP.contains(&signal);
    if valid { Ok(signal) } else { Err(Error::invalid("signal", signal)) }
}

/// Converts each of `items` into the slot at its place.
fn fill<T, S>(
    what: &'static str,
    slots: &mut [S],
    items: &[T],
    mut convert: impl FnMut(&T) -> Result<S, Error>,
) -> Result<(), Error> {
    if items.len() > slots.len() {
        return Err(Error::invalid(what, items.len()));
    }
    slots.iter_mut().zip(items).try_for_each(|(slot, item)| convert(item).map(|new| *slot = new))
}

fn map(map: &AddressMap) -> Result<PAPI_address_map_t, Error> {
    Ok(PAPI_address_map_t {
        name: to_array(&map.name)?,
        text_start: address(map.text.start),
        text_end: address(map.text.end),
        data_start: address(map.data.start),
        data_end: address(map.data.end),
        bss_start: address(map.bss.start),
        bss_end: address(map.bss.end),
    })
}

fn hardware(info: &HardwareInfo) -> Result<PAPI_hw_info_t, Error> {
    let mut memory = PAPI_mh_info_t { levels: info.memory.len() as c_int, ..zeroed() };
    fill("number of memory levels", &mut memory.level, &info.memory, memory_level)?;
    Ok(PAPI_hw_info_t {
        ncpu: info.cpus_per_node,
        threads: info.threads_per_core,
        cores: info.cores_per_socket,
        sockets: info.sockets,
        nnodes: info.nodes,
        totalcpus: info.total_cpus,
        vendor: info.vendor,
        vendor_string: to_array(&info.vendor_name)?,
        model: info.model,
        model_string: to_array(&info.model_name)?,
        revision: info.revision,
        cpuid_family: info.cpuid_family,
        cpuid_model: info.cpuid_model,
        cpuid_stepping: info.cpuid_stepping,
        cpu_max_mhz: info.max_mhz,
        cpu_min_mhz: info.min_mhz,
        mem_hierarchy: memory,
        virtualized: info.virtualized.into(),
        virtual_vendor_string: to_array(&info.hypervisor)?,
        virtual_vendor_version: to_array(&info.hypervisor_version)?,
        mhz: info.max_mhz as f32,
        clock_mhz: info.max_mhz,
        reserved: [0; 8],
    })
}

fn memory_level(level: &MemoryLevel) -> Result<PAPI_mh_level_t, Error> {
    let mut raw = PAPI_mh_level_t::default();
    fill("number of TLBs", &mut raw.tlb, &level.tlbs, |tlb| {
        Ok(PAPI_mh_tlb_info_t {
            type_: tlb.kind,
            num_entries: tlb.entries,
            page_size: tlb.page_size,
            associativity: tlb.associativity,
        })
    })?;
    fill("number of caches", &mut raw.cache, &level.caches, |cache| {
        Ok(PAPI_mh_cache_info_t {
            type_: cache.kind,
            size: cache.bytes,
            line_size: cache.line_bytes,
            num_lines: cache.lines,
            associativity: cache.associativity,
        })
    })?;
    Ok(raw)
}

fn component<const R: usize, const A: usize, const P: usize>(
    mut blank: Component<R, A, P>,
    info: &ComponentInfo,
    kept: &mut Pointees,
) -> Result<*mut PAPI_component_info_t, Error> {
    fill("number of PMUs", &mut blank.pmu_names, &info.pmus, |pmu| kept.keep_text(pmu.as_bytes()))?;
    let raw = Component {
        name: to_array(&info.name)?,
        short_name: to_array(&info.short_name)?,
        description: to_array(&info.description)?,
        version: to_array(&info.version)?,
        support_version: to_array(&info.support_version)?,
        kernel_version: to_array(&info.kernel_version)?,
        disabled_reason: to_array(info.disabled.as_deref().unwrap_or_default())?,
        disabled: if info.disabled.is_some() { PAPI_ECMP } else { PAPI_OK },
        index: info.index,
        num_cntrs: info.counters,
        num_mpx_cntrs: info.multiplexed_counters,
        num_preset_events: info.preset_events,
        num_native_events: info.native_events,
        default_domain: info.default_domain.bits(),
        available_domains: info.domains.bits(),
        default_granularity: info.default_granularity.map_or(0, |each| each as c_int),
        available_granularities: info
            .granularities
            .iter()
            .fold(0, |all, each| all | *each as c_int),
        hardware_intr_sig: info.interrupt_signal,
        bit_fields: layout::bit_field_order(info.features.bits()),
        ..blank
    };
    Ok(kept.keep(raw).cast())
}
