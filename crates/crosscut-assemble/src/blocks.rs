//! Gives each time that a thread was blocked its place.
//!
//! The recorder reads blocked threads' stacks about every 10 ms. A reading counts only if the switch
//! records show that the thread stayed blocked throughout.
//!
//! That places every long block, but only a sample of the short ones. A short block is met with a
//! chance in proportion to its length, as a CPU sample meets a function. So each one that was missed
//! takes the place of the nearest that was met, on its thread, under the same spans and of about
//! the same length. One such block's place can be wrong, but the totals by place come out right.

use crosscut_trace::{Activity, StackId};
use foldhash::HashMap;

use crate::{
    schedule::{History, Place},
    scopes::Scopes,
};

/// A longer block is not missed by chance, so no other can stand for it.
const LONGEST_SAMPLED_NS: u64 = 50_000_000;

/// What like blocks share: their open spans, and the size class of their lengths.
type Likeness = (Option<StackId>, u32);

/// A time in which a thread did not run, and was not preempted.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
}

/// The blocks whose stacks were read, for one thread.
pub(crate) struct Places {
    /// By scope and by the power of two of their length, each list in order of time.
    alike: HashMap<Likeness, Vec<(Block, Place)>>,
}

impl Block {
    pub(crate) fn length_ns(self) -> u64 {
        self.end_ns - self.start_ns
    }

    fn size_class(self) -> u32 {
        self.length_ns().max(1).ilog2()
    }
}

/// A thread's blocks, in order. A polled state is part of the block next to it.
pub(crate) fn blocks(history: &History) -> impl Iterator<Item = Block> {
    let mut start_ns = None;
    history.switches.iter().filter_map(move |switch| {
        if switch.activity() == Some(Activity::Blocked) {
            start_ns.get_or_insert(switch.time_ns());
            return None;
        }
        Some(Block { start_ns: start_ns.take()?, end_ns: switch.time_ns() })
    })
}

impl Places {
    /// A block for which `is_own` is false, such as one inside a call of the device API, lends its
    /// place to no other.
    pub(crate) fn new(history: &History, scopes: &Scopes, is_own: impl Fn(Block) -> bool) -> Self {
        let mut alike = HashMap::<_, Vec<_>>::default();
        for block in blocks(history) {
            if let Some(place) = sighted_place(history, block).filter(|_| is_own(block)) {
                let key = (scopes.at(block.start_ns), block.size_class());
                alike.entry(key).or_default().push((block, place));
            }
        }
        Self { alike }
    }

    /// The place of a block that was not met, going by those that were.
    pub(crate) fn borrowed(&self, block: Block, scope: Option<StackId>) -> Option<Place> {
        if block.length_ns() > LONGEST_SAMPLED_NS {
            return None;
        }
        let class = block.size_class();
        let classes = [class, class + 1, class.saturating_sub(1)];
        let known = classes.into_iter().find_map(|class| self.alike.get(&(scope, class)))?;
        let later = known.partition_point(|(other, _)| other.start_ns < block.start_ns);
        let neighbours = known[later.saturating_sub(1)..].iter().take(2);
        let nearest = neighbours.min_by_key(|(other, _)| other.start_ns.abs_diff(block.start_ns));
        nearest.map(|&(_, place)| place)
    }
}

/// The place that was read during `block` itself.
pub(crate) fn sighted_place(history: &History, block: Block) -> Option<Place> {
    let first = history.sightings.partition_point(|sighting| sighting.from_ns < block.start_ns);
    let sighting = history.sightings.get(first)?;
    (sighting.to_ns <= block.end_ns).then_some(sighting.place)
}
