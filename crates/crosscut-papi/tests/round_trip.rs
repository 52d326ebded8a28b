//! Options survive the union and serde. None of this loads PAPI.

#![allow(unsafe_code)]

use std::time::Duration;

use crosscut_papi::raw::{self, Layout, PAPI_option_t, Target};
use crosscut_papi::*;
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

const TEXT: &str = "[^\\x00]{0,15}";

/// A value of a `#[non_exhaustive]` type, with the fields given.
macro_rules! with {
    ($type:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut built = $type::default();
        $(built.$field = $value;)*
        built
    }};
}

fn period() -> impl Strategy<Value = Duration> {
    (1..=i32::MAX as u64).prop_map(Duration::from_nanos)
}

fn domain() -> impl Strategy<Value = Domain> {
    (1..16).prop_map(Domain::from_bits_retain)
}

prop_compose! {
    fn map()(name in TEXT, at in any::<[usize; 6]>()) -> AddressMap {
        with!(AddressMap { name: name, text: at[0]..at[1], data: at[2]..at[3], bss: at[4]..at[5] })
    }
}

prop_compose! {
    fn level()(tlbs in vec([1..i32::MAX, 1..9999, 1..9999, 1..99], 0..=6), caches in vec(any::<[u16; 5]>(), 0..=6)) -> MemoryLevel {
        let tlb = |n: [i32; 4]| with!(Tlb { kind: n[0], entries: n[1], page_size: n[2], associativity: n[3] });
        let cache = |n: [u16; 5]| {
            let n = n.map(i32::from);
            with!(Cache { kind: n[0] + 1, bytes: n[1], line_bytes: n[2], lines: n[3], associativity: n[4] })
        };
        with!(MemoryLevel {
            tlbs: tlbs.into_iter().map(tlb).collect(),
            caches: caches.into_iter().map(cache).collect(),
        })
    }
}

prop_compose! {
    fn hardware()(n in any::<[i32; 13]>(), text in [TEXT; 4], revision in 0..999_u16, memory in vec(level(), 0..=4), virtualized: bool) -> HardwareInfo {
        let [vendor, model, hypervisor, version] = text;
        with!(HardwareInfo {
            cpus_per_node: n[0], threads_per_core: n[1], cores_per_socket: n[2], sockets: n[3],
            nodes: n[4], total_cpus: n[5], vendor: n[6], model: n[7], cpuid_family: n[8],
            cpuid_model: n[9], cpuid_stepping: n[10], max_mhz: n[11], min_mhz: n[12],
            vendor_name: vendor, model_name: model, hypervisor: hypervisor,
            hypervisor_version: version, revision: revision.into(), memory: memory,
            virtualized: virtualized,
        })
    }
}

prop_compose! {
    fn component()(
        n in any::<[i32; 6]>(), text in [TEXT; 6], disabled in of("[a-z ]{1,127}"),
        domains in [domain(), domain()], granularity in of(select(Granularity::ALL)),
        granularities in subsequence(Granularity::ALL, 0..=5), pmus in vec(TEXT, 0..=40),
        features in 0..1_u32 << 13,
    ) -> ComponentInfo {
        let [name, short, description, version, support, kernel] = text;
        with!(ComponentInfo {
            name: name, short_name: short, description: description, version: version,
            support_version: support, kernel_version: kernel, disabled: disabled, index: n[0],
            counters: n[1], multiplexed_counters: n[2], preset_events: n[3], native_events: n[4],
            interrupt_signal: n[5], default_domain: domains[0], domains: domains[1],
            default_granularity: granularity, granularities: granularities, pmus: pmus,
            features: ComponentFeatures::from_bits_retain(features),
        })
    }
}

