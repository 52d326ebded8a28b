//! Listing, looking up and counting events.

use crosscut_papi::{Code, Error, raw};
use crosscut_testkit::counting::{assert_within_a_percent, has_pmu, touch_pages};

use crate::cpu;

on_each_papi! {
    fn touched_pages_are_read_reset_and_stopped(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let mut set = cpu.event_set().unwrap();
        set.add("perf::TASK-CLOCK").unwrap();
        set.add("perf::PAGE-FAULTS").unwrap();
        let (mut running, mut counts) = (set.start().unwrap(), [0; 2]);
        assert_eq!(running.read(&mut [0]), Err(Error::BufferLength { events: 2, buffer: 1 }));
        touch_pages(10_000);
        running.read(&mut counts).unwrap();
        assert!(counts[0] > 0);
        assert_within_a_percent(counts[1] as u64, 10_000);
        running.reset().unwrap();
        touch_pages(3_000);
        let (set, counts) = running.stop().unwrap();
        assert_within_a_percent(counts[1] as u64, 3_000);
        assert_eq!(set.start().unwrap().events().len(), 2);
    }

    fn instructions_are_counted_where_there_is_a_pmu(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let mut set = cpu.event_set().unwrap();
        let added = set.add("perf::INSTRUCTIONS");
        if !has_pmu() {
            return assert_eq!(added.unwrap_err().code(), Some(Code(raw::PAPI_ENOEVNT)));
        }
        let running = set.start().unwrap();
        (0..1_000_000).for_each(|step| _ = std::hint::black_box(step));
        assert!((1_000_000..200_000_000).contains(&running.stop().unwrap().1[0]));
    }

    fn the_presets_are_those_of_the_header(papi) {
        let presets = papi.presets().unwrap();
        for (preset, (name, _)) in presets.iter().zip(raw::PRESETS) {
            assert_eq!(preset.name, *name);
        }
        assert!(presets.len() >= 108);
        assert_eq!(papi.event("PAPI_TOT_CYC").unwrap().description, "Total cycles");
    }

    fn a_listed_native_event_can_be_looked_up(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let listed = cpu.events().unwrap();
        let faults = listed.iter().find(|event| event.name == "perf::PAGE-FAULTS").unwrap();
        assert_eq!(papi.event("perf::PAGE-FAULTS").as_ref(), Ok(faults));
        assert_eq!(papi.component_of("perf::PAGE-FAULTS").unwrap().index(), cpu.index());
    }

    fn a_bad_name_is_an_error(papi) {
        for name in ["", "nope", "PAPI_", "PAPI_NOPE", "PAPI_NOPE:x", "perf::NOPE", "a\0b"] {
            assert_eq!(papi.event(name), Err(Error::UnknownEvent(name.into())));
        }
        for start in ["", ":", "::", ":::", "perf::", "perf::FAULTS:", "sde:::", "sysdetect:::"] {
            for length in [1, 120, 300, 1000, 100_000] {
                assert!(papi.event(&format!("{start}{}", "x".repeat(length))).is_err());
            }
        }
        let Err(Error::UnknownComponent { known, .. }) = papi.component("nope") else { panic!() };
        assert_eq!(known[0], "perf_event");
    }
}
