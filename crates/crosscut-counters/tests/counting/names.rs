//! Event names.

use crosscut_counters::{Event, Source};
use crosscut_testkit::counting::alone;

fn code(name: &str) -> (u32, u64, bool, bool) {
    let event = name.parse::<Event>().unwrap().perf_event().unwrap();
    (event.kind, event.config, event.user, event.kernel)
}

fn near(name: &str) -> Vec<String> {
    Event::lookup(name).unwrap_err().near
}

#[test]
fn names_give_the_codes_in_the_kernels_manual() {
    assert_eq!(code("cycles"), (0, 0, true, false));
    assert_eq!(code(" instructions:uk "), (0, 1, true, true));
    assert_eq!(code("page-faults:k"), (1, 2, false, true));
    assert_eq!(code("cs"), (1, 3, true, true));
    assert_eq!(code("LLC-store-misses"), (3, 0x1_01_02, true, false));
    assert_eq!(code("r01c2"), (4, 0x1c2, true, false));
}

#[test]
fn papi_is_needed_only_where_the_kernel_lacks_the_same_event() {
    assert_eq!(code("PAPI_TOT_CYC"), code("cycles"));
    assert_eq!(code("perf::PAGE-FAULTS"), code("page-faults"));
    assert_eq!("PAPI_TOT_INS:k".parse::<Event>().unwrap().perf_name(), Some("instructions"));
    for name in ["PAPI_L1_DCM", "rapl:::PACKAGE_ENERGY:PACKAGE0", crate::FAULTS_IN_PAPI] {
        assert_eq!(name.parse::<Event>().unwrap().source(), Source::Papi);
    }
}

#[test]
fn a_misspelt_name_gets_the_nearest_first() {
    let message = Event::lookup("page-fualts").unwrap_err().to_string();
    assert_eq!(message, r#"there is no event "page-fualts"; did you mean page-faults?"#);
    for (typed, meant) in [
        ("cylces", "cycles"),
        ("page_faults", "page-faults"),
        ("cycles:x", "cycles"),
        ("PAPI_TOT_CYCC", "PAPI_TOT_CYC"),
        ("papi_l1_dcm", "PAPI_L1_DCM"),
        ("L2_DCM", "PAPI_L2_DCM"),
        ("perf::PAGE-FALTS", "perf::PAGE-FAULTS"),
    ] {
        assert_eq!(near(typed)[0], meant);
    }
}

#[test]
fn nonsense_gets_no_suggestion_and_stays_text() {
    for name in ["", "r", "zzzzzzzz", "a::\u{1b}[2J", &"x::".repeat(1 << 20)] {
        let error = Event::lookup(name).unwrap_err();
        assert!(error.near.is_empty() && error.to_string().len() < 300, "{error}");
        assert!(!error.to_string().contains('\u{1b}'));
    }
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn papi_tells_a_mistake_from_an_event_of_another_machine() {
    alone(crate::papi_7_2, || {
        assert_eq!(near("perf::NOTHING-LIKE-IT"), [""; 0]);
        assert_eq!(
            near("perf::PERF_COUNT_SW_PAGE_FAULTS_MIM")[0],
            "perf::PERF_COUNT_SW_PAGE_FAULTS_MIN"
        );
        Event::lookup("power9::PM_RUN_CYC").unwrap();
        Event::lookup(crate::FAULTS_IN_PAPI).unwrap();
    });
}
