//! Uses that crash PAPI from C, or corrupt its counts.

use crosscut_papi::{Code, Component, Error, OptionKind, Papi, RunningEventSet, raw};
use crosscut_testkit::counting::{assert_within_a_percent, forked, touch_pages};

use crate::cpu;

fn count_faults(cpu: Component) -> Result<RunningEventSet, Error> {
    let mut set = cpu.event_set()?;
    set.add("perf::PAGE-FAULTS")?;
    set.start()
}

fn faults(running: RunningEventSet) -> u64 {
    running.stop().unwrap().1[0] as u64
}

on_each_papi! {
    fn threads_that_come_and_go_count_their_own_faults(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let work = |pages| {
            papi.event("perf::TASK-CLOCK").unwrap();
            // Enough sets to make PAPI move its table while other threads use theirs.
            let _idle: Vec<_> = (0..40).map(|_| cpu.event_set().unwrap()).collect();
            let running = count_faults(cpu).unwrap();
            touch_pages(pages);
            assert_within_a_percent(faults(running), pages as u64);
        };
        for _ in 0..3 {
            std::thread::scope(|scope| (2..8).for_each(|n| drop(scope.spawn(move || work(n * 1000)))));
        }
    }

    fn a_forked_child_is_refused_and_leaves_the_parent_counting(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let mut running = Some(count_faults(cpu).unwrap());
        forked(|| {
            let inherited = running.take().unwrap();
            assert_eq!(inherited.read(&mut [0]), Err(Error::Forked));
            assert_eq!(inherited.stop().unwrap_err(), Error::Forked);
            assert_eq!(papi.get(OptionKind::HwInfo), Err(Error::Forked));
            assert_eq!(Papi::load().unwrap_err(), Error::Forked);
        });
        touch_pages(10_000);
        assert_within_a_percent(faults(running.unwrap()), 10_000);
    }

    fn a_second_running_set_is_refused_until_the_first_is_dropped(papi) {
        let Some(cpu) = cpu(papi) else { return };
        let first = count_faults(cpu).unwrap();
        assert_eq!(count_faults(cpu).unwrap_err().code(), Some(Code(raw::PAPI_EISRUN)));
        drop(first);
        count_faults(cpu).unwrap();
    }

    fn a_private_copy_counts_beside_the_shared_one_on_any_thread(papi) {
        let Some(shared) = cpu(papi) else { return };
        let private = cpu(Papi::load_private().unwrap()).unwrap();
        let work = move || {
            let sets = [shared, private].map(|cpu| count_faults(cpu).unwrap());
            touch_pages(10_000);
            sets.map(faults)
        };
        for count in std::thread::spawn(work).join().unwrap() {
            assert_within_a_percent(count, 10_000);
        }
    }

    fn a_set_in_a_thread_local_outlives_the_threads_registration(papi) {
        thread_local!(static KEPT: std::cell::Cell<Option<RunningEventSet>> = const { std::cell::Cell::new(None) });
        let Some(cpu) = cpu(papi) else { return };
        let descriptors = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let before = descriptors();
        let keep = move || KEPT.with(|kept| kept.set(Some(count_faults(cpu).unwrap())));
        std::thread::spawn(keep).join().unwrap();
        assert_eq!(descriptors(), before);
    }

    fn every_option_of_every_component_gives_its_own_kind_or_an_error(papi) {
        for component in papi.components().unwrap() {
            let mut set = component.event_set();
            for kind in OptionKind::ALL {
                let of_set = set.as_ref().map_err(Error::clone).and_then(|set| set.get(kind));
                for option in [papi.get(kind), component.get(kind), of_set].into_iter().flatten() {
                    assert_eq!(option.kind(), kind);
                    let _ = (papi.set(&option), component.set(&option));
                    let _ = set.as_mut().map(|set| set.set(&option));
                }
            }
            let _ = component.events();
            assert!(set.and_then(|empty| empty.start()).is_err());
        }
    }
}
