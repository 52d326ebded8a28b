//! Each of the 17 options: its value, or its exact refusal.

use std::fs;
use std::time::Duration;

use crosscut_papi::PapiOption as O;
use crosscut_papi::{
    AddressRange, AddressSpace, Code, ComponentFeatures, DebugLevel, Domain, Error, EventSet,
    Granularity, Itimer, Multiplex, OptionKind as K, Papi, Timer, Version, raw,
};
use crosscut_testkit::counting::{assert_within_a_percent, has_pmu, touch_pages};

use crate::cpu;

fn new_set(papi: Papi) -> Option<EventSet> {
    cpu(papi).map(|component| component.event_set().unwrap())
}

#[track_caller]
fn round_trip(set: &mut EventSet, before: O, after: O) {
    assert_eq!(set.get(before.kind()), Ok(before));
    set.set(&after).unwrap();
    assert_eq!(set.get(after.kind()), Ok(after));
}

#[track_caller]
fn assert_code(result: Result<(), Error>, code: i32) {
    assert_eq!(result.unwrap_err().code(), Some(Code(code)));
}

#[track_caller]
fn assert_read_only(papi: Papi, option: &O) {
    let refusal = Error::CannotSet { kind: option.kind(), reason: "PAPI can only get it" };
    assert_eq!(papi.set(option), Err(refusal));
}

fn faults_of(mut set: EventSet, work: impl FnOnce()) -> u64 {
    set.add("perf::PAGE-FAULTS").unwrap();
    let running = set.start().unwrap();
    work();
    running.stop().unwrap().1[0] as u64
}

