//! Reads numbers from their digits.
//!
//! Microseconds since 1970 with three decimals have 19 digits, and an `f64` holds 16.

/// The value of a whole number.
#[inline]
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    scaled(text, 0)
}

/// The nanoseconds in so many microseconds, to the nearest.
#[inline]
pub(crate) fn nanoseconds(microseconds: &[u8]) -> Option<i64> {
    scaled(microseconds, 3)
}

/// The number in `text` times ten to the power `shift`, rounded. `None` unless that is an `i64`.
fn scaled(text: &[u8], shift: i32) -> Option<i64> {
    let (is_negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        _ => (false, text),
    };
    let (mantissa, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = match mantissa.iter().position(|&byte| byte == b'.') {
        Some(at) => (&mantissa[..at], &mantissa[at + 1..]),
        None => (mantissa, &[][..]),
    };
    if whole.is_empty() || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
        return None;
    }

    // Moving the point leaves this many digits before it. Zeros make up for any that are missing.
    let Ok(length) = usize::try_from(whole.len() as i64 + i64::from(shift + i32::from(exponent)))
    else {
        return Some(0);
    };
    let mut digits = whole.iter().chain(fraction).map(|digit| i64::from(digit - b'0'));
    let mut value: i64 = 0;
    for _ in 0..length {
        value = value.checked_mul(10)?.checked_add(digits.next().unwrap_or(0))?;
    }
    let rounded = value.checked_add(i64::from(digits.next() >= Some(5)))?;
    Some(if is_negative { -rounded } else { rounded })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_read() {
        for (text, expected) in [
            ("1712195495505582.988", Some(1_712_195_495_505_582_988)),
            ("12", Some(12_000)),
            ("1.5", Some(1_500)),
            ("-2.25", Some(-2_250)),
            ("0.12999999999999998", Some(130)),
            ("1.623142623460111e+15", Some(1_623_142_623_460_111_000)),
            ("5E-4", Some(1)),
            ("1e-300", Some(0)),
            ("1e300", None),
            ("18446744073709551.615", None),
            ("inf", None),
            ("1.2.3", None),
            ("", None),
        ] {
            assert_eq!(nanoseconds(text.as_bytes()), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crosscut_testkit::seeded(300))]

        #[test]
        fn three_decimals_come_back_exactly(ns in 0..i64::MAX) {
            let text = format!("{}.{:03}", ns / 1000, ns % 1000);
            prop_assert_eq!(nanoseconds(text.as_bytes()), Some(ns));
        }
    }
}
