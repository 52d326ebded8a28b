//! Prints JSON whose lists are too long to hold as rows.
//!
//! JSON's lists of commands and spans are complete and sorted, even for a trace with a million names.
//! Everything else is worked out from the costliest names alone, whose rows are the first *portion*.
//! Each further portion comes from another pass through the trace, which tells other names apart. A
//! portion is sorted, so it is compressed and put aside as a *run*. The runs are merged as they are
//! printed, as in an external sort.
//!
//! Two kinds of row are in every portion. The one that stands for all other names is left out. One that
//! is never condensed, such as a copy's, is taken from the first portion only.

mod run;

use std::collections::HashSet;

use anyhow::Result;
use crosscut_analysis::{Change, CommandRow, Share, SpanRow};
use crosscut_trace::{OTHER_KERNELS, OTHER_SPANS};
use itertools::Itertools;
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeSeq},
};
use serde_json::Value;

use self::run::{Cost, Run};
use crate::files;

/// The fields that tell a row from the others of its list, where it has them.
const IDENTITY: [&str; 4] = ["name", "type", "domain", "group"];

/// A row of a list that grows with a program's names.
pub(crate) trait Row: Serialize {
    /// What the analysis sorts its list by, with the greatest first.
    fn cost(&self) -> Cost;
}

impl Row for CommandRow {
    fn cost(&self) -> Cost {
        (self.device_ns, self.count)
    }
}

impl Row for SpanRow {
    fn cost(&self) -> Cost {
        (self.total_ns.max(self.device_ns), 0)
    }
}

impl Row for Share {
    fn cost(&self) -> Cost {
        (Some(self.time_ns), 0)
    }
}

impl Row for Change {
    fn cost(&self) -> Cost {
        (Some(self.before.unwrap_or(0).abs_diff(self.after.unwrap_or(0))), 0)
    }
}

/// A list that is empty in the document, and whose rows come in portions.
pub(crate) struct LongList {
    /// Its place in the document, as a JSON pointer.
    pointer: String,
    runs: Vec<Run>,
    /// The identities of the first portion's rows.
    in_first: HashSet<String>,
    /// Whether the first portion had a row that stands for others.
    wants_more: bool,
}

impl LongList {
    pub(crate) fn new(pointer: impl Into<String>, first: Vec<impl Row>) -> Result<Self> {
        let mut in_first = HashSet::new();
        let mut wants_more = false;
        let run = compress(first, |row| {
            wants_more |= is_stand_in(row);
            in_first.insert(identity(row));
            !is_stand_in(row)
        })?;
        Ok(Self { pointer: pointer.into(), runs: vec![run], in_first, wants_more })
    }

    pub(crate) fn wants_more(&self) -> bool {
        self.wants_more
    }

    pub(crate) fn add(&mut self, portion: Vec<impl Row>) -> Result<()> {
        if self.wants_more {
            let is_new = |row: &Value| !is_stand_in(row) && !self.in_first.contains(&identity(row));
            self.runs.push(compress(portion, is_new)?);
        }
        Ok(())
    }
}

fn compress(rows: Vec<impl Row>, mut keeps: impl FnMut(&Value) -> bool) -> Result<Run> {
    let mut run = run::Writer::new();
    for row in rows {
        let value = serde_json::to_value(&row)?;
        if keeps(&value) {
            run.push(row.cost(), &value)?;
        }
    }
    run.finish()
}

fn is_stand_in(row: &Value) -> bool {
    row["name"] == OTHER_SPANS || row["name"] == OTHER_KERNELS
}

fn identity(row: &Value) -> String {
    IDENTITY.map(|field| row[field].to_string()).join(",")
}

impl Serialize for LongList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let merged = self.runs.iter().map(Run::rows).kmerge_by(|one, other| match (one, other) {
            (Ok((one_cost, _)), Ok((other_cost, _))) => one_cost > other_cost,
            _ => one.is_err(),
        });
        let mut list = serializer.serialize_seq(None)?;
        for row in merged {
            let (_, row) = row.map_err(S::Error::custom)?;
            list.serialize_element(&row)?;
        }
        list.end()
    }
}

/// Prints `document` with `lists` in their places.
pub(crate) fn print_json(document: &impl Serialize, lists: &[&LongList]) -> Result<()> {
    let value = &serde_json::to_value(document)?;
    files::print_json(&Node { value, pointer: String::new(), lists })
}

/// A part of the document, with its place.
struct Node<'a> {
    value: &'a Value,
    pointer: String,
    lists: &'a [&'a LongList],
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(list) = self.lists.iter().find(|list| list.pointer == self.pointer) {
            return list.serialize(serializer);
        }
        let child = |step: &str, value| Self {
            value,
            pointer: format!("{}/{step}", self.pointer),
            lists: self.lists,
        };
        match self.value {
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, child(key, value))))
            }
            Value::Array(items) => {
                let items = items.iter().enumerate();
                serializer.collect_seq(items.map(|(index, item)| child(&index.to_string(), item)))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
