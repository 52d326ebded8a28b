//! From the union to an owned value.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::time::Duration;

use super::layout::{self, Component, Component5_7, Component7_0, Component7_2, PAPI_EDELAY_INIT};
use super::*;
use crate::{
    AddressMap, AddressRange, Cache, Code, ComponentFeatures, ComponentInfo, Domain, Error,
    ExecutableInfo, Granularity, HardwareInfo, Itimer, MemoryLevel, Multiplex, OptionKind,
    PapiOption, Preload, Tlb,
};

impl PapiOption {
    /// Copies the member `kind` out of `raw`, with all that it points to.
    ///
    /// # Safety
    ///
    /// That member is initialised. Each pointer in it, or reached through it, is null or points to
    /// what its C type says, arranged as `layout` says.
    pub unsafe fn from_raw(
        kind: OptionKind,
        raw: &PAPI_option_t,
        layout: Layout,
    ) -> Result<Self, Error> {
        // SAFETY: each arm reads only the member that the caller vouches for.
        Ok(unsafe {
            match kind {
                OptionKind::Preload => Self::Preload(preload(&raw.preload)),
                OptionKind::Debug => Self::Debug(raw.debug.level.try_into()?),
                OptionKind::Inherit => Self::Inherit(raw.inherit.inherit != PAPI_INHERIT_NONE),
                OptionKind::Granularity => {
                    Self::Granularity(raw.granularity.granularity.try_into()?)
                }
                OptionKind::DefGranularity => {
                    Self::DefGranularity(raw.defgranularity.granularity.try_into()?)
                }
                OptionKind::Domain => Self::Domain(Domain::from_bits_retain(raw.domain.domain)),
                OptionKind::DefDomain => {
                    Self::DefDomain(Domain::from_bits_retain(raw.defdomain.domain))
                }
                OptionKind::Attach => {
                    let tid = raw.attach.tid;
                    let tid = u32::try_from(tid).map_err(|_| Error::invalid("thread id", tid))?;
                    Self::Attach((tid != 0).then_some(tid))
                }
                OptionKind::Cpu => Self::Cpu(Some(raw.cpu.cpu_num).filter(|cpu| *cpu != u32::MAX)),
                OptionKind::Multiplex => Self::Multiplex(multiplex(&raw.multiplex)?),
                OptionKind::Itimer => Self::Itimer(Itimer {
                    timer: raw.itimer.itimer_num.try_into()?,
                    signal: raw.itimer.itimer_sig,
                    period: period(raw.itimer.ns)?,
                }),
                OptionKind::HwInfo => Self::HwInfo(Box::new(hardware(follow(raw.hw_info)?))),
                OptionKind::ShlibInfo => {
                    let libraries = follow(raw.shlib_info)?;
                    let each = |i| follow(libraries.map.wrapping_offset(i as isize)).map(map);
                    Self::ShlibInfo((0..libraries.count).map(each).collect::<Result<_, _>>()?)
                }
                OptionKind::ExeInfo => {
                    let exe = follow(raw.exe_info)?;
                    let path = from_array(&exe.fullname);
                    Self::ExeInfo(ExecutableInfo { path, map: map(&exe.address_info) })
                }
                OptionKind::CmpInfo => Self::CmpInfo(Box::new(match layout {
                    Layout::V5_7 => component(follow(raw.cmp_info.cast::<Component5_7>())?),
                    Layout::V7_0 => component(follow(raw.cmp_info.cast::<Component7_0>())?),
                    Layout::V7_2 => component(follow(raw.cmp_info.cast::<Component7_2>())?),
                })),
                OptionKind::Addr(space) => Self::Addr(AddressRange {
                    space,
                    start: raw.addr.start.addr(),
                    end: raw.addr.end.addr(),
                    start_offset: raw.addr.start_off,
                    end_offset: raw.addr.end_off,
                }),
                OptionKind::EventsFile => {
                    Self::EventsFile(from_pointer(raw.events_file).map(Into::into))
                }
            }
        })
    }
}

/// # Safety
///
/// `pointer` is null or valid for `'a`.
unsafe fn follow<'a, T>(pointer: *mut T) -> Result<&'a T, Error> {
    // SAFETY: as the caller promises.
    unsafe { pointer.as_ref() }.ok_or_else(|| Error::invalid("pointer", pointer))
}

fn period(ns: c_int) -> Result<Duration, Error> {
    u64::try_from(ns).map(Duration::from_nanos).map_err(|_| Error::invalid("period in ns", ns))
}

