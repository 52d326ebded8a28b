//! Stops the recorder while the program is stopped, so that a shell sees what it would see bare.
//!
//! The shell's child is the recorder, and it gives a prompt only when that child stops. The recorder
//! does not stop at Ctrl-Z itself, since the program may ignore it, or first restore the terminal.
//! It stops once the program has, by the same signal.
//!
//! `fg` and `bg` continue both. But someone can continue or kill the program alone, and a stopped
//! process cannot notice that. So a helper process watches the program meanwhile, and wakes the recorder.

use std::{ffi::c_int, fs::File, mem, ptr, thread, time::Duration};

use rustix::{
    process::{self, Pid, Signal, WaitOptions},
    termios,
};

use crate::{child::Child, processes, signals::Signals};

const WATCH_PERIOD: Duration = Duration::from_millis(20);

/// Call this when `signal` has stopped the program. It returns once the recorder runs again.
pub(crate) fn stop_with(program: Child, signal: c_int, signals: &mut Signals) {
    let terminal = File::open("/dev/tty").ok();
    // Without a terminal that is a scheduler's or a debugger's doing, and other processes of the
    // program may need the recorder meanwhile.
    if signal == libc::SIGSTOP && terminal.is_none() {
        return;
    }
    let foreground = || termios::tcgetpgrp(terminal.as_ref()?).ok();
    let own_group = program.own_group();
    let had_terminal = own_group.is_some() && foreground() == own_group;

    let Some(helper) = start_helper(program) else { return };
    // One from before the stop means nothing now.
    signals.take_continuation();
    stop_by(signal);
    let _ = process::kill_process(helper, Signal::KILL);
    let _ = process::waitpid(Some(helper), WaitOptions::empty());

    // The shell knows only of the recorder's process group.
    if let Some((terminal, group)) = terminal.as_ref().zip(own_group)
        && had_terminal
        && foreground() == Some(process::getpgrp())
    {
        let _ = termios::tcsetpgrp(terminal, group);
    }
    // In a process group that no shell looks after, the kernel discards the recorder's stop.
    if signals.take_continuation() && processes::is_stopped(program.pid()) {
        match own_group {
            Some(group) => _ = process::kill_process_group(group, Signal::CONT),
            None => program.signal(libc::SIGCONT),
        }
    }
}

/// The helper inherits the recorder's blocked signals, so those that are sent to the job leave it alone.
fn start_helper(program: Child) -> Option<Pid> {
    let recorder = process::getpid();
    // SAFETY: the child only reads `/proc`, sleeps and signals, and it never returns.
    let forked = unsafe { libc::fork() };
    if forked != 0 {
        return Pid::from_raw(forked.max(0));
    }
    while process::getppid() == Some(recorder) {
        thread::sleep(WATCH_PERIOD);
        // It goes on signalling, because the first may come before the recorder has stopped.
        if !processes::is_stopped(program.pid()) {
            let _ = process::kill_process(recorder, Signal::CONT);
        }
    }
    // SAFETY: this runs none of the recorder's exit handlers.
    unsafe { libc::_exit(0) }
}

fn stop_by(signal: c_int) {
    // SAFETY: all zeros is an empty set, and both the handler and the mask are put back.
    unsafe {
        let (mut only_this, mut before) = mem::zeroed();
        libc::sigaddset(&raw mut only_this, signal);
        let handler = libc::signal(signal, libc::SIG_DFL);
        // While it is blocked it merges with one that is pending, so the recorder stops only once.
        libc::raise(signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const only_this, &raw mut before);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        libc::signal(signal, handler);
    }
}
