//! How a [`Notice`] is stored. Notices may gain fields, but this is the journal's format.

use std::collections::BTreeMap;

use crosscut_notice::Notice;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The code, message, subject, cause and figures.
type Stored = (String, String, Option<String>, Option<String>, BTreeMap<String, u64>);

pub(crate) fn serialize<S: Serializer>(notice: &Notice, serializer: S) -> Result<S::Ok, S::Error> {
    let Notice { code, message, subject, cause, figures, .. } = notice;
    (code, message, subject, cause, figures).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Box<Notice>, D::Error> {
    let (code, message, subject, cause, figures) = Stored::deserialize(deserializer)?;
    let mut notice = Notice::new(code, message);
    notice.subject = subject;
    notice.cause = cause;
    notice.figures = figures;
    Ok(Box::new(notice))
}
