//! How one value is stored in a column.
//!
//! Every value is in the encoding of the `postcard` crate, in which small numbers are short. A codec
//! first turns a time into a small number.

use std::borrow::Borrow;

use serde::{Serialize, de::DeserializeOwned};

/// What every value of an absent column is read from.
const ZEROS: &[u8] = &[0; 4];

/// The values of one field, as they are written.
#[derive(Clone, Debug, Default)]
pub struct Column {
    pub(super) bytes: Vec<u8>,
    /// The latest number that [`Step`] wrote.
    last: u64,
}

impl Column {
    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, last: 0 }
    }

    #[inline(always)]
    fn put(&mut self, value: &impl Serialize) {
        postcard::to_extend(value, Appender(&mut self.bytes))
            .expect("numbers and text serialise into a growing buffer");
    }
}

/// Lets postcard add to a buffer that it does not own.
struct Appender<'a>(&'a mut Vec<u8>);

impl Extend<u8> for Appender<'_> {
    #[inline(always)]
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        // Most values are a byte or two, for which this beats a call of `memcpy`.
        bytes.into_iter().for_each(|byte| self.0.push(byte));
    }
}

/// The values of one field, as they are read.
#[derive(Debug)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    is_absent: bool,
    /// The latest number that [`Step`] read.
    last: u64,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(column: &'a Column) -> Self {
        Self { rest: &column.bytes, is_absent: column.bytes.is_empty(), last: 0 }
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        if self.is_absent {
            return postcard::from_bytes(ZEROS).ok();
        }
        let (value, rest) = postcard::take_from_bytes(self.rest).ok()?;
        self.rest = rest;
        Some(value)
    }
}

/// A way to store values of type `T`.
pub(super) trait Codec<T> {
    fn write(self, value: &T, column: &mut Column);
    fn read(self, cursor: &mut Cursor<'_>) -> Option<T>;
}

/// Stores a number, text or handle as it is.
pub(super) struct Plain;

impl<T: Serialize + DeserializeOwned> Codec<T> for Plain {
    #[inline(always)]
    fn write(self, value: &T, column: &mut Column) {
        column.put(value);
    }

    #[inline(always)]
    fn read(self, cursor: &mut Cursor<'_>) -> Option<T> {
        cursor.take()
    }
}

/// Stores a number as its difference from that of the row before.
pub(super) struct Step;

impl Codec<u64> for Step {
    #[inline(always)]
    fn write(self, value: &u64, column: &mut Column) {
        After(column.last).write(value, column);
        column.last = *value;
    }

    #[inline(always)]
    fn read(self, cursor: &mut Cursor<'_>) -> Option<u64> {
        cursor.last = After(cursor.last).read(cursor)?;
        Some(cursor.last)
    }
}

/// Stores a number as its difference from an earlier column of the same row. That may be negative.
pub(super) struct After<B>(pub(super) B);

impl<B: Borrow<u64>> Codec<u64> for After<B> {
    #[inline(always)]
    fn write(self, value: &u64, column: &mut Column) {
        column.put(&value.wrapping_sub(*self.0.borrow()).cast_signed());
    }

    #[inline(always)]
    fn read(self, cursor: &mut Cursor<'_>) -> Option<u64> {
        Some(self.0.borrow().wrapping_add_signed(cursor.take()?))
    }
}

/// Stores a variant of an enum as the code that [`codes!`] gives it.
pub(super) struct Coded;

/// Gives each variant of an enum its code in the file.
macro_rules! codes {
    ($enum:ident { $($variant:ident = $code:literal),+ $(,)? }) => {
        impl Codec<$enum> for Coded {
            fn write(self, value: &$enum, column: &mut Column) {
                let code: u8 = match value {
                    $($enum::$variant => $code,)+
                };
                Plain.write(&code, column);
            }

            fn read(self, cursor: &mut Cursor<'_>) -> Option<$enum> {
                let code: u8 = Plain.read(cursor)?;
                match code {
                    $($code => Some($enum::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

/// Gives each field of a struct its column and its codec, which may name an earlier field.
macro_rules! columns {
    ($tag:literal $row:ident { $($number:literal $field:ident: $codec:expr),+ $(,)? }) => {
        impl Columns for $row {
            const TAG: Tag = *$tag;
            const COUNT: usize = {
                let numbers = [$($number),+];
                numbers[numbers.len() - 1] + 1
            };

            #[inline]
            fn write(&self, columns: &mut [Column]) {
                let Self { $($field),+ } = self;
                let columns = &mut columns[..Self::COUNT];
                $($codec.write($field, &mut columns[$number]);)+
            }

            #[inline]
            fn read(cursors: &mut [Cursor<'_>]) -> Option<Self> {
                let cursors = &mut cursors[..Self::COUNT];
                $(let $field = $codec.read(&mut cursors[$number])?;)+
                Some(Self { $($field),+ })
            }
        }
    };
}
