//! The categories by which every viewer colours frames and events.

use std::sync::LazyLock;

use crosscut_frames::{Category, CategoryColor};

macro_rules! categories {
    ($($constant:ident = $name:literal in $color:ident,)+) => {
        $(pub(crate) static $constant: LazyLock<Category> =
            LazyLock::new(|| Category::new($name, CategoryColor::$color));)+

        /// The Firefox profile knows a category by its place here.
        pub(crate) fn all() -> impl Iterator<Item = &'static Category> {
            [$(&*$constant),+].into_iter()
        }
    };
}

categories! {
    OTHER = "Other" in Gray,
    PROGRAM = "Program" in Yellow,
    SYSTEM = "System" in Orange,
    DRIVER = "Driver" in Purple,
    SPAN = "Span" in Blue,
    DEVICE = "Device" in Green,
    TRANSFER = "Transfer" in Magenta,
}

/// The place of `category` among [`all`].
pub(crate) fn index(category: &Category) -> u8 {
    all().position(|known| known == category).unwrap_or(0) as u8
}
