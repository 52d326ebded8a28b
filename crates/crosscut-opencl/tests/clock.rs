//! The fit, against generated clocks whose truth is known.

use crosscut_opencl::{Brackets, DeviceNanos, HostNanos, NoClock};
use proptest::prelude::*;

const BOOT_NS: u64 = 5_000_000_000;

/// Moments 1 ms apart.
fn moments(count: u64) -> impl Iterator<Item = u64> + Clone {
    (0..count).map(|index| BOOT_NS + index * 1_000_003)
}

/// Brackets each moment with margins from 100 ns to 20 µs.
fn observe(moments: impl Iterator<Item = u64>, step: u64, clock: impl Fn(u64) -> u64) -> Brackets {
    let mut brackets = Brackets::new(step);
    for host in moments {
        let margin = |salt: u64| 100 + (host.wrapping_mul(salt) >> 40) % 20_000;
        let (before, after) =
            (host - margin(0x9E37_79B9_7F4A_7C15), host + margin(0xD1B5_4A32_D192_ED03));
        brackets.push(HostNanos(before), DeviceNanos(clock(host)), HostNanos(after));
    }
    brackets
}

/// The worst real error and the worst stated one. Fails if any real error exceeds what was stated.
fn errors(
    brackets: &Brackets,
    at: impl Iterator<Item = u64>,
    clock: impl Fn(u64) -> u64,
) -> (u64, u64) {
    let fit = brackets.fit().unwrap();
    at.fold((0, 0), |(real, stated), host| {
        let estimate = fit.convert(DeviceNanos(clock(host)), HostNanos(host));
        let error = estimate.time.0.abs_diff(host);
        assert!(error <= estimate.error_ns, "off by {error} ns at {host}: {estimate:?}");
        (error.max(real), estimate.error_ns.max(stated))
    })
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(128))]

    #[test]
    fn the_stated_error_holds_for_any_offset_drift_and_step(
        offset in 1..1u64 << 62,
        ppm in -500i64..500,
        step in prop::sample::select(vec![1, 32, 1_000, 1_000_000]),
        count in 1..2_000u64,
    ) {
        let clock = |host: u64| {
            (offset + host).saturating_add_signed(host as i64 * ppm / 1_000_000) / step * step
        };
        let brackets = observe(moments(count), step, clock);
        errors(&brackets, moments(count + 500), clock);
        let (_, stated) = errors(&brackets, moments(count), clock);
        prop_assert!(count < 500 || stated < 12_000 + 2 * step, "stated {stated} ns");
    }

    #[test]
    fn no_readings_cause_a_panic(readings: Vec<(u64, u64, u64)>, step: u64, asked: (u64, u64)) {
        let mut brackets = Brackets::new(step);
        for (before, device, after) in readings {
            brackets.push(HostNanos(before), DeviceNanos(device), HostNanos(after));
        }
        if let Ok(fit) = brackets.fit() {
            prop_assert!(fit.convert(DeviceNanos(asked.0), HostNanos(asked.1)).error_ns >= step);
        }
    }
}

#[test]
fn drift_that_changes_is_followed() {
    let turn = BOOT_NS + 7_000_000_000;
    let clock = |host: u64| host + host.abs_diff(turn) / 5_000;
    let (real, _) = errors(&observe(moments(20_000), 1, clock), moments(20_000), clock);
    assert!(real < 10_000, "one line would be 700 µs off; the fit is {real} ns off");
}

#[test]
fn stray_readings_are_left_out() {
    let clock = |host: u64| host + 331_000_000;
    let faulty = |host: u64| if host.is_multiple_of(37) { host << 20 } else { clock(host) };
    let (_, stated) = errors(&observe(moments(3_000), 1, faulty), moments(3_000), clock);
    assert!(stated < 5_000, "{stated}");
}

#[test]
fn a_device_without_a_clock_has_no_fit() {
    let fit = |clock: fn(u64) -> u64| observe(moments(300), 1, clock).fit().unwrap_err();
    assert_eq!(fit(|_| 0), NoClock::NoReadings);
    assert_eq!(fit(|_| 42), NoClock::Stopped);
    assert_eq!(fit(|host| host * 83), NoClock::Erratic);
}