fn multiplex(raw: &PAPI_multiplex_option_t) -> Result<Option<Multiplex>, Error> {
    let force_software = raw.flags & PAPI_MULTIPLEX_FORCE_SW != 0;
    Ok((raw.ns != 0).then_some(Multiplex { period: period(raw.ns)?, force_software }))
}

fn preload(raw: &PAPI_preload_info_t) -> Preload {
    Preload {
        library_variable: from_array(&raw.lib_preload_env),
        library_separator: raw.lib_preload_sep.to_ne_bytes()[0],
        directory_variable: from_array(&raw.lib_dir_env),
        directory_separator: raw.lib_dir_sep.to_ne_bytes()[0],
    }
}

fn map(raw: &PAPI_address_map_t) -> AddressMap {
    AddressMap {
        name: from_array(&raw.name),
        text: raw.text_start.addr()..raw.text_end.addr(),
        data: raw.data_start.addr()..raw.data_end.addr(),
        bss: raw.bss_start.addr()..raw.bss_end.addr(),
    }
}

fn hardware(raw: &PAPI_hw_info_t) -> HardwareInfo {
    let levels = usize::try_from(raw.mem_hierarchy.levels).unwrap_or(0);
    HardwareInfo {
        cpus_per_node: raw.ncpu,
        threads_per_core: raw.threads,
        cores_per_socket: raw.cores,
        sockets: raw.sockets,
        nodes: raw.nnodes,
        total_cpus: raw.totalcpus,
        vendor: raw.vendor,
        vendor_name: from_array(&raw.vendor_string),
        model: raw.model,
        model_name: from_array(&raw.model_string),
        revision: raw.revision,
        cpuid_family: raw.cpuid_family,
        cpuid_model: raw.cpuid_model,
        cpuid_stepping: raw.cpuid_stepping,
        max_mhz: raw.cpu_max_mhz,
        min_mhz: raw.cpu_min_mhz,
        memory: raw.mem_hierarchy.level.iter().take(levels).map(memory_level).collect(),
        virtualized: raw.virtualized != 0,
        hypervisor: from_array(&raw.virtual_vendor_string),
        hypervisor_version: from_array(&raw.virtual_vendor_version),
    }
}

fn memory_level(raw: &PAPI_mh_level_t) -> MemoryLevel {
    let tlbs = raw.tlb.iter().filter(|tlb| tlb.type_ != PAPI_MH_TYPE_EMPTY).map(|tlb| Tlb {
        kind: tlb.type_,
        entries: tlb.num_entries,
        page_size: tlb.page_size,
        associativity: tlb.associativity,
    });
    let caches = raw.cache.iter().filter(|cache| cache.type_ != PAPI_MH_TYPE_EMPTY);
    let caches = caches.map(|cache| Cache {
        kind: cache.type_,
        bytes: cache.size,
        line_bytes: cache.line_size,
        lines: cache.num_lines,
        associativity: cache.associativity,
    });
    MemoryLevel { tlbs: tlbs.collect(), caches: caches.collect() }
}

/// # Safety
///
/// Each of `raw.pmu_names` is null or a C string.
unsafe fn component<const R: usize, const A: usize, const P: usize>(
    raw: &Component<R, A, P>,
) -> ComponentInfo {
    let reason = || match from_array(&raw.disabled_reason) {
        reason if reason.is_empty() => Code(raw.disabled).to_string(),
        reason => reason,
    };
    let has = |granularity: &Granularity| raw.available_granularities & *granularity as c_int != 0;
    ComponentInfo {
        name: from_array(&raw.name),
        short_name: from_array(&raw.short_name),
        description: from_array(&raw.description),
        version: from_array(&raw.version),
        support_version: from_array(&raw.support_version),
        kernel_version: from_array(&raw.kernel_version),
        disabled: (![PAPI_OK, PAPI_EDELAY_INIT].contains(&raw.disabled)).then(reason),
        index: raw.index,
        counters: raw.num_cntrs,
        multiplexed_counters: raw.num_mpx_cntrs,
        preset_events: raw.num_preset_events,
        native_events: raw.num_native_events,
        default_domain: Domain::from_bits_retain(raw.default_domain),
        domains: Domain::from_bits_retain(raw.available_domains),
        default_granularity: raw.default_granularity.try_into().ok(),
        granularities: Granularity::ALL.iter().copied().filter(has).collect(),
        interrupt_signal: raw.hardware_intr_sig,
        // SAFETY: as the caller promises.
        pmus: raw.pmu_names.iter().filter_map(|name| unsafe { from_pointer(*name) }).collect(),
        features: ComponentFeatures::from_bits_truncate(layout::bit_field_order(raw.bit_fields)),
    }
}
