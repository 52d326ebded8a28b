//! Rows that are put aside in order, at a few tens of bytes each.
//!
//! They are CBOR, which gives every floating-point number back exactly, compressed with deflate.

use std::io::{BufReader, BufWriter};

use anyhow::Result;
use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use serde_json::Value;

/// A time, where it was measured, and a number that orders the rows of equal times.
pub(crate) type Cost = (Option<u64>, u64);

pub(super) struct Run {
    bytes: Box<[u8]>,
    row_count: usize,
}

impl Run {
    pub(super) fn rows(&self) -> impl Iterator<Item = Result<(Cost, Value)>> {
        let mut input = BufReader::new(DeflateDecoder::new(&self.bytes[..]));
        (0..self.row_count).map(move |_| Ok(ciborium::from_reader(&mut input)?))
    }
}

pub(super) struct Writer {
    output: BufWriter<DeflateEncoder<Vec<u8>>>,
    row_count: usize,
}

impl Writer {
    pub(super) fn new() -> Self {
        let encoder = DeflateEncoder::new(Vec::new(), Compression::new(2));
        Self { output: BufWriter::new(encoder), row_count: 0 }
    }

    pub(super) fn push(&mut self, cost: Cost, row: &Value) -> Result<()> {
        ciborium::into_writer(&(cost, row), &mut self.output)?;
        self.row_count += 1;
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Run> {
        let bytes = self.output.into_inner()?.finish()?;
        Ok(Run { bytes: bytes.into(), row_count: self.row_count })
    }
}
