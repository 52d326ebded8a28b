//! Writes one Parquet file, a group of rows at a time.

use std::{fs::File, sync::Arc};

use itertools::Itertools;
use parquet::{
    basic::Compression,
    errors::Result,
    file::{metadata::KeyValue, properties::WriterProperties, writer::SerializedFileWriter},
    schema::parser::parse_message_type,
};

use crate::column::Column;

/// About what DuckDB itself writes. Readers work on groups in parallel.
const ROWS_PER_GROUP: usize = 1 << 17;

pub(crate) struct TableWriter<'a, R> {
    columns: Vec<Column<'a, R>>,
    file: SerializedFileWriter<File>,
    group: Vec<R>,
    rows: u64,
    /// The first failure. Rows come from a visitor, which cannot stop.
    outcome: Result<()>,
}

impl<'a, R> TableWriter<'a, R> {
    pub(crate) fn new(
        file: File,
        columns: Vec<Column<'a, R>>,
        metadata: Vec<KeyValue>,
    ) -> Result<Self> {
        let declarations = columns.iter().map(Column::declaration).join(" ");
        let schema = parse_message_type(&format!("message schema {{ {declarations} }}"))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(metadata))
            .build();
        let file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { columns, file, group: Vec::new(), rows: 0, outcome: Ok(()) })
    }

    pub(crate) fn push(&mut self, row: R) {
        if self.outcome.is_err() {
            return;
        }
        self.group.push(row);
        self.rows += 1;
        if self.group.len() == ROWS_PER_GROUP {
            self.outcome = self.write_group();
        }
    }

    /// Gives the number of rows.
    pub(crate) fn finish(mut self) -> Result<u64> {
        if self.outcome.is_ok() && !self.group.is_empty() {
            self.outcome = self.write_group();
        }
        self.outcome?;
        self.file.close()?;
        Ok(self.rows)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in &self.columns {
            if let Some(mut out) = group.next_column()? {
                column.write(&self.group, &mut out)?;
                out.close()?;
            }
        }
        group.close()?;
        self.group.clear();
        Ok(())
    }
}
