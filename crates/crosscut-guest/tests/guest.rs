//! The calling thread is left as it was.

use std::{fs, hint::black_box, io, thread};

use crosscut_guest::{catching_panics, on_own_stack};

fn blocked_signals() -> String {
    let status = fs::read_to_string("/proc/thread-self/status").unwrap();
    status.lines().find(|line| line.starts_with("SigBlk")).unwrap().into()
}

#[test]
fn work_can_use_more_stack_than_its_thread_has() {
    let work = || on_own_stack(|| black_box(&[black_box(7u8); 300_000])[299_999]);
    let thread = thread::Builder::new().stack_size(32 << 10).spawn(work);
    assert_eq!(thread.unwrap().join().unwrap(), 7);
}

#[test]
fn errno_is_put_back() {
    fs::read("/").unwrap_err();
    on_own_stack(|| fs::read("/no/such/file").unwrap_err());
    assert_eq!(io::Error::last_os_error().kind(), io::ErrorKind::IsADirectory);
}

#[test]
fn signals_are_blocked_only_meanwhile_even_after_a_panic() {
    let before = blocked_signals();
    assert_ne!(on_own_stack(blocked_signals), before);
    assert_eq!(catching_panics(|| on_own_stack(|| panic!("a bug"))), None::<()>);
    assert_eq!(blocked_signals(), before);
}
