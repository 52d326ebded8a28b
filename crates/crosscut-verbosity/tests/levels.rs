//! The enum against TensorRT's values and spellings.

use crosscut_verbosity::ProfilingVerbosity::{self, Detailed, LayerNamesOnly, None};
use proptest::prelude::*;

const BY_DETAIL: [ProfilingVerbosity; 3] = [None, LayerNamesOnly, Detailed];
const SPELLINGS: [(&str, ProfilingVerbosity); 5] = [
    ("layer_names_only", LayerNamesOnly),
    ("default", LayerNamesOnly),
    ("none", None),
    ("detailed", Detailed),
    ("verbose", Detailed),
];

#[test]
fn values_are_tensorrts() {
    use ProfilingVerbosity as V;
    assert_eq!([V::kLAYER_NAMES_ONLY, V::kNONE, V::kDETAILED].map(i32::from), [0, 1, 2]);
    assert_eq!(V::default(), LayerNamesOnly);
    assert!(LayerNamesOnly < None && None < Detailed);
}

#[test]
fn detail_is_compared_apart_from_value() {
    for (i, a) in BY_DETAIL.into_iter().enumerate() {
        for (j, b) in BY_DETAIL.into_iter().enumerate() {
            assert_eq!(a.allows(b), i >= j);
            assert_eq!(a.clamp_to(b), BY_DETAIL[i.min(j)]);
        }
    }
}

#[test]
fn an_unknown_name_is_quoted_in_the_error() {
    for text in ["", "k", "kknone", " none", "loud"] {
        let message = text.parse::<ProfilingVerbosity>().unwrap_err().to_string();
        assert!(message.contains(&format!("{text:?}")), "{message}");
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_uses_the_displayed_name() {
    for level in BY_DETAIL {
        let json = serde_json::to_string(&level).unwrap();
        assert_eq!(json, format!("\"{level}\""));
        assert_eq!(serde_json::from_str::<ProfilingVerbosity>(&json).unwrap(), level);
    }
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(256))]

    #[test]
    fn every_spelling_parses_in_any_case(pick in 0..5usize, prefix in "k?", capitals: u32) {
        let (name, level) = SPELLINGS[pick];
        let recase = |(i, c): (usize, char)| if capitals >> i & 1 == 1 { c.to_ascii_uppercase() } else { c };
        let text: String = (prefix + name).char_indices().map(recase).collect();
        prop_assert_eq!(text.parse(), Ok(level));
        prop_assert_eq!(level.to_string().parse(), Ok(level));
    }

    #[test]
    fn only_three_numbers_round_trip(value in -5..8) {
        let back = ProfilingVerbosity::try_from(value).ok().map(i32::from);
        prop_assert_eq!(back, (0..3).contains(&value).then_some(value));
    }
}
