//! One frame of a stack.

use crate::CategoryPair;

/// The executable or library that a relative address lies in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Module {
    /// Where the file was loaded from.
    pub path: String,
    /// Its GNU build ID; empty if it has none.
    pub build_id: Vec<u8>,
}

impl Module {
    /// The module at `path`.
    pub fn new(path: impl Into<String>, build_id: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), build_id: build_id.into() }
    }

    /// The last component of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// An address or a label.
///
/// A return address points *after* its call, often into another line or inlined function, so it is
/// a different variant from an instruction pointer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Frame {
    /// The address that was executing.
    InstructionPointer(u64),
    /// The address after a call.
    ReturnAddress(u64),
    /// A return address already moved back into its call instruction.
    AdjustedReturnAddress(u64),
    /// An instruction pointer, relative to its module.
    RelativeAddressFromInstructionPointer(Module, u32),
    /// A return address, relative to its module.
    RelativeAddressFromReturnAddress(Module, u32),
    /// An adjusted return address, relative to its module.
    RelativeAddressFromAdjustedReturnAddress(Module, u32),
    /// A name.
    Label(String),
}

impl Frame {
    /// The address to look up in symbols: for a return address, the byte before it.
    pub fn lookup_address(&self) -> Option<u64> {
        match *self {
            Self::InstructionPointer(address) | Self::AdjustedReturnAddress(address) => {
                Some(address)
            }
            Self::ReturnAddress(address) => Some(address.saturating_sub(1)),
            Self::RelativeAddressFromInstructionPointer(_, address)
            | Self::RelativeAddressFromAdjustedReturnAddress(_, address) => Some(address.into()),
            Self::RelativeAddressFromReturnAddress(_, address) => {
                Some(address.saturating_sub(1).into())
            }
            Self::Label(_) => None,
        }
    }
}

bitflags::bitflags! {
    /// How the viewer's script-only call tree treats a frame.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct FrameFlags: u32 {
        /// The frame is a script's function.
        const IS_JS = 1;
        /// The frame is native, but stays in the script-only tree.
        const IS_RELEVANT_FOR_JS = 2;
    }
}

/// A frame with everything that a viewer needs to show it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FrameInfo {
    /// Its address or label.
    pub frame: Frame,
    /// Its category and subcategory.
    pub category_pair: CategoryPair,
    /// Its flags; [`FrameFlags::empty`] when there are none.
    pub flags: FrameFlags,
}

impl FrameInfo {
    /// A label in the default category.
    pub fn label(text: impl Into<String>) -> Self {
        Frame::Label(text.into()).into()
    }
}

/// Gives the frame the default category and no flags.
impl From<Frame> for FrameInfo {
    fn from(frame: Frame) -> Self {
        Self { frame, category_pair: CategoryPair::default(), flags: FrameFlags::empty() }
    }
}
