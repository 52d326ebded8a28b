//! Finds the ID of the site that is calling, so that a call journals only a number.
//!
//! A *site* is all that repeated calls have in common: the operation, the queue and the stack, with Python's frames. Each
//! call walks its stack and hashes those three. If the thread has seen that hash, it has the site's
//! ID. Otherwise it writes the site's definition first.
//!
//! Nothing is shared between threads, so there is no lock, and two threads define a site twice.

use std::{
    cell::RefCell,
    hash::{BuildHasher, Hash, Hasher},
};

use crosscut_journal::{Journal, Stream, with_stream};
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
    /// `None` until a stack is first wanted. It is boxed because a preloaded library's thread-local
    /// storage is taken from every thread's stack.
    stack: Option<Box<WalkedStack>>,
    definitions: Definitions,
}

/// Whether kernels' names are wanted.
#[inline]
pub fn wants_names(journal: &Journal) -> bool {
    journal.settings().verbosity != ProfilingVerbosity::None
}

/// Gives `write` the thread's stream and the ID of the site that is calling.
#[inline(always)]
pub(crate) fn at_site<T>(
    journal: &'static Journal,
    operation: &Operation<'_>,
    queue: Option<&Queue>,
    write: impl Fn(&mut Stream, u32) -> Option<T>,
) -> Option<T> {
    let has_names = wants_names(journal);
    let has_stack = has_names && journal.settings().enqueue_stacks;
    let kernel = operation.kernel.filter(|_| has_names);
    // Names are static, so their addresses tell them apart.
    let call_hash = FixedState::default().hash_one((
        operation.function.as_ptr().addr() as u64,
        kernel.map_or(operation.kind.as_ptr().addr() as u64, |kernel| kernel.hash),
        queue.and_then(|queue| queue.id).unwrap_or(0),
        operation.blocks,
    ));

    with_thread_sites(
        #[inline(always)]
        |sites| {
            let hash = if has_stack { sites.walk_and_hash(call_hash) } else { call_hash };
            with_stream(
                journal,
                #[inline(always)]
                |stream| {
                    let id = match sites.definitions.site_id(hash) {
                        Some(id) if sites.definitions.hold_in(stream) => id,
                        _ => {
                            let operation = Operation { kernel, ..*operation };
                            let stack = sites.stack.as_deref_mut().filter(|_| has_stack);
                            sites.definitions.define_site(stream, hash, &operation, queue, stack)?
                        }
                    };
                    write(stream, id)
                },
            )
        },
    )
}

impl ThreadSites {
    /// Walks the stack, and gives the hash of the whole site.
    #[inline(never)]
    fn walk_and_hash(&mut self, call_hash: u64) -> u64 {
        let stack = &mut **self.stack.get_or_insert_with(|| WalkedStack::new().into());
        loop {
            let WalkedStack { walker, native, python, is_complete } = stack;
            *is_complete = walker.walk(native);
            if let Err(refusal) = python.read(walker.space(), native, *is_complete) {
                crate::note(&refusal.into());
            }
            let mut hasher = FixedState::default().build_hasher();
            (call_hash, native.addresses()).hash(&mut hasher);
            python.hash_frames(&mut hasher);
            let hash = hasher.finish();
            // A new site may lie in a library that was loaded since the last look. If libraries
            // have changed, old addresses may mean other code, and the stack is walked again.
            if self.definitions.site_id(hash).is_some() || !stack.walker.refresh() {
                return hash;
            }
            self.definitions.forget_sites();
        }
    }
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
