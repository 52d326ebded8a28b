//! Finds the interpreter's state for a thread of another process.
//!
//! The interpreter knows a thread by its `pthread_t`. That is the address of the C library's own
//! record of the thread, which holds the ID that the kernel gave it.

use crate::{Memory, layout::Layout};

/// A longer list is taken to be one that changed while it was read.
const LONGEST_LIST: usize = 1 << 14;

/// Where that ID is in glibc's record, and in musl's.
#[cfg(target_arch = "x86_64")]
const ID_OFFSETS: [u64; 2] = [0x2d0, 0x30];
#[cfg(target_arch = "aarch64")]
const ID_OFFSETS: [u64; 2] = [0xd0, 0x20];

/// The members of a linked list, as far as it can be read.
fn list(memory: &impl Memory, first: Option<u64>, next: u64) -> impl Iterator<Item = u64> {
    let members = std::iter::successors(first, move |&member| memory.word(member, next));
    members.take_while(|&member| member != 0).take(LONGEST_LIST)
}

/// Whether `state` is that of the thread that has the ID `tid`, in its own PID namespace.
pub(crate) fn is_state_of(memory: &impl Memory, layout: &Layout, state: u64, tid: u32) -> bool {
    let Some(record) = memory.word(state, layout.thread_id) else { return false };
    ID_OFFSETS.iter().any(|&offset| memory.int(record, offset) == Some(tid.cast_signed()))
}

/// A thread has a state in each interpreter that it has entered. The newest comes first.
pub(crate) fn states_of(
    memory: &impl Memory,
    layout: &Layout,
    runtime: u64,
    tid: u32,
) -> impl Iterator<Item = u64> {
    let first = memory.word(runtime, layout.first_interpreter);
    let states = list(memory, first, layout.next_interpreter).flat_map(move |interpreter| {
        list(memory, memory.word(interpreter, layout.first_thread), layout.next_thread)
    });
    states.filter(move |&state| is_state_of(memory, layout, state, tid))
}
