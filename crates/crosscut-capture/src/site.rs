//! Finds the ID of the site that is calling, so that a call journals only a number.
//!
//! A *site* is all that repeated calls have in common: the operation, the queue and the stack. Each
//! call walks its stack and hashes those three. If the thread has seen that hash, it has the site's
//! ID. Otherwise it writes the site's definition first.
//!
//! Nothing is shared between threads, so there is no lock, and two threads define a site twice.

use std::{cell::RefCell, hash::BuildHasher};

use crosscut_journal::{Journal, Stream, with_stream};
use crosscut_unwind::OwnStack;
use crosscut_verbosity::ProfilingVerbosity;
use foldhash::fast::FixedState;

use crate::{
    definitions::{Definitions, WalkedStack},
    operation::{Operation, Queue},
};

thread_local! {
    static SITES: RefCell<ThreadSites> = RefCell::default();
}

#[derive(Default)]
struct ThreadSites {
    walker: Option<OwnStack>,
    /// The latest stack, innermost first. It is kept only for its room.
    frames: Vec<u64>,
    definitions: Definitions,
}

/// Gives `write` the thread's stream and the ID of the site that is calling.
#[inline]
pub(crate) fn at_site<T>(
    journal: &'static Journal,
    operation: &Operation<'_>,
    queue: Option<&Queue>,
    write: impl Fn(&mut Stream, u32) -> Option<T>,
) -> Option<T> {
    let has_names = journal.settings().verbosity != ProfilingVerbosity::None;
    let has_stack = has_names && journal.settings().enqueue_stacks;
    let operation = Operation { kernel: operation.kernel.filter(|_| has_names), ..*operation };
    let identity = (
        operation.function.as_ptr(),
        operation.blocks,
        queue.and_then(|queue| queue.id).unwrap_or(0),
        operation.kernel.map_or(operation.kind.as_ptr().addr() as u64, |kernel| kernel.hash),
    );

    with_thread_sites(|ThreadSites { walker, frames, definitions }| {
        let mut walker = has_stack.then(|| walker.get_or_insert_with(OwnStack::new));
        let (hash, known_id, is_complete) = loop {
            let is_complete = walker.as_mut().is_none_or(|walker| walker.walk(frames));
            let hash = FixedState::default().hash_one((identity, &frames));
            let known_id = definitions.site_id(hash);
            // A new site may lie in a library that was loaded since the last look. If libraries
            // have changed, old addresses may mean other code, and the stack is walked again.
            if known_id.is_some() || !walker.as_mut().is_some_and(|walker| walker.refresh()) {
                break (hash, known_id, is_complete);
            }
            definitions.forget_sites();
        };
        with_stream(journal, |stream| {
            let id = match known_id {
                Some(id) if definitions.hold_in(stream) => id,
                _ => {
                    let stack = walker.map(|walker| WalkedStack { walker, frames, is_complete });
                    definitions.define_site(stream, hash, &operation, queue, stack)?
                }
            };
            write(stream, id)
        })
    })
}

/// Exit handlers and destructors run after the thread's own are gone, so they get blank ones.
#[inline(always)]
fn with_thread_sites<T>(mut work: impl FnMut(&mut ThreadSites) -> T) -> T {
    match SITES.try_with(|sites| sites.try_borrow_mut().map(|mut sites| work(&mut sites))) {
        Ok(Ok(result)) => result,
        _ => with_blank_sites(&mut work),
    }
}

#[cold]
fn with_blank_sites<T>(work: &mut dyn FnMut(&mut ThreadSites) -> T) -> T {
    work(&mut ThreadSites::default())
}
