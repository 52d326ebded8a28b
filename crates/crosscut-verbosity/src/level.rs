//! The three levels.

use core::{fmt, str::FromStr};

use crate::UnknownVerbosity;

/// How much a profile says about layers, kernels and ranges.
///
/// `Ord` is numeric, as in TensorRT's bindings, which is *not* the order of detail. Compare detail
/// with [`allows`](Self::allows) and [`clamp_to`](Self::clamp_to).
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[repr(i32)]
pub enum ProfilingVerbosity {
    /// Names, without parameters.
    #[default]
    LayerNamesOnly = 0,
    /// Neither names nor parameters.
    None = 1,
    /// Names with their parameters.
    Detailed = 2,
}

#[allow(non_upper_case_globals, reason = "TensorRT's spellings")]
impl ProfilingVerbosity {
    /// TensorRT's name for [`LayerNamesOnly`](Self::LayerNamesOnly).
    pub const kLAYER_NAMES_ONLY: Self = Self::LayerNamesOnly;
    /// TensorRT's name for [`None`](Self::None).
    pub const kNONE: Self = Self::None;
    /// TensorRT's name for [`Detailed`](Self::Detailed).
    pub const kDETAILED: Self = Self::Detailed;
}

impl ProfilingVerbosity {
    /// Whether this level shows everything that `other` shows.
    pub const fn allows(self, other: Self) -> bool {
        self.detail() >= other.detail()
    }

    /// This level, or `ceiling` if that shows less.
    #[must_use]
    pub const fn clamp_to(self, ceiling: Self) -> Self {
        if ceiling.allows(self) { self } else { ceiling }
    }

    const fn detail(self) -> u8 {
        match self {
            Self::None => 0,
            Self::LayerNamesOnly => 1,
            Self::Detailed => 2,
        }
    }
}

/// Prints trtexec's spelling.
impl fmt::Display for ProfilingVerbosity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LayerNamesOnly => "layer_names_only",
            Self::None => "none",
            Self::Detailed => "detailed",
        })
    }
}

/// Takes the present names and the former `default` and `verbose`, in any case, with or without
/// C++'s `k` prefix.
impl FromStr for ProfilingVerbosity {
    type Err = UnknownVerbosity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lower = text.to_ascii_lowercase();
        match lower.strip_prefix('k').unwrap_or(&lower) {
            "layer_names_only" | "default" => Ok(Self::LayerNamesOnly),
            "none" => Ok(Self::None),
            "detailed" | "verbose" => Ok(Self::Detailed),
            _ => Err(UnknownVerbosity::new(text)),
        }
    }
}

impl TryFrom<i32> for ProfilingVerbosity {
    type Error = UnknownVerbosity;

    fn try_from(value: i32) -> Result<Self, Self::Error> {
        match value {
            0 => Ok(Self::LayerNamesOnly),
            1 => Ok(Self::None),
            2 => Ok(Self::Detailed),
            _ => Err(UnknownVerbosity::new(value)),
        }
    }
}

impl From<ProfilingVerbosity> for i32 {
    fn from(level: ProfilingVerbosity) -> Self {
        level as Self
    }
}
