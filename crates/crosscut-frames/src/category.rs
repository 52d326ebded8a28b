//! The categories by which a viewer colours frames.

/// A colour in the Firefox Profiler's palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[allow(missing_docs, reason = "colour names")]
pub enum CategoryColor {
    Transparent,
    LightBlue,
    Red,
    LightRed,
    Orange,
    Blue,
    Green,
    Purple,
    Yellow,
    Brown,
    Magenta,
    LightGreen,
    Gray,
    DarkGray,
}

/// A kind of work, such as "Device". The default is the viewer's grey "Other".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Category {
    /// The name that the viewer shows.
    pub name: String,
    /// The colour of its frames.
    pub color: CategoryColor,
}

impl Category {
    /// A category with this name and colour.
    pub fn new(name: impl Into<String>, color: CategoryColor) -> Self {
        Self { name: name.into(), color }
    }

    /// This category, narrowed to a subcategory.
    pub fn with_subcategory(self, name: impl Into<String>) -> CategoryPair {
        CategoryPair { category: self, subcategory: Some(name.into()) }
    }
}

impl Default for Category {
    fn default() -> Self {
        Self::new("Other", CategoryColor::Gray)
    }
}

/// A category with its subcategory.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CategoryPair {
    /// The category.
    pub category: Category,
    /// The subcategory; `None` is the "Other" that every category has.
    pub subcategory: Option<String>,
}

impl From<Category> for CategoryPair {
    fn from(category: Category) -> Self {
        Self { category, subcategory: None }
    }
}
