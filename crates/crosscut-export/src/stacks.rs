//! One table of stacks, in which a command's goes on through its spans to its kernel.

use crosscut_trace::{Id, Layer, Site, StackId, StackTable, Trace};
use foldhash::{HashMap, fast::RandomState};
use indexmap::IndexMap;

use crate::frames::{self, FrameKey, ShownFrame};

pub(crate) struct Stacks<'a> {
    trace: &'a Trace,
    has_scripts: bool,
    frames: IndexMap<FrameKey, ShownFrame<'a>, RandomState>,
    /// Its frames are places in `frames`. It begins with the trace's stacks, which keep their handles.
    table: StackTable<usize>,
    of_site: HashMap<Id<Site>, StackId>,
}

impl<'a> Stacks<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let mut stacks = Self {
            trace,
            has_scripts: frames::has_scripts(trace),
            frames: IndexMap::default(),
            table: StackTable::new(),
            of_site: HashMap::default(),
        };
        for (_, parent, &location) in trace.stacks.iter() {
            stacks.push(parent, FrameKey::Code(location));
        }
        stacks
    }

    pub(crate) fn of_sample(&mut self, stack: Option<StackId>) -> StackId {
        stack.unwrap_or_else(|| self.push(None, FrameKey::Unknown))
    }

    pub(crate) fn of_site(&mut self, id: Id<Site>) -> StackId {
        if let Some(&known) = self.of_site.get(&id) {
            return known;
        }
        let site = self.trace.sites[id];
        let spans: Vec<_> = self.trace.scopes.frames(site.scope).copied().collect();
        let mut stack = site.stack;
        for span in spans.into_iter().rev() {
            stack = Some(self.push(stack, FrameKey::Span(span)));
        }
        let stack = self.push(stack, FrameKey::Operation(site.operation));
        self.of_site.insert(id, stack);
        stack
    }

    pub(crate) fn of_layer(&mut self, layer: Id<Layer>) -> StackId {
        self.push(None, FrameKey::Layer(layer))
    }

    pub(crate) fn parent(&self, stack: StackId) -> Option<StackId> {
        self.table.parent(stack)
    }

    /// The innermost frame of `stack`.
    pub(crate) fn frame(&self, stack: StackId) -> &ShownFrame<'a> {
        &self.frames[*self.table.frame(stack)]
    }

    /// The frames of `stack`, innermost first.
    pub(crate) fn frames(&self, stack: StackId) -> impl Iterator<Item = &ShownFrame<'a>> {
        self.table.frames(stack).map(|&place| &self.frames[place])
    }

    /// Every stack's parent and innermost frame, in the order of their handles.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Option<StackId>, &ShownFrame<'a>)> {
        self.table.iter().map(|(_, parent, &place)| (parent, &self.frames[place]))
    }

    fn push(&mut self, parent: Option<StackId>, key: FrameKey) -> StackId {
        let entry = self.frames.entry(key);
        let place = entry.index();
        entry.or_insert_with(|| key.show(self.trace, self.has_scripts));
        self.table.push(parent, place)
    }
}
