//! Takes apart the names of the NVTX ranges that PyTorch puts around its operators.

/// What PyTorch appends to an operator's name, as in `aten::mm, seq = 7, op_id = 12`.
const APPENDED_KEYS: [&str; 4] = [", seq = ", ", op_id = ", SIZES_KEY, ", input_op_ids = "];
const SIZES_KEY: &str = ", sizes = ";

/// A range's name, without the numbers that make each instance's different.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperatorRange<'a> {
    /// The operator, or the whole name of a range that is not PyTorch's.
    pub name: &'a str,
    /// The shapes of its inputs, if PyTorch was asked to give them.
    pub shapes: Option<&'a str>,
}

impl<'a> OperatorRange<'a> {
    /// Takes apart the name that the program gave.
    pub fn new(written: &'a str) -> Self {
        let shapes = written.split_once(SIZES_KEY).map(|(_, rest)| before_appended_keys(rest));
        Self { name: before_appended_keys(written), shapes }
    }
}

fn before_appended_keys(text: &str) -> &str {
    let first = APPENDED_KEYS.iter().filter_map(|key| text.find(key)).min();
    &text[..first.unwrap_or(text.len())]
}