on_each_papi! {
    fn preload_names_the_loaders_variables(papi) {
        let option = papi.get(K::Preload).unwrap();
        let O::Preload(preload) = &option else { panic!("{option:?}") };
        assert_eq!((&*preload.library_variable, preload.library_separator), ("LD_PRELOAD", b' '));
        assert_eq!(preload.directory_variable, "LD_LIBRARY_PATH");
        assert_eq!(preload.directory_separator, b':');
        assert_read_only(papi, &option);
    }

    fn debug_keeps_each_level(papi) {
        assert_eq!(papi.get(K::Debug), Ok(O::Debug(DebugLevel::Quiet)));
        for level in DebugLevel::ALL.iter().rev() {
            papi.set(&O::Debug(*level)).unwrap();
            assert_eq!(papi.get(K::Debug), Ok(O::Debug(*level)));
        }
    }

    #[stand_in_pmu]
    fn inherit_counts_new_threads(papi) {
        let Some(mut set) = new_set(papi) else { return };
        round_trip(&mut set, O::Inherit(false), O::Inherit(true));
        let work = || std::thread::spawn(|| touch_pages(10_000)).join().unwrap();
        assert_within_a_percent(faults_of(set, work), 10_000);
    }

    fn granularity_is_thread_or_system(papi) {
        let Some(mut set) = new_set(papi) else { return };
        assert_code(set.set(&O::Granularity(Granularity::Process)), raw::PAPI_EINVAL);
        let [thread, system] = [Granularity::Thread, Granularity::System].map(O::Granularity);
        round_trip(&mut set, thread, system);
    }

    fn defgranularity_is_given_to_new_sets(papi) {
        let Some(cpu) = cpu(papi) else { return };
        assert_eq!(cpu.get(K::DefGranularity), Ok(O::DefGranularity(Granularity::Thread)));
        assert_code(cpu.set(&O::DefGranularity(Granularity::Process)), raw::PAPI_EINVAL);
        cpu.set(&O::DefGranularity(Granularity::System)).unwrap();
        assert_eq!(cpu.get(K::DefGranularity), Ok(O::DefGranularity(Granularity::System)));
        let given = cpu.event_set().unwrap().get(K::Granularity);
        assert_eq!(given, Ok(O::Granularity(Granularity::System)));
    }

    #[stand_in_pmu]
    fn domain_decides_what_is_counted(papi) {
        let Some(mut set) = new_set(papi) else { return };
        assert_code(set.set(&O::Domain(Domain::OTHER)), raw::PAPI_EINVAL_DOM);
        round_trip(&mut set, O::Domain(Domain::USER), O::Domain(Domain::USER | Domain::SUPERVISOR));
        assert_within_a_percent(faults_of(set, || touch_pages(10_000)), 10_000);
    }

    fn defdomain_of_all_reads_back_as_what_the_component_has(papi) {
        let Some(cpu) = cpu(papi) else { return };
        assert_eq!(cpu.get(K::DefDomain), Ok(O::DefDomain(Domain::USER)));
        assert_code(cpu.set(&O::DefDomain(Domain::OTHER)), raw::PAPI_ENOSUPP);
        cpu.set(&O::DefDomain(Domain::all())).unwrap();
        let has = cpu.info().unwrap().domains;
        assert!(has.contains(Domain::USER) && !has.contains(Domain::OTHER));
        assert_eq!(cpu.get(K::DefDomain), Ok(O::DefDomain(has)));
        assert_eq!(cpu.event_set().unwrap().get(K::Domain), Ok(O::Domain(has)));
    }

    #[stand_in_pmu]
    fn attach_counts_another_thread_and_can_be_undone(papi) {
        let Some(mut set) = new_set(papi) else { return };
        let ((tell, told), (go, wait)) = (std::sync::mpsc::channel(), std::sync::mpsc::channel());
        let other = std::thread::spawn(move || {
            let own = fs::read_link("/proc/thread-self").unwrap();
            tell.send(own.file_name().unwrap().to_str().unwrap().parse().unwrap()).unwrap();
            touch_pages(wait.recv().unwrap());
        });
        let attached = O::Attach(Some(told.recv().unwrap()));
        round_trip(&mut set, O::Attach(None), attached.clone());
        round_trip(&mut set, attached.clone(), O::Attach(None));
        set.set(&attached).unwrap();
        let work = || {
            go.send(10_000).unwrap();
            touch_pages(3_000);
            other.join().unwrap();
        };
        assert_within_a_percent(faults_of(set, work), 10_000);
    }

    #[stand_in_pmu]
    fn cpu_is_none_until_it_is_set(papi) {
        let Some(mut set) = new_set(papi) else { return };
        round_trip(&mut set, O::Cpu(None), O::Cpu(Some(0)));
        let refusal = Error::CannotSet { kind: K::Cpu, reason: "PAPI cannot undo it; make a new set" };
        assert_eq!(set.set(&O::Cpu(None)), Err(refusal));
    }

    #[stand_in_pmu]
    fn multiplex_is_the_kernels_alone(papi) {
        let Some(mut set) = new_set(papi) else { return };
        let software = Multiplex { force_software: true, ..Multiplex::default() };
        let refusal = set.set(&O::Multiplex(Some(software))).unwrap_err();
        assert!(refusal.to_string().ends_with("would use a signal handler"), "{refusal}");
        round_trip(&mut set, O::Multiplex(None), O::Multiplex(Some(Multiplex::default())));
        assert_within_a_percent(faults_of(set, || touch_pages(10_000)), 10_000);
    }

    fn options_that_papi_tries_on_hardware_need_a_pmu(papi) {
        let multiplex = O::Multiplex(Some(Multiplex::default()));
        let attach = O::Attach(Some(std::process::id()));
        for option in [O::Inherit(true), O::Domain(Domain::USER), attach, O::Cpu(Some(0)), multiplex] {
            let Some(mut set) = new_set(papi) else { return };
            let expected = if has_pmu() { Ok(()) } else { Err(Some(Code(raw::PAPI_ENOEVNT))) };
            assert_eq!(set.set(&option).map_err(|error| error.code()), expected, "{option:?}");
        }
    }

    fn the_uncore_component_keeps_options_without_a_pmu(papi) {
        let uncore = papi.component("perf_event_uncore").unwrap();
        if let Some(reason) = uncore.info().unwrap().disabled {
            let refusal = Error::Disabled { name: "perf_event_uncore".into(), reason };
            return assert_eq!(uncore.event_set().unwrap_err(), refusal);
        }
        for option in [O::Inherit(true), O::Domain(Domain::KERNEL), O::Cpu(Some(0))] {
            let mut set = uncore.event_set().unwrap();
            set.set(&option).unwrap();
            assert_eq!(set.get(option.kind()), Ok(option));
        }
    }

    fn itimer_keeps_sense_and_refuses_nonsense(papi) {
        let Ok(O::Itimer(first)) = papi.get(K::Itimer) else { panic!() };
        assert_eq!((first.timer, first.signal), (Timer::Profile, libc::SIGPROF));
        let period = Duration::from_millis(3);
        let good = Itimer { timer: Timer::Real, signal: libc::SIGALRM, period };
        papi.set(&O::Itimer(good)).unwrap();
        for bad in [
            Itimer { signal: 999, ..good },
            Itimer { signal: libc::SIGKILL, ..good },
            Itimer { period: Duration::ZERO, ..good },
            Itimer { period: Duration::from_secs(3), ..good },
        ] {
            assert!(matches!(papi.set(&O::Itimer(bad)), Err(Error::Invalid { .. })), "{bad:?}");
        }
        assert_eq!(papi.get(K::Itimer), Ok(O::Itimer(good)));
    }

    fn hw_info_agrees_with_the_kernel(papi) {
        let option = papi.get(K::HwInfo).unwrap();
        let O::HwInfo(hardware) = &option else { panic!("{option:?}") };
        let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap();
        let cpus = cpuinfo.lines().filter(|line| line.starts_with("processor")).count();
        assert_eq!(hardware.total_cpus as usize, cpus);
        if cfg!(target_arch = "x86_64") {
            assert!(cpuinfo.contains(&format!("vendor_id\t: {}\n", hardware.vendor_name)));
            assert!(cpuinfo.contains(&format!("cpu family\t: {}\n", hardware.cpuid_family)));
            assert_eq!(hardware.virtualized, cpuinfo.contains(" hypervisor"));
        }
        assert_read_only(papi, &option);
    }

    fn shlib_info_is_a_copy_that_locates_the_c_library(papi) {
        let option = papi.get(K::ShlibInfo).unwrap();
        papi.get(K::ShlibInfo).unwrap();
        let O::ShlibInfo(libraries) = &option else { panic!("{option:?}") };
        let c = libraries.iter().find(|library| library.name.contains("/libc.so")).unwrap();
        assert!(c.text.contains(&(libc::getpid as *const ()).addr()), "{c:?}");
        assert_read_only(papi, &option);
    }

    fn exe_info_locates_this_program(papi) {
        let option = papi.get(K::ExeInfo).unwrap();
        let O::ExeInfo(exe) = &option else { panic!("{option:?}") };
        assert_eq!(exe.path, std::env::current_exe().unwrap().to_str().unwrap());
        assert!(exe.map.text.contains(&(new_set as *const ()).addr()), "{exe:?}");
        assert_read_only(papi, &option);
    }

    fn cmp_info_is_right_up_to_its_last_field(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let option = cpu.get(K::CmpInfo).unwrap();
        let O::CmpInfo(info) = &option else { panic!("{option:?}") };
        assert_eq!((&*info.name, info.index), ("perf_event", 0));
        assert_eq!(info.granularities, [Granularity::Thread, Granularity::System]);
        assert!(info.pmus.contains(&"perf".to_owned()), "{info:?}");
        let can = ComponentFeatures::ATTACH | ComponentFeatures::CPU | ComponentFeatures::INHERIT;
        assert!(info.features.contains(can), "{info:?}");
        assert!(matches!(cpu.set(&option), Err(Error::CannotSet { kind: K::CmpInfo, .. })));
    }

    fn addr_is_never_a_silent_success(papi) {
        for space in [AddressSpace::Data, AddressSpace::Instruction] {
            let range = AddressRange { space, start: 4096, end: 8192, start_offset: 0, end_offset: 0 };
            let sets = papi.components().unwrap().into_iter().flat_map(|it| it.event_set());
            sets.for_each(|mut set| assert!(set.set(&O::Addr(range)).is_err()));
            let Some(mut set) = new_set(papi) else { return };
            assert_code(set.set(&O::Addr(range)), raw::PAPI_ENOSUPP);
            let refusal = Error::CannotGet { kind: K::Addr(space), reason: "PAPI can only set it" };
            assert_eq!(set.get(K::Addr(space)), Err(refusal));
        }
    }

    fn events_file_defines_events_when_given_at_loading(papi) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let option = O::EventsFile(Some(file.path().into()));
        assert_eq!(papi.get(K::EventsFile), Ok(O::EventsFile(None)));
        assert!(papi.set(&option).unwrap_err().to_string().contains("load_with_events_file"));
        let refusal = |path| Papi::load_with_events_file(path).unwrap_err().to_string();
        assert!(refusal(file.path().with_extension("missing")).contains("No such file"));
        if papi.version() == Version::new(7, 2) {
            return assert!(refusal(file.path().into()).contains("PAPI 7.2 crashes"));
        }

        let Some(cpu) = cpu(papi) else { return };
        assert!(refusal(file.path().into()).contains("it needs a line `CPU,<pmu>`"));
        let pmus: String = cpu.info().unwrap().pmus.iter().map(|pmu| format!("CPU,{pmu}\n")).collect();
        fs::write(&file, pmus + "EVENT,BOTH,DERIVED_ADD,perf::MINOR-FAULTS,perf::PAGE-FAULTS\n").unwrap();
        let papi = Papi::load_with_events_file(&file).unwrap();
        assert_eq!(papi.get(K::EventsFile), Ok(option));
        let mut set = papi.component_of("BOTH").unwrap().event_set().unwrap();
        set.add("BOTH").unwrap();
        let running = set.start().unwrap();
        touch_pages(10_000);
        assert_within_a_percent(running.stop().unwrap().1[0] as u64, 20_000);
    }

    fn an_option_in_the_wrong_place_says_where_it_belongs(papi) {
        let message = papi.get(K::Cpu).unwrap_err().to_string();
        assert_eq!(message, "cannot get cpu: it belongs to an event set; use `EventSet`");
        let Some(mut set) = new_set(papi) else { return };
        set.add("perf::PAGE-FAULTS").unwrap();
        assert!(set.set(&O::Inherit(true)).unwrap_err().to_string().ends_with("set it first"));
    }
}
