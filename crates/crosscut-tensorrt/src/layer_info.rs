//! What the engine inspector says about each layer.

use serde_json::Value;

use crate::error::Fault;

/// Each precision with the words that TensorRT's releases use for it, in lower case.
const PRECISIONS: [(&str, &[&str]); 11] = [
    ("FP32", &["fp32", "float"]),
    ("FP16", &["fp16", "half"]),
    ("BF16", &["bf16", "bfloat16"]),
    ("FP8", &["fp8"]),
    ("FP4", &["fp4", "fp4e2m1"]),
    ("INT64", &["int64"]),
    ("INT32", &["int32"]),
    ("INT8", &["int8"]),
    ("INT4", &["int4"]),
    ("UINT8", &["uint8"]),
    ("BOOL", &["bool"]),
];

/// A layer. Below the `detailed` verbosity, it has only its name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Described {
    pub(crate) name: String,
    pub(crate) kind: Option<String>,
    pub(crate) precision: Option<&'static str>,
    pub(crate) parameters: Vec<(String, String)>,
}

impl Described {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A layer with these fields, whose values are spelled as in the inspector's one-line form.
    pub(crate) fn detailed(name: impl Into<String>, mut fields: Vec<(String, String)>) -> Self {
        fields.retain(|(_, value)| !value.is_empty());
        fields.sort();
        let position = |key: &str| fields.iter().position(|(found, _)| found == key);
        // A layer computes in the type of its first input; a constant has only an output.
        let tensors = ["Inputs", "Outputs"].map(|key| Some(fields[position(key)?].1.as_str()));
        let precision = tensors.into_iter().flatten().find_map(first_datatype).and_then(precision);
        let kind = position("LayerType").map(|at| fields.remove(at).1);
        for (_, value) in fields.iter_mut().filter(|(key, _)| key == "Metadata") {
            *value = value.replace(['\u{1e}', '\u{1f}'], " ");
        }
        Self { name: name.into(), kind, precision, parameters: fields }
    }
}

/// Up to version 10 the key is `Format/Datatype`, and from 11 it is `Datatype`.
fn first_datatype(tensors: &str) -> Option<&str> {
    tensors.split_once("Datatype: ")?.1.split([',', '}']).next()
}

pub(crate) fn precision(datatype: &str) -> Option<&'static str> {
    datatype.to_ascii_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).find_map(|word| {
        PRECISIONS.iter().find(|(_, words)| words.contains(&word)).map(|&(name, _)| name)
    })
}

pub(crate) fn from_json(entries: Vec<Value>) -> Result<Vec<Described>, Fault> {
    let described = |entry| match entry {
        Value::String(name) => Some(Described::named(name)),
        Value::Object(mut fields) => {
            let name = fields.remove("Name")?;
            let fields = fields.into_iter().map(|(key, value)| (key, spelled(&value)));
            Some(Described::detailed(name.as_str()?, fields.collect()))
        }
        _ => None,
    };
    let fault = |number| Fault::Entry(number, r#"of "Layers" is no name and has no "Name""#);
    (1..).zip(entries).map(|(number, entry)| described(entry).ok_or(fault(number))).collect()
}

fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spelled)).join(",")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| format!("{key}: {}", spelled(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        other => other.to_string(),
    }
}
