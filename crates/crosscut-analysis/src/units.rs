//! Quantities as people read them.

/// A duration to three digits, such as `12.5 ms`.
pub fn time(ns: u64) -> String {
    scaled(ns, &["ns", "µs", "ms", "s"])
}

/// A size to three digits, in powers of ten, such as `4.19 MB`.
pub fn bytes(bytes: u64) -> String {
    scaled(bytes, &["B", "kB", "MB", "GB", "TB"])
}

/// A transfer's speed, such as `11.2 GB/s`.
pub fn bandwidth(bytes: u64, ns: u64) -> String {
    format!("{:.2} GB/s", bytes as f64 / ns.max(1) as f64)
}

/// An exact number with its thousands apart, such as `20,002`.
pub fn count(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// A number with a noun that takes a plain `s`, such as `1 layer` or `2,880 commands`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A counter's value: a time for a clock such as `task-clock`, which counts nanoseconds, and
/// otherwise a number.
pub fn counter(name: &str, value: u64) -> String {
    // perf's modifiers follow a colon, as in `task-clock:u`.
    let is_clock = name.split(':').any(|part| part.ends_with("-clock"));
    if is_clock { time(value) } else { count(value) }
}

/// `part` of `whole`, such as `41.0%`.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn scaled(amount: u64, units: &[&str]) -> String {
    let (mut value, mut unit) = (amount as f64, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_moves_to_the_next_unit() {
        let shown = [0, 999, 9_996, 999_600, 7_200_000_000_000].map(time);
        assert_eq!(shown, ["0 ns", "999 ns", "10.0 µs", "1.00 ms", "7200 s"]);
    }

    #[test]
    fn thousands_keep_their_zeros() {
        assert_eq!([7, 20_002, 1_000_000].map(count), ["7", "20,002", "1,000,000"]);
    }
}