fn option() -> impl Strategy<Value = PapiOption> {
    let preload = (TEXT, TEXT, any::<[u8; 2]>()).prop_map(|(library, directory, separators)| {
        with!(Preload {
            library_variable: library,
            library_separator: separators[0],
            directory_variable: directory,
            directory_separator: separators[1],
        })
    });
    let multiplex = (period(), any::<bool>())
        .prop_map(|(period, force_software)| Multiplex { period, force_software });
    let itimer = (select(Timer::ALL), 20..=64, period())
        .prop_map(|(timer, signal, period)| Itimer { timer, signal, period });
    let exe = (TEXT, map()).prop_map(|(path, map)| with!(ExecutableInfo { path: path, map: map }));
    let range = (select(AddressSpace::ALL), any::<(usize, usize, i32, i32)>()).prop_map(
        |(space, (start, end, start_offset, end_offset))| AddressRange {
            space,
            start,
            end,
            start_offset,
            end_offset,
        },
    );
    prop_oneof![
        preload.prop_map(PapiOption::Preload),
        select(DebugLevel::ALL).prop_map(PapiOption::Debug),
        any::<bool>().prop_map(PapiOption::Inherit),
        select(Granularity::ALL).prop_map(PapiOption::Granularity),
        select(Granularity::ALL).prop_map(PapiOption::DefGranularity),
        domain().prop_map(PapiOption::Domain),
        domain().prop_map(PapiOption::DefDomain),
        of(1..=i32::MAX as u32).prop_map(PapiOption::Attach),
        of(0..=i32::MAX as u32).prop_map(PapiOption::Cpu),
        of(multiplex).prop_map(PapiOption::Multiplex),
        itimer.prop_map(PapiOption::Itimer),
        hardware().prop_map(|info| PapiOption::HwInfo(info.into())),
        vec(map(), 0..4).prop_map(PapiOption::ShlibInfo),
        exe.prop_map(PapiOption::ExeInfo),
        component().prop_map(|info| PapiOption::CmpInfo(info.into())),
        range.prop_map(PapiOption::Addr),
        of(TEXT.prop_map(Into::into)).prop_map(PapiOption::EventsFile),
    ]
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(300))]

    #[test]
    fn an_option_survives_the_union_of_each_layout(option in option()) {
        for layout in [Layout::V5_7, Layout::V7_0, Layout::V7_2] {
            // The guard moves and the value that it came from is dropped.
            let guard = Box::new(option.clone().to_raw(Target::default(), layout).unwrap());
            // SAFETY: the guard wrote this member, and is alive.
            let back = unsafe { PapiOption::from_raw(option.kind(), guard.as_raw(), layout) };
            prop_assert_eq!(back.as_ref(), Ok(&option));
        }
    }

    #[cfg(feature = "serde")]
    #[test]
    fn an_option_survives_json_under_its_name_in_c(option in option()) {
        let json = serde_json::to_value(&option).unwrap();
        prop_assert!(json.get(option.kind().name()).is_some());
        prop_assert_eq!(serde_json::from_value::<PapiOption>(json).unwrap(), option);
    }
}

#[test]
fn the_union_carries_the_target_and_the_code_for_detaching() {
    let target = Target { event_set: 5, component: 2 };
    let domain = PapiOption::Domain(Domain::KERNEL).to_raw(target, Layout::V7_0).unwrap();
    // SAFETY: this is the member that was written.
    let written = unsafe { domain.as_raw().domain };
    assert_eq!((domain.code(), written.def_cidx, written.eventset, written.domain), (5, 2, 5, 2));
    let detach = PapiOption::Attach(None).to_raw(target, Layout::V7_0).unwrap();
    assert_eq!(detach.code(), raw::PAPI_DETACH);
}

#[test]
fn a_null_pointer_in_the_union_is_an_error() {
    for kind in
        [OptionKind::HwInfo, OptionKind::ShlibInfo, OptionKind::ExeInfo, OptionKind::CmpInfo]
    {
        // SAFETY: the union is zeroed, and null pointers are allowed.
        let read = unsafe { PapiOption::from_raw(kind, &PAPI_option_t::default(), Layout::V7_2) };
        assert!(matches!(read, Err(Error::Invalid { what: "pointer", .. })));
    }
}

#[test]
fn a_value_that_c_cannot_hold_is_refused_and_never_cut_short() {
    for option in [
        PapiOption::Preload(with!(Preload { library_variable: "x".repeat(128) })),
        PapiOption::EventsFile(Some("a\0b".into())),
        PapiOption::Attach(Some(0)),
        PapiOption::Cpu(Some(u32::MAX)),
        PapiOption::Domain(Domain::empty()),
        PapiOption::HwInfo(with!(HardwareInfo { memory: vec![MemoryLevel::default(); 5] }).into()),
    ] {
        let written = option.to_raw(Target::default(), Layout::V7_0);
        assert!(matches!(written, Err(Error::Invalid { .. })), "{option:?}");
    }
}
