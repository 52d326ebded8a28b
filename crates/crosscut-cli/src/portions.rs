//! Prints JSON whose lists are too long to hold, a portion at a time.
//!
//! JSON's lists of commands and spans are complete, even for a trace with a million names. Everything
//! else is worked out from the costliest names alone, whose rows are the first *portion*. Each further
//! portion comes from another pass through the trace, which tells other names apart.
//!
//! Two kinds of row are in every portion. The one that stands for all other names is left out. One that
//! is never condensed, such as a copy's, is printed with the first portion only.

use std::{cell::RefCell, collections::HashSet};

use anyhow::Result;
use crosscut_trace::{OTHER_KERNELS, OTHER_SPANS};
use serde::{
    Serialize, Serializer,
    ser::{Error, SerializeMap, SerializeSeq},
};
use serde_json::Value;

use crate::files;

/// The fields that tell a row from the others of its list, where it has them.
const IDENTITY: [&str; 4] = ["name", "type", "domain", "group"];

/// The rows of one portion.
pub(crate) type Rows = Box<dyn Iterator<Item = serde_json::Result<Value>>>;

pub(crate) fn rows(rows: Vec<impl Serialize + 'static>) -> Rows {
    Box::new(rows.into_iter().map(serde_json::to_value))
}

/// Whether a row of this name stands for those of other portions.
pub(crate) fn is_stand_in(name: &str) -> bool {
    [OTHER_SPANS, OTHER_KERNELS].contains(&name)
}

/// A list that is empty in the document, and whose rows come in portions.
pub(crate) struct LongList<'a> {
    key: &'static str,
    first: RefCell<Option<Rows>>,
    /// How many portions follow the first, unless that has no stand-in.
    more: usize,
    /// Gives one of those, counting from 0.
    read_more: Box<dyn Fn(usize) -> Result<Rows> + 'a>,
}

impl<'a> LongList<'a> {
    pub(crate) fn new(
        key: &'static str,
        first: Rows,
        more: usize,
        read_more: impl Fn(usize) -> Result<Rows> + 'a,
    ) -> Self {
        Self { key, first: RefCell::new(Some(first)), more, read_more: Box::new(read_more) }
    }
}

/// Prints `document`, which is an object, with `lists` in their places.
pub(crate) fn print_json(document: &impl Serialize, lists: &[LongList]) -> Result<()> {
    files::print_json(&Document { document: serde_json::to_value(document)?, lists })
}

struct Document<'a, 'b> {
    document: Value,
    lists: &'a [LongList<'b>],
}

impl Serialize for Document<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for (key, value) in self.document.as_object().into_iter().flatten() {
            match self.lists.iter().find(|list| list.key == key) {
                Some(list) => object.serialize_entry(key, list)?,
                None => object.serialize_entry(key, value)?,
            }
        }
        object.end()
    }
}

impl Serialize for LongList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stands_in = |row: &Value| row["name"].as_str().is_some_and(is_stand_in);
        let identity = |row: &Value| IDENTITY.map(|field| row[field].to_string()).join(",");
        let mut list = serializer.serialize_seq(None)?;
        let mut printed_first = HashSet::new();
        let mut more = 0;
        for row in self.first.take().into_iter().flatten() {
            let row = row.map_err(S::Error::custom)?;
            if stands_in(&row) {
                more = self.more;
            } else {
                printed_first.insert(identity(&row));
                list.serialize_element(&row)?;
            }
        }
        for portion in 0..more {
            let rows = (self.read_more)(portion);
            for row in rows.map_err(|error| S::Error::custom(format_args!("{error:#}")))? {
                let row = row.map_err(S::Error::custom)?;
                if !stands_in(&row) && !printed_first.contains(&identity(&row)) {
                    list.serialize_element(&row)?;
                }
            }
        }
        list.end()
    }
}
