//! How rows become bytes in format 2.
//!
//! Rows are stored in *chunks*, and a chunk is stored by *columns*: all the values of one field,
//! then all those of the next. Each column has a number that never changes. That lets the model
//! grow, which format 1's whole rows did not:
//!
//! - A new field is a new column. An earlier release skips it, and says so.
//! - A column that is absent reads as zeros, which stand for 0, `false`, `None`, empty text and an
//!   enum's first code. So a later release reads an earlier file, and unused fields take no room.
//! - A new variant of an enum is written as the nearest old code, and a new column holds the truth.
//!
//! Values of one field also resemble each other, so they compress better side by side.
//!
//! The model's types are not the file's. Each part states its columns in this module's children,
//! either field by field or through a private row type.

#[macro_use]
mod codec;
mod chunk;
mod events;
mod run;
mod tables;

pub(crate) use chunk::{Chunk, Extent};
pub(crate) use codec::{Column, Cursor};
pub(crate) use run::{NoticeRow, RunRow};
pub(crate) use tables::Node;

/// The four letters that say what a section holds.
pub(crate) type Tag = [u8; 4];

/// A row that can be stored in columns.
pub trait Columns: Sized {
    /// The tag of its sections.
    const TAG: Tag;
    /// One more than the number of its last column.
    const COUNT: usize;

    /// Appends one value to each of `columns`, which has [`COUNT`](Self::COUNT) of them.
    fn write(&self, columns: &mut [Column]);

    /// Takes one value from each of `cursors`; `None` if they hold no such row.
    fn read(cursors: &mut [Cursor<'_>]) -> Option<Self>;
}
