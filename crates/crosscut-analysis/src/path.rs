//! The chain of work that decides how long a run takes, and what changing that work would save.
//!
//! Both come from one [`graph`]. Its nodes are the moments at which a thread launches, stops waiting
//! or wakes another, and the runs of commands. Its edges say what each had to wait for.
//!
//! - The *critical path* is found by a [`walk`] back from the end, which at each node follows the edge
//!   that was met last. The pieces of that walk tile the window, so they add up to it.
//! - A [`replay`] goes forward with some durations changed, and gives the new end.
//!
//! A large trace's graph would not fit in memory. So it is built in [slices](density) of time, each
//! of which starts from the few nodes of the one before that it can refer to. Those starts are kept,
//! and a slice is built again whenever it is needed.

mod course;
mod density;
mod ends;
mod graph;
mod helpers;
mod link;
mod parts;
mod replay;
mod steps;
mod walk;

use std::{borrow::Cow, ops::Range};

use crosscut_trace::Source;

pub use self::{
    course::{PathStep, StepKind},
    parts::{CriticalPath, PathKind, PathPart},
};
pub(crate) use self::{
    density::Density,
    parts::Subject,
    replay::{Saving, Scenario, SiteScale},
};
use self::{
    ends::End,
    helpers::Leaders,
    link::Linker,
    replay::Replay,
    walk::{Piece, Trail, Walk},
};
use crate::{context::Context, intervals::Interval};

/// The graph of a whole window.
pub(crate) struct Dependencies<'a, S> {
    source: &'a S,
    context: &'a Context<'a>,
    ends: Vec<End>,
    leaders: Vec<Leaders>,
    /// The slices before the last: the times of each, with what it starts from.
    earlier: Vec<(Range<u64>, Linker)>,
    /// The last slice, whole. Most traces have no other.
    last: Linker,
}

impl<'a, S: Source> Dependencies<'a, S> {
    pub(crate) fn new(
        source: &'a S,
        context: &'a Context<'a>,
        density: Density,
    ) -> Result<Self, S::Error> {
        let ends = ends::of_each_rank(context, density.last_launches());
        let leaders = ends.iter().map(|end| Leaders::new(context, end)).collect();
        let mut this = Self {
            source,
            context,
            ends,
            leaders,
            earlier: Vec::new(),
            last: Linker::new(context.trace),
        };
        let mut from_ns = 0;
        for to_ns in density.boundaries() {
            let slice = (from_ns..to_ns, this.last.clone());
            this.last = this.build(&slice)?.into_start_of_next();
            this.earlier.push(slice);
            from_ns = to_ns;
        }
        this.last = this.build(&(from_ns..u64::MAX, this.last.clone()))?;
        Ok(this)
    }

    pub(crate) fn critical_path(&self) -> Result<CriticalPath, S::Error> {
        parts::name(self.source, self.context, self.walk(|_, _| {})?)
    }

    pub(crate) fn for_each_step(&self, mut visit: impl FnMut(PathStep)) -> Result<(), S::Error> {
        let mut step = |kind, (start_ns, end_ns)| visit(PathStep { start_ns, end_ns, kind });
        let trail = self.walk(|piece, interval| step(piece.into(), interval))?;
        for (thread, times) in trail.work {
            times.iter().for_each(|interval| step(StepKind::Thread(thread), interval));
        }
        Ok(())
    }

    fn walk(&self, observer: impl FnMut(Piece, Interval)) -> Result<Trail, S::Error> {
        let mut walk = Walk::new(self.context, &self.last, &self.ends, observer);
        for index in (0..=self.earlier.len()).rev() {
            if !walk.is_over() {
                walk.through(&self.slice(index)?.graph);
            }
        }
        Ok(walk.finish())
    }

    /// What each scenario would save.
    pub(crate) fn replay(&self, scenarios: &[&Scenario]) -> Result<Vec<Saving>, S::Error> {
        let mut replays: Vec<_> =
            scenarios.iter().map(|it| Replay::new(self.context, it)).collect();
        for index in (0..=self.earlier.len()).filter(|_| !scenarios.is_empty()) {
            let slice = self.slice(index)?;
            replays.iter_mut().for_each(|replay| replay.through(&slice.graph));
        }
        Ok(replays.iter().map(|replay| replay.saving(&self.last, &self.ends)).collect())
    }

    fn slice(&self, index: usize) -> Result<Cow<'_, Linker>, S::Error> {
        match self.earlier.get(index) {
            Some(slice) => self.build(slice).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.last)),
        }
    }

    fn build(&self, (times, start): &(Range<u64>, Linker)) -> Result<Linker, S::Error> {
        let mut linker = start.clone();
        let steps = steps::read(self.source, self.context, &self.ends, &self.leaders, times)?;
        linker.add(self.context, steps);
        Ok(linker)
    }
}
