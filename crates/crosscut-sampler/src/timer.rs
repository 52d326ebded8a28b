//! Receives the samples that programs take of themselves.

use std::{
    ffi::{CStr, OsString},
    fs::File,
    io,
    os::fd::{AsRawFd, BorrowedFd},
};

use crosscut_timer::{Notice, TRAY_VARIABLE, Tray};
use foldhash::HashMap;

use crate::{
    Change, Files, Observation, Sampler,
    tree::{Tree, Who, name_of, parent_of},
    truncation::MOST_STACK_BYTES,
};

/// A process whose stacks never unwind has its maps read again no more often than this.
const REREAD_NS: u64 = 20_000_000;

/// Samples each process that has the agent preloaded and [`variable`](Self::variable) set.
pub struct TimerSampler {
    tray: Tray,
    file: File,
    tree: Tree,
    programs: HashMap<u32, Program>,
    lost: u64,
}

#[derive(Default)]
struct Program {
    start_ns: u64,
    maps_read_ns: u64,
    thread_names: HashMap<u32, [u8; 16]>,
}

impl TimerSampler {
    /// Asks for a sample every `period_ns` of each thread's CPU time.
    pub fn new(period_ns: u64) -> io::Result<Self> {
        let (tray, file) = Tray::create(period_ns)?;
        Ok(Self { tray, file, tree: Tree::default(), programs: HashMap::default(), lost: 0 })
    }

    /// The environment variable that leads the agent here, with its value.
    pub fn variable(&self) -> (&'static str, OsString) {
        (TRAY_VARIABLE, format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into())
    }
}

impl Sampler for TimerSampler {
    fn drain(&mut self, sink: &mut dyn FnMut(Observation<'_>)) {
        let (tree, programs) = (&mut self.tree, &mut self.programs);
        self.tray.empty(|sample| {
            let who = Who { time_ns: sample.time_ns, pid: sample.pid, tid: sample.tid };
            let name =
                CStr::from_bytes_until_nul(&sample.name).unwrap_or_default().to_string_lossy();
            if !programs.contains_key(&who.pid)
                && let Some(parent_pid) =
                    parent_of(who.pid).filter(|pid| programs.contains_key(pid))
            {
                Who { time_ns: sample.program_ns, tid: who.pid, ..who }
                    .tell(sink, Change::Started { parent_pid, parent_tid: parent_pid });
            }
            let program = programs.entry(who.pid).or_default();
            if program.start_ns < sample.program_ns {
                *program = Program { start_ns: sample.program_ns, ..Program::default() };
                tree.processes.remove(&who.pid);
                let process_name = name_of(who.pid, who.pid);
                Who { time_ns: sample.program_ns, tid: who.pid, ..who }
                    .tell(sink, Change::Runs(process_name.as_deref().unwrap_or(&name)));
            }
            if program.thread_names.insert(who.tid, sample.name) != Some(sample.name) {
                who.tell(sink, Change::Named(&name));
            }
            let registers = Some(sample.registers);
            let walk =
                |tree: &mut Tree| tree.walk(who.pid, registers, sample.stack, MOST_STACK_BYTES);
            let mut truncation = walk(tree);
            if truncation.is_some() && who.time_ns > program.maps_read_ns + REREAD_NS / 4 {
                let has_more = tree.read_maps(who, sink);
                program.maps_read_ns = who.time_ns + if has_more { 0 } else { REREAD_NS };
                truncation = walk(tree);
            }
            tree.report(who, sample.weight, truncation, sink);
        });
        let lost = self.tray.notice(Notice::Lost);
        sink(Observation::Lost(lost.saturating_sub(std::mem::replace(&mut self.lost, lost))));
    }

    fn alarm(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn set_sampling(&mut self, _is_on: bool) {}

    fn finish(self: Box<Self>) -> (Files, Vec<String>) {
        let happened = |notice| self.tray.notice(notice) > 0;
        let warnings = [
            (
                !happened(Notice::Started),
                "CPU timers could not sample the program: it is static, or setuid, so nothing can be preloaded into it",
            ),
            (
                happened(Notice::SignalWanted),
                "CPU timers stopped in a process that wanted SIGURG for itself, as Go programs do",
            ),
            (
                happened(Notice::NoTimer),
                "some threads have no samples, because no CPU timer could be made for them: there \
                 were over 4,096 in a process, or \"ulimit -i\" is too low",
            ),
            (
                happened(Notice::SmallSignalStack),
                "CPU timers stopped in threads whose own signal stack is too small for their signal",
            ),
        ];
        (
            self.tree.files,
            warnings
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, text)| text.into())
                .collect(),
        )
    }
}
