//! Runs the journal's [`ReadAhead`] on a thread of its own, since it can take longer than samples
//! can wait.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use crosscut_journal::{Journal, ReadAhead};

const BUSY_PAUSE: Duration = Duration::from_millis(5);
const IDLE_PAUSE: Duration = Duration::from_millis(25);

/// Reads ahead in `journal` for as long as `work` runs.
pub(crate) fn during<T>(journal: &Journal, work: impl FnOnce() -> T) -> T {
    let (is_working, until_done) = mpsc::channel::<()>();
    let mut read_ahead = ReadAhead::new(journal);
    let look_until_done = move || {
        let mut pause = IDLE_PAUSE;
        while until_done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = if read_ahead.look() { BUSY_PAUSE } else { IDLE_PAUSE };
        }
    };
    thread::scope(|scope| {
        // Without the thread, the program's writes are only slower.
        let _ = thread::Builder::new().spawn_scoped(scope, look_until_done);
        let result = work();
        drop(is_working);
        result
    })
}
