#![doc = include_str!("../README.md")]

use std::{collections::BTreeMap, fmt};

const UNCODED: &str = "uncoded";

/// Something that was not measured or should be doubted. It prints as its message.
///
/// Whatever varies in the message is also in `subject`, `cause` or `figures`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Notice {
    /// The kind of notice, such as `untimed-commands`. A released code keeps its meaning.
    pub code: String,
    /// What happened and what to do, for a person. Its wording may change.
    pub message: String,
    /// The name of what it is about, such as a device, a counter or a file.
    pub subject: Option<String>,
    /// Why it happened, where one code has several causes.
    pub cause: Option<String>,
    /// The numbers in the message, by name.
    pub figures: BTreeMap<String, u64>,
}

impl Notice {
    /// A notice with no subject, cause or figure.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            message: message.into(),
            subject: None,
            cause: None,
            figures: BTreeMap::new(),
        }
    }

    /// A warning that is only a sentence, as those of the first release are. Its code is `uncoded`.
    pub fn uncoded(message: impl Into<String>) -> Self {
        Self::new(UNCODED, message)
    }

    /// Whether it has more than a message.
    pub fn is_coded(&self) -> bool {
        self.code != UNCODED
    }

    /// The same notice with a subject.
    #[must_use]
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    /// The same notice with a cause.
    #[must_use]
    pub fn because(self, cause: impl fmt::Display) -> Self {
        Self { cause: Some(cause.to_string()), ..self }
    }

    /// The same notice with one more figure.
    #[must_use]
    pub fn with_figure(mut self, name: impl Into<String>, value: u64) -> Self {
        self.figures.insert(name.into(), value);
        self
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
