//! The list of layers that TensorRT logs, at its verbose level, when it has built an engine.
//!
//! ```text
//! Engine Layer Information:
//! Layer(CaskConvolution): conv1 + relu1, Tactic: 0x1a2b, x[Half(1,3,8,8)] -> y[Half(1,4,8,8)]
//! ```

use crate::{
    error::Fault,
    layer_info::{self, Described},
    log::Line,
};

const TITLE: &str = "Engine Layer Information:";

/// The layers of the engine that was built.
pub(crate) fn find(lines: &[Line<'_>]) -> Result<Option<Vec<Described>>, Fault> {
    let is_title = |line: &Line<'_>| line.text.ends_with(TITLE);
    let mut engine = None;
    for block in lines.chunk_by(|_, next| !is_title(next)).filter(|block| is_title(&block[0])) {
        let listed = block[1..].iter().take_while(|line| line.text.contains("Layer("));
        let broken = "is not a whole layer of the engine's; a layer must be on one line";
        let layers = listed.map(|line| layer(line.text).ok_or(Fault::Line(line.number, broken)));
        let layers = layers.collect::<Result<Vec<_>, _>>()?;
        // To calibrate for INT8, TensorRT first builds an engine that it throws away.
        let calibrates = block.iter().any(|line| line.text.contains("Starting Calibration"));
        if layers.is_empty() || calibrates {
            continue;
        }
        if engine.as_ref().is_some_and(|first| *first != layers) {
            return Err(Fault::SecondRun(block[0].number, "engine's layers"));
        }
        engine = Some(layers);
    }
    Ok(engine)
}

/// Reads `Layer(TYPE): NAME, Tactic: NUMBER, INPUTS -> OUTPUTS`. Up to version 7 a prefix comes first.
fn layer(line: &str) -> Option<Described> {
    let (kind, rest) = line.split_once("Layer(")?.1.split_once("): ")?;
    let (name, rest) = rest.split_once(", Tactic: ")?;
    let (tactic, tensors) = rest.split_once(',')?;
    let (inputs, outputs) = tensors.split_once(" ->")?;

    let fields =
        [("LayerType", kind), ("TacticValue", tactic), ("Inputs", inputs), ("Outputs", outputs)];
    let fields = fields.map(|(key, value)| (key.to_string(), value.trim().to_string()));
    let mut layer = Described::detailed(name, fields.into());
    layer.precision = [inputs, outputs].into_iter().find_map(first_precision);
    Some(layer)
}

/// A tensor is `NAME[TYPE(SHAPE)]`, and its name can have brackets too.
fn first_precision(tensors: &str) -> Option<&'static str> {
    tensors.split('[').skip(1).find_map(|rest| {
        let (datatype, _) = rest.split_once('(')?;
        let is_one_word = datatype.bytes().all(|byte| byte.is_ascii_alphanumeric());
        layer_info::precision(datatype).filter(|_| is_one_word)
    })
}
