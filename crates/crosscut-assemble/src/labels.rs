//! The names of spans and marks, which one stream can use before another is read that defines them.

use crosscut_journal as journal;
use crosscut_names::OperatorRange;
use crosscut_trace::{Id, Label};
use foldhash::HashMap;

use crate::interner::Interner;

/// Stands for a name whose definition is not in the journal.
pub(crate) const LOST_NAME: &str = "[name lost]";

/// A label as a stream gave it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum RawLabel {
    /// By one of the journal's IDs.
    Numbered(u32),
    /// In full. Its category may be named only later. `shapes` were part of a PyTorch operator's name.
    Spelt { name: String, shapes: Option<String>, domain: Option<String>, category: u32 },
}

pub(crate) type RawLabelId = Id<RawLabel>;

#[derive(Default)]
pub(crate) struct Labels {
    raw: Interner<RawLabel>,
    definitions: HashMap<u32, RawLabelId>,
    categories: HashMap<(Option<String>, u32), String>,
}

impl Labels {
    pub(crate) fn define(&mut self, id: u32, label: journal::Label<'_>) {
        let written = String::from_utf8_lossy(label.name);
        let OperatorRange { name, shapes } = OperatorRange::new(&written);
        let spelt = RawLabel::Spelt {
            name: name.into(),
            shapes: shapes.map(String::from),
            domain: label.domain.map(String::from),
            category: label.category,
        };
        self.definitions.insert(id, self.raw.intern(spelt));
    }

    /// The name that one of the journal's IDs stands for, if it was defined.
    pub(crate) fn text_of(&self, id: u32) -> Option<&str> {
        match &self.raw[*self.definitions.get(&id)?] {
            RawLabel::Spelt { name, .. } => Some(name),
            RawLabel::Numbered(_) => None,
        }
    }

    /// The shapes of an operator's inputs, if its label gave them.
    #[inline]
    pub(crate) fn shapes(&self, id: RawLabelId) -> Option<&str> {
        match &self.raw[id] {
            RawLabel::Spelt { shapes, .. } => shapes.as_deref(),
            RawLabel::Numbered(number) => self.shapes(*self.definitions.get(number)?),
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
            .unwrap_or_else(|| self.raw.intern(RawLabel::Numbered(id)))
    }

    /// Call this once every stream has been read.
    pub(crate) fn resolve(&self, id: RawLabelId) -> Label {
        match &self.raw[id] {
            RawLabel::Numbered(number) => self
                .definitions
                .get(number)
                .map_or_else(|| Label::new(LOST_NAME), |&defined| self.resolve(defined)),
            RawLabel::Spelt { name, domain, category, .. } => {
                let named = self.categories.get(&(domain.clone(), *category)).cloned();
                let mut label = Label::new(name.as_str());
                label.category = named.or_else(|| (*category != 0).then(|| category.to_string()));
                label.domain = domain.clone();
                label
            }
        }
    }
}
