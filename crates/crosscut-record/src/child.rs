//! The program's process, which waits before its `exec` until everything is watching it.

use std::{
    ffi::{CString, OsString, c_char, c_int},
    io::{self, PipeReader, PipeWriter, Read, Write},
    mem,
    os::{fd::AsRawFd, unix::ffi::OsStringExt},
    ptr,
    time::Duration,
};

use crosscut_journal::Ending;
use rustix::process::{self, Pid, WaitId, WaitIdOptions};

use crate::{Error, environment::Environment, inherited, signals::Signals};

/// A child that has not yet run anything. Dropping it ends it.
pub(crate) struct Waiting {
    pub(crate) child: Child,
    program: String,
    go: Option<PipeWriter>,
    failure: PipeReader,
}

#[derive(Clone, Copy)]
pub(crate) struct Child(libc::pid_t);

/// The CPU time of a process and of the children that it waited for.
pub(crate) struct CpuTime {
    pub(crate) user: Duration,
    pub(crate) system: Duration,
}

impl Waiting {
    pub(crate) fn fork(
        command: &[OsString],
        environment: &Environment,
        signals: &Signals,
    ) -> Result<Self, Error> {
        let program = command.first().map(|program| program.to_string_lossy().into_owned());
        let program =
            program.ok_or_else(|| Error::InvalidOption("there is no command to run".into()))?;
        let start = || {
            let (arguments, variables) =
                (c_strings(command.iter().cloned())?, c_strings(environment.assignments())?);
            let [arguments, variables] = [&arguments, &variables].map(|strings| pointers(strings));
            let ((mut gate, go), (failure, mut report)) = (io::pipe()?, io::pipe()?);
            // SAFETY: the child makes only system calls, with lists that end in a null, and never returns.
            unsafe {
                match libc::fork() {
                    0 => {
                        libc::close(go.as_raw_fd());
                        if gate.read_exact(&mut [0]).is_ok() {
                            inherited::restore();
                            signals.restore();
                            libc::execvpe(arguments[0], arguments.as_ptr(), variables.as_ptr());
                            let _ = report.write_all(&(*libc::__errno_location()).to_ne_bytes());
                        }
                        libc::_exit(125)
                    }
                    -1 => Err(io::Error::last_os_error()),
                    pid => Ok(Self { child: Child(pid), program, go: Some(go), failure }),
                }
            }
        };
        start().map_err(|error| Error::System("start a process", error))
    }

    pub(crate) fn exec(mut self) -> Result<Child, Error> {
        let mut errno = [0; 4];
        // If the child has been killed meanwhile, that is how the program ended.
        let _ = self.go.as_mut().map(|go| go.write_all(&[0]));
        if self.failure.read_exact(&mut errno).is_err() {
            self.go = None;
            return Ok(self.child);
        }
        let program = mem::take(&mut self.program);
        Err(match c_int::from_ne_bytes(errno) {
            libc::ENOENT | libc::ENOTDIR => Error::ProgramNotFound(program),
            errno => Error::ProgramRefused(program, io::Error::from_raw_os_error(errno)),
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.go.take().is_some() {
            self.child.reap();
        }
    }
}

fn c_strings(texts: impl Iterator<Item = OsString>) -> io::Result<Vec<CString>> {
    texts.map(|text| Ok(CString::new(text.into_vec())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

impl Child {
    pub(crate) fn pid(self) -> u32 {
        self.0.cast_unsigned()
    }

    pub(crate) fn signal(self, signal: c_int) {
        // SAFETY: the child has not been waited for, so the ID is still its own.
        unsafe { libc::kill(self.0, signal) };
    }

    /// Its process group, if it has left the recorder's, as `timeout` does.
    pub(crate) fn own_group(self) -> Option<Pid> {
        process::getpgid(Pid::from_raw(self.0)).ok().filter(|group| *group != process::getpgrp())
    }

    /// The signal that has stopped it since this was last asked.
    pub(crate) fn new_stop(self) -> Option<c_int> {
        let id = WaitId::Pid(Pid::from_raw(self.0)?);
        process::waitid(id, WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).ok()??.stopping_signal()
    }

    /// Until it is [reaped](Self::reap), `/proc` still describes it.
    pub(crate) fn has_ended(self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = Pid::from_raw(self.0).map(|pid| process::waitid(WaitId::Pid(pid), options));
        !matches!(status, Some(Ok(None)))
    }

    /// Waits for it to end.
    pub(crate) fn reap(self) -> (Ending, CpuTime) {
        // SAFETY: all zeros is a valid `rusage`.
        let (mut status, mut usage): (c_int, libc::rusage) = unsafe { mem::zeroed() };
        // SAFETY: both pointers are to the variables above.
        let ending = match unsafe { libc::wait4(self.0, &raw mut status, 0, &raw mut usage) } {
            -1 => Ending::Left,
            _ if libc::WIFSIGNALED(status) => Ending::Killed(libc::WTERMSIG(status)),
            _ => Ending::Exited(libc::WEXITSTATUS(status)),
        };
        let [user, system] = [usage.ru_utime, usage.ru_stime]
            .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000));
        (ending, CpuTime { user, system })
    }
}
