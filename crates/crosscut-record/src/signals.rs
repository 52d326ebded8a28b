//! Takes the signals that would end or stop the recorder, and tells which of them the program did not get.
//!
//! The recorder must outlive the program to save its trace, so it blocks those signals and reads them
//! from a descriptor. One that was sent to the recorder alone is passed on. One that was sent to the
//! whole job, as Ctrl-C is, must not be, or the program would get it twice.
//!
//! The kernel does not say which it was. So an idle process, the *witness*, runs in the job with the
//! same signals blocked. A signal that is pending there too went to the whole job.

use std::{
    ffi::c_int,
    fs::File,
    io::{self, Read},
    mem,
    os::fd::{AsFd, BorrowedFd, FromRawFd},
    process::{Child, Command, Stdio},
    ptr, thread,
    time::Duration,
};

use libc::{
    SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU,
    SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
};

use crate::processes::Status;

/// Those that users and batch schedulers send to a job.
const RELAYED: [c_int; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
/// The recorder stops only when the program does. Of these, only the first is passed on.
const JOB_CONTROL: [c_int; 4] = [SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT];
/// A scheduler signals a job's processes one after another.
const STRAGGLER_WAIT: Duration = Duration::from_millis(30);

/// While this lives, those signals wait to be read.
pub(crate) struct Signals {
    queue: File,
    inherited_mask: libc::sigset_t,
    inherited_child_handler: libc::sighandler_t,
    witness: Option<Child>,
    /// Those that have been taken from the kernel and not yet acted on.
    arrived: Vec<Arrival>,
    was_continued: bool,
    /// Whether a SIGINT has ever arrived.
    pub(crate) was_interrupted: bool,
}

/// A signal that the recorder was sent.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(crate) signal: c_int,
    pub(crate) is_from_terminal: bool,
}

impl Signals {
    /// `follows_child` is for a recorder that launches its program.
    pub(crate) fn take(follows_child: bool) -> io::Result<Self> {
        // SAFETY: all zeros is an empty set, and the descriptor is new.
        unsafe {
            let (mut taken, mut inherited_mask) = mem::zeroed();
            let job_control = JOB_CONTROL.into_iter().filter(|_| follows_child);
            for signal in RELAYED.into_iter().chain([SIGCHLD, SIGXFSZ]).chain(job_control) {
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
                arrived: Vec::new(),
                was_continued: false,
                was_interrupted: false,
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
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
    }

    fn dismiss_witness(&mut self) {
        self.witness.take().map(|mut witness| witness.kill().and_then(|()| witness.wait()));
    }

    fn receive(&mut self) {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        while self.queue.read_exact(&mut record).is_ok() {
            // SAFETY: the kernel wrote one of these, which are all integers.
            let info: libc::signalfd_siginfo = unsafe { mem::transmute(record) };
            let signal = info.ssi_signo.cast_signed();
            self.was_interrupted |= signal == SIGINT;
            if signal == SIGCONT {
                // As in the kernel, it cancels a stop that has not happened yet.
                self.arrived.retain(|earlier| earlier.signal != SIGTSTP);
                self.was_continued = true;
            } else if signal == SIGTSTP || RELAYED.contains(&signal) {
                let is_from_terminal = info.ssi_code == libc::SI_KERNEL;
                self.arrived.push(Arrival { signal, is_from_terminal });
            }
        }
    }

    /// The signals that have arrived and that the program should have too.
    pub(crate) fn read(&mut self) -> Vec<Arrival> {
        self.receive();
        mem::take(&mut self.arrived)
    }

    /// Whether a SIGCONT has arrived since this was last asked.
    pub(crate) fn take_continuation(&mut self) -> bool {
        self.receive();
        mem::take(&mut self.was_continued)
    }

    /// Those of [`read`](Self::read) that the program did not get.
    ///
    /// `has_left_job` tells whether the program has a process group of its own. It is asked after the
    /// signals are taken: the program may leave at any moment, and an earlier "no" would lose a
    /// signal that came once it had left.
    pub(crate) fn read_missed(&mut self, has_left_job: impl Fn() -> bool) -> Vec<Arrival> {
        self.receive();
        if self.arrived.is_empty() || has_left_job() {
            return mem::take(&mut self.arrived);
        }
        thread::sleep(STRAGGLER_WAIT);
        // The witness speaks for all that has come until it is replaced.
        let mut arrived = self.read();
        let pending = self.witness.as_ref().and_then(|witness| pending_signals(witness.id()));
        if pending != Some(0) {
            self.post_witness();
        }
        arrived.retain(|&Arrival { signal, is_from_terminal }| {
            // A SIGCONT clears the witness's SIGTSTP, but a terminal signals the whole job anyway.
            let is_shared = match pending {
                Some(set) if signal != SIGTSTP || !is_from_terminal => set >> (signal - 1) & 1 == 1,
                _ => is_from_terminal,
            };
            !is_shared
        });
        arrived
    }
}

fn pending_signals(pid: u32) -> Option<u64> {
    u64::from_str_radix(Status::read(pid)?.field("ShdPnd")?, 16).ok()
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
