//! A column: its name, its type, and how a row gives its value.

use std::borrow::Cow;

use parquet::{
    data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int64Type},
    errors::Result,
    file::writer::SerializedColumnWriter,
};

type Getter<'a, R, V> = Box<dyn Fn(&R) -> Option<V> + 'a>;

/// One column of a table whose rows are `R`. Any value can be null.
pub(crate) struct Column<'a, R> {
    name: &'static str,
    values: Values<'a, R>,
}

enum Values<'a, R> {
    Integer(Getter<'a, R, u64>),
    Text(Getter<'a, R, Cow<'a, str>>),
    Flag(Getter<'a, R, bool>),
}

impl<'a, R> Column<'a, R> {
    /// It is stored as a signed integer, since Spark has no other.
    pub(crate) fn integer<V: Into<Option<u64>>>(
        name: &'static str,
        get: impl Fn(&R) -> V + 'a,
    ) -> Self {
        Self { name, values: Values::Integer(Box::new(move |row| get(row).into())) }
    }

    pub(crate) fn text<V: Into<Cow<'a, str>>>(
        name: &'static str,
        get: impl Fn(&R) -> Option<V> + 'a,
    ) -> Self {
        Self { name, values: Values::Text(Box::new(move |row| get(row).map(Into::into))) }
    }

    pub(crate) fn flag(name: &'static str, get: impl Fn(&R) -> bool + 'a) -> Self {
        Self { name, values: Values::Flag(Box::new(move |row| Some(get(row)))) }
    }

    /// Its line in a Parquet schema.
    pub(crate) fn declaration(&self) -> String {
        let name = self.name;
        match self.values {
            Values::Integer(_) => format!("optional int64 {name};"),
            Values::Text(_) => format!("optional binary {name} (STRING);"),
            Values::Flag(_) => format!("optional boolean {name};"),
        }
    }

    pub(crate) fn write(&self, rows: &[R], out: &mut SerializedColumnWriter) -> Result<()> {
        match &self.values {
            Values::Integer(get) => {
                let signed = |value: u64| i64::try_from(value).unwrap_or(i64::MAX);
                write_values::<Int64Type>(rows.iter().map(|row| get(row).map(signed)), out)
            }
            Values::Text(get) => {
                // Neighbours often repeat, and then share one copy.
                let mut last = ByteArray::from("");
                let mut shared = |text: Cow<str>| {
                    if last.data() != text.as_bytes() {
                        last = ByteArray::from(&*text);
                    }
                    last.clone()
                };
                write_values::<ByteArrayType>(rows.iter().map(|row| get(row).map(&mut shared)), out)
            }
            Values::Flag(get) => write_values::<BoolType>(rows.iter().map(get), out),
        }
    }
}

/// Parquet stores the values that are there, and a *definition level* for each row: 0 for a null.
fn write_values<T: DataType>(
    values: impl Iterator<Item = Option<T::T>>,
    out: &mut SerializedColumnWriter,
) -> Result<()> {
    let mut present = Vec::new();
    let mut levels = Vec::new();
    for value in values {
        levels.push(value.is_some().into());
        present.extend(value);
    }
    out.typed::<T>().write_batch(&present, Some(&levels), None).map(drop)
}
