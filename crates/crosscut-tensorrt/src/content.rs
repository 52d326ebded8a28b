//! Recognises a file by what it holds.

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::{error::Fault, json, layer_info, layer_info::Described, log, profile::Profile, times};

/// Everything of use in one file. Only a log holds more than one of these.
#[derive(Debug, Default)]
pub(crate) struct Content {
    pub(crate) layers: Option<Vec<Described>>,
    /// The layers that a build logged. They say less than the inspector's.
    pub(crate) built: Option<Vec<Described>>,
    pub(crate) profile: Option<Profile>,
    pub(crate) times: Option<Vec<times::Inference>>,
    pub(crate) log: Option<log::Facts>,
}

impl Content {
    pub(crate) fn parse(text: &str) -> Result<Self, Fault> {
        let text = unfenced(text).unwrap_or(text);
        let mut marks = text.chars().filter(|c| !c.is_whitespace());
        match (marks.next(), marks.next()) {
            (None, _) | (Some('['), Some(']')) => Err(Fault::Empty),
            (Some('{'), _) => Self::object(&only_document(text)?),
            // A log begins with a bracket too, around its time.
            (Some('['), Some('{' | '"') | None) => Self::list(&only_document(text)?),
            _ => log::parse(text),
        }
    }

    fn object(json: &str) -> Result<Self, Fault> {
        let mut fields: serde_json::Map<String, Value> = serde_json::from_str(json)?;
        let has_tensors = ["Bindings", "I/O Tensors"].iter().any(|&key| fields.contains_key(key));
        match fields.remove("Layers") {
            Some(Value::Array(entries)) => Self::layers(entries),
            None if has_tensors => Self::layers(Vec::new()),
            _ => Err(Fault::Unrecognised),
        }
    }

    fn list(json: &str) -> Result<Self, Fault> {
        let entries = json.split_once('[').map_or("", |(_, entries)| entries);
        let Some(Ok(first)) =
            serde_json::Deserializer::from_str(entries).into_iter::<Value>().next()
        else {
            // Read from the top, so that the error's line is the file's.
            serde_json::from_str::<Vec<IgnoredAny>>(json)?;
            return Err(Fault::Unrecognised);
        };
        let has = |key| first.get(key).is_some();
        if has("count") || has("timeMs") {
            Ok(Self { profile: Some(Profile::from_json(json)?), ..Self::default() })
        } else if has("computeMs") {
            Ok(Self { times: Some(times::from_json(json)?), ..Self::default() })
        } else if has("LayerType") {
            Self::layers(serde_json::from_str(json)?)
        } else {
            Err(Fault::Unrecognised)
        }
    }

    fn layers(entries: Vec<Value>) -> Result<Self, Fault> {
        Ok(Self { layers: Some(layer_info::from_json(entries)?), ..Self::default() })
    }
}

/// `text` as valid JSON, unless a second document follows the first, as after `cat` or `>>`.
fn only_document(text: &str) -> Result<String, Fault> {
    let json = json::repair(text);
    let mut documents = serde_json::Deserializer::from_str(&json).into_iter::<IgnoredAny>();
    if let Some(Ok(_)) = documents.next() {
        let rest = json[documents.byte_offset()..].trim_start();
        if rest.starts_with(['[', '{']) {
            let line = json[..json.len() - rest.len()].matches('\n').count() + 1;
            return Err(Fault::SecondRun(line, "JSON document"));
        }
    }
    Ok(json)
}

/// What is inside the Markdown fence of a bug report, with its lines numbered as they were.
fn unfenced(text: &str) -> Option<&str> {
    let inside = text.trim_end().strip_prefix("```")?.strip_suffix("```")?;
    Some(inside.trim_start_matches(char::is_alphanumeric))
}
