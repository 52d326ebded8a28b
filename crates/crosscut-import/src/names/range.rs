//! Folds what varies out of a range's name, so that its instances add up and runs compare.
//!
//! Only numbers that surely count something are folded. `layer 3` and `layer 4` may be two things,
//! which only the whole trace can tell: see [`numbered`](crate::numbered).

use std::borrow::Cow;

use crosscut_names::OperatorRange;

use crate::RangeKind;

/// The words that are followed by the number of an iteration, in lower case.
const STEP_WORDS: [&str; 5] = ["profilerstep", "step", "iter", "iteration", "epoch"];

const BACKWARD_PREFIXES: [&str; 2] =
    ["autograd::engine::evaluate_function", "torch::autograd::Acc"];

/// A range's name, taken apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeName {
    /// What all its instances are called.
    pub folded: String,
    /// What the name shows it to be, if anything.
    pub kind: Option<RangeKind>,
    /// What was folded out and still tells something: a step's number, or an operator's shapes.
    pub fields: Vec<(String, String)>,
}

impl RangeName {
    /// Takes apart the name that a file gives.
    pub fn new(written: &str) -> Self {
        let OperatorRange { name, shapes } = OperatorRange::new(written);
        if let Some((word, number)) = split_step(name) {
            let fields = vec![("step".into(), number.into())];
            return Self { folded: word.into(), kind: Some(RangeKind::Step), fields };
        }
        let is_backward = BACKWARD_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Self {
            folded: without_addresses(name).into(),
            kind: is_backward.then_some(RangeKind::Backward),
            fields: Vec::from_iter(shapes.map(|shapes| ("shapes".into(), shapes.into()))),
        }
    }
}

/// The word and the number of a name such as `ProfilerStep#12` or `iteration 12`.
fn split_step(name: &str) -> Option<(&str, &str)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = &name[stem.len()..];
    let word = stem.trim_end_matches([' ', '#', '_', '-', ':', '=']);
    let is_step = STEP_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known));
    (is_step && !number.is_empty()).then_some((word, number))
}

/// `name` without the addresses in Python's descriptions of objects: `<Tensor object at 0x7f3a>`.
pub fn without_addresses(name: &str) -> Cow<'_, str> {
    let mut pieces = name.split(" at 0x");
    let first = pieces.next().unwrap_or_default();
    if first.len() == name.len() {
        return name.into();
    }
    let rests = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    std::iter::once(first).chain(rests).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_counters_and_addresses_are_folded() {
        for (written, folded) in [
            ("ProfilerStep#1012", "ProfilerStep"),
            ("ProfilerStep#3, op_id = 9", "ProfilerStep"),
            ("iteration 7", "iteration"),
            ("aten::mm, seq = 47575, op_id = 999172", "aten::mm"),
            ("<function f at 0x7f00aa10> and <g at 0x00FF>", "<function f> and <g>"),
            ("layer 3", "layer 3"),
            ("Step 30 to 40", "Step 30 to 40"),
            ("Optimizer.step#SGD.step", "Optimizer.step#SGD.step"),
            ("12", "12"),
        ] {
            assert_eq!(RangeName::new(written).folded, folded);
        }
    }

    #[test]
    fn a_steps_number_and_an_operators_shapes_become_fields() {
        let field = |key: &str, value: &str| vec![(key.to_string(), value.to_string())];
        assert_eq!(RangeName::new("ProfilerStep#6").fields, field("step", "6"));
        let name =
            RangeName::new("aten::add, op_id = 3, sizes = [[2, 3], []], input_op_ids = [(1,0)]");
        assert_eq!(
            (name.folded.as_str(), name.fields),
            ("aten::add", field("shapes", "[[2, 3], []]"))
        );
    }
}
