//! Stacks interned as a prefix tree.

use std::{hash::Hash, num::NonZeroU32};

use indexmap::IndexSet;

use crate::FrameInfo;

/// A non-empty stack in a [`StackTable`]. The empty stack is `None`, which takes no more room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StackId(NonZeroU32);

impl StackId {
    /// Its position in the table. A parent's is always lower than its children's.
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    fn at(index: usize) -> Self {
        let number = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        Self(number.expect("a stack table holds fewer than 2^32 stacks"))
    }
}

/// Stores each distinct stack once, as its innermost frame and the stack beneath that.
///
/// Methods that take a [`StackId`] may panic if it came from another table.
#[derive(Clone, Debug)]
pub struct StackTable<F = FrameInfo> {
    nodes: IndexSet<(Option<StackId>, F), foldhash::fast::RandomState>,
}

impl<F> StackTable<F> {
    /// An empty table.
    pub fn new() -> Self {
        Self { nodes: IndexSet::default() }
    }

    /// The number of distinct stacks, prefixes included.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether no stack has been interned.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The innermost frame of `stack`.
    pub fn frame(&self, stack: StackId) -> &F {
        &self.nodes[stack.index()].1
    }

    /// `stack` without its innermost frame.
    pub fn parent(&self, stack: StackId) -> Option<StackId> {
        self.nodes[stack.index()].0
    }

    /// The frames of `stack`, innermost first.
    pub fn frames(&self, stack: impl Into<Option<StackId>>) -> impl Iterator<Item = &F> {
        std::iter::successors(stack.into(), |&stack| self.parent(stack))
            .map(|stack| self.frame(stack))
    }

    /// Every stack with its parent and its innermost frame, parents first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (StackId, Option<StackId>, &F)> {
        self.nodes.iter().enumerate().map(|(i, (parent, frame))| (StackId::at(i), *parent, frame))
    }
}

impl<F: Hash + Eq> StackTable<F> {
    /// The stack made by calling `frame` from `parent`.
    pub fn push(&mut self, parent: Option<StackId>, frame: F) -> StackId {
        assert!(self.holds(parent), "the parent belongs to another stack table");
        StackId::at(self.nodes.insert_full((parent, frame)).0)
    }

    /// The stack of these frames, given outermost first.
    pub fn intern(&mut self, frames: impl IntoIterator<Item = F>) -> Option<StackId> {
        frames.into_iter().fold(None, |parent, frame| Some(self.push(parent, frame)))
    }

    /// Whether `stack` can be looked up here.
    pub fn holds(&self, stack: Option<StackId>) -> bool {
        stack.is_none_or(|stack| stack.index() < self.len())
    }
}

impl<F> Default for StackTable<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: PartialEq> PartialEq for StackTable<F> {
    fn eq(&self, other: &Self) -> bool {
        self.nodes.iter().eq(&other.nodes)
    }
}

impl<F: Eq> Eq for StackTable<F> {}

#[cfg(feature = "serde")]
impl<F: serde::Serialize> serde::Serialize for StackTable<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.nodes)
    }
}

#[cfg(feature = "serde")]
impl<'de, F: serde::Deserialize<'de> + Hash + Eq> serde::Deserialize<'de> for StackTable<F> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = Self::new();
        for (parent, frame) in Vec::<(Option<StackId>, F)>::deserialize(deserializer)? {
            if !table.holds(parent) || !table.nodes.insert((parent, frame)) {
                return Err(serde::de::Error::custom("a stack is repeated or precedes its parent"));
            }
        }
        Ok(table)
    }
}
