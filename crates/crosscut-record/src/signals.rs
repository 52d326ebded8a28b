//! Takes the signals that would end the recorder, and tells which of them the program did not get.

use std::{
    ffi::c_int,
    fs::{self, File},
    io::{self, Read},
    mem,
    os::fd::{AsFd, BorrowedFd, FromRawFd},
    process::{Child, Command, Stdio},
    ptr, thread,
    time::Duration,
};

use libc::{
    SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
};

/// Those that users and batch schedulers send to a job.
const RELAYED: [c_int; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
/// A scheduler signals a job's processes one after another.
const STRAGGLER_WAIT: Duration = Duration::from_millis(30);

/// While this lives, those signals wait to be read.
pub(crate) struct Signals {
    queue: File,
    inherited_mask: libc::sigset_t,
    inherited_child_handler: libc::sighandler_t,
    witness: Option<Child>,
}

impl Signals {
    pub(crate) fn take() -> io::Result<Self> {
        // SAFETY: all zeros is an empty set, and the descriptor is new.
        unsafe {
            let (mut taken, mut inherited_mask) = mem::zeroed();
            for signal in RELAYED.into_iter().chain([SIGCHLD, SIGXFSZ]) {
                libc::sigaddset(&raw mut taken, signal);
            }
            let descriptor =
                libc::signalfd(-1, &raw const taken, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK);
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const taken, &raw mut inherited_mask);
            // If SIGCHLD stayed ignored, the program's exit status would be thrown away.
            let inherited_child_handler = libc::signal(SIGCHLD, libc::SIG_DFL);
            Ok(Self {
                queue: File::from_raw_fd(descriptor),
                inherited_mask,
                inherited_child_handler,
                witness: None,
            })
        }
    }

    /// Gives the calling process the state that the recorder inherited. It is safe after a fork.
    pub(crate) fn restore(&self) {
        // SAFETY: these are what was there before.
        unsafe {
            libc::signal(SIGCHLD, self.inherited_child_handler);
            libc::pthread_sigmask(
                libc::SIG_SETMASK,
                &raw const self.inherited_mask,
                ptr::null_mut(),
            );
        }
    }

    /// Starts an idle process beside the program, which inherits the blocked signals. One that is
    /// pending there went to the whole job, and passing it on would give it to the program twice.
    pub(crate) fn post_witness(&mut self) {
        self.dismiss_witness();
        self.witness = Command::new("cat")
            .env_remove("LD_PRELOAD")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
    }

    fn dismiss_witness(&mut self) {
        self.witness.take().map(|mut witness| witness.kill().and_then(|()| witness.wait()));
    }

    /// The signals that have arrived, each with whether a terminal sent it.
    pub(crate) fn read(&mut self) -> Vec<(c_int, bool)> {
        let (mut arrived, mut record) = (Vec::new(), [0; size_of::<libc::signalfd_siginfo>()]);
        while self.queue.read_exact(&mut record).is_ok() {
            // SAFETY: the kernel wrote one of these, which are all integers.
            let info: libc::signalfd_siginfo = unsafe { mem::transmute(record) };
            arrived.push((info.ssi_signo.cast_signed(), info.ssi_code == libc::SI_KERNEL));
        }
        arrived.retain(|(signal, _)| RELAYED.contains(signal));
        arrived
    }

    /// The signals that were sent to the recorder alone.
    pub(crate) fn read_unshared(&mut self) -> Vec<c_int> {
        let mut arrived = self.read();
        if arrived.is_empty() {
            return Vec::new();
        }
        thread::sleep(STRAGGLER_WAIT);
        // The witness speaks for all that has come until it is replaced.
        arrived.extend(self.read());
        let pending = self.witness.as_ref().and_then(|witness| pending_signals(witness.id()));
        if pending != Some(0) {
            self.post_witness();
        }
        let is_shared = |signal: c_int, by_terminal| {
            pending.map_or(by_terminal, |set| set >> (signal - 1) & 1 == 1)
        };
        arrived
            .into_iter()
            .filter(|&(signal, by_terminal)| !is_shared(signal, by_terminal))
            .map(|(signal, _)| signal)
            .collect()
    }
}

fn pending_signals(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?.trim(), 16)
        .ok()
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.queue.as_fd()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.dismiss_witness();
        self.read();
        self.restore();
    }
}

/// Runs `spawn` so that the thread that it starts takes none of the program's signals.
pub(crate) fn with_all_blocked<T>(spawn: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is an empty set, and the mask is put back as it was.
    unsafe {
        let (mut all, mut before) = mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const all, &raw mut before);
        let spawned = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        spawned
    }
}
