//! The names of spans and marks, which one stream can use before another is read that defines them.

use crosscut_journal as journal;
use crosscut_names::OperatorRange;
use crosscut_trace::{Id, Label};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::packed_set::PackedSet;

/// Stands for a name whose definition is not in the journal.
pub(crate) const LOST_NAME: &str = "[name lost]";

/// A label as a stream gave it.
#[derive(Serialize, Deserialize)]
pub(crate) enum RawLabel<'a> {
    /// By one of the journal's IDs.
    Numbered(u32),
    /// In full. Its category may be named only later. `shapes` were part of a PyTorch operator's name.
    Spelt { name: &'a str, shapes: Option<&'a str>, domain: Option<&'a str>, category: u32 },
}

pub(crate) type RawLabelId = Id<RawLabel<'static>>;

#[derive(Default)]
pub(crate) struct Labels {
    raw: PackedSet,
    definitions: HashMap<u32, RawLabelId>,
    categories: HashMap<(Option<String>, u32), String>,
}

impl Labels {
    pub(crate) fn define(&mut self, id: u32, label: journal::Label<'_>) {
        let written = String::from_utf8_lossy(label.name);
        let OperatorRange { name, shapes } = OperatorRange::new(&written);
        let spelt =
            RawLabel::Spelt { name, shapes, domain: label.domain, category: label.category };
        self.definitions.insert(id, Id::at(self.raw.intern(&spelt)));
    }

    #[inline]
    fn get(&self, id: RawLabelId) -> RawLabel<'_> {
        self.raw.get(id.index())
    }

    /// The name that one of the journal's IDs stands for, if it was defined.
    pub(crate) fn text_of(&self, id: u32) -> Option<&str> {
        match self.get(*self.definitions.get(&id)?) {
            RawLabel::Spelt { name, .. } => Some(name),
            RawLabel::Numbered(_) => None,
        }
    }

    /// The shapes of an operator's inputs, if its label gave them.
    #[inline]
    pub(crate) fn shapes(&self, id: RawLabelId) -> Option<&str> {
        match self.get(id) {
            RawLabel::Spelt { shapes, .. } => shapes,
            RawLabel::Numbered(number) => self.shapes(*self.definitions.get(&number)?),
        }
    }

    pub(crate) fn name_category(&mut self, domain: Option<&str>, number: u32, name: &str) {
        self.categories.insert((domain.map(String::from), number), name.into());
    }

    /// The label that `id` stands for now, or will once it is defined.
    #[inline]
    pub(crate) fn of(&mut self, id: u32) -> RawLabelId {
        self.definitions
            .get(&id)
            .copied()
            .unwrap_or_else(|| Id::at(self.raw.intern(&RawLabel::Numbered(id))))
    }

    /// Call this once every stream has been read.
    pub(crate) fn resolve(&self, id: RawLabelId) -> Label {
        match self.get(id) {
            RawLabel::Numbered(number) => self
                .definitions
                .get(&number)
                .map_or_else(|| Label::new(LOST_NAME), |&defined| self.resolve(defined)),
            RawLabel::Spelt { name, domain, category, .. } => {
                let domain = domain.map(String::from);
                let named = self.categories.get(&(domain.clone(), category)).cloned();
                let mut label = Label::new(name);
                label.category = named.or_else(|| (category != 0).then(|| category.to_string()));
                label.domain = domain;
                label
            }
        }
    }
}
