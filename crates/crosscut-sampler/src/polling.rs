//! Follows threads' states by polling `/proc`, where perf_event is refused.
//!
//! A thread's `schedstat` holds its total time on a CPU, its total wait for one, and how often it got
//! one. If it was blocked at one poll and that count is the same at the next, it was blocked for all
//! the time between. Otherwise only the amounts are known: they are reported as *polled* states, in
//! a likely order, and what is neither running nor waiting counts as blocked.
//!
//! The kernel adds to the totals late, so they can grow by more than the time that has passed. The
//! excess is carried to the next poll, which keeps the sums right.

use std::{collections::BTreeSet, fs};

use crosscut_journal::{Notice, RunState, monotonic_ns};
use foldhash::HashMap;

use crate::{
    Change, Observation,
    blocked::BlockedStacks,
    notices,
    proc::{is_blocked, name_of, parent_of, threads_of},
    tree::{Sink, ThreadAt, Tree},
};

/// The pause after a poll is at least this long, and this many times what polling costs.
const LEAST_PAUSE_NS: u64 = 5_000_000;
const PAUSE_PER_COST: u64 = 10;

#[derive(Default)]
pub(crate) struct Poller {
    /// Each process, with its threads.
    processes: HashMap<u32, HashMap<u32, Account>>,
    /// All of the machine's processes, as of the last poll.
    listed: BTreeSet<u32>,
    stacks: BlockedStacks,
    /// When the last poll began, unless polling has been off since.
    polled_ns: Option<u64>,
    next_ns: u64,
    last_cost_ns: u64,
    has_read_any: bool,
}

/// A thread's `schedstat`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Totals {
    running_ns: u64,
    waiting_ns: u64,
    turns: u64,
}

/// What has been reported of a thread.
struct Account {
    reported: Totals,
    until_ns: u64,
    was_blocked: bool,
    has_stack: bool,
}

impl Poller {
    pub(crate) fn follow(&mut self, pid: u32) {
        self.processes.entry(pid).or_default();
    }

    /// Forgets the threads, so that the next poll is a new start.
    pub(crate) fn pause(&mut self) {
        self.processes.values_mut().for_each(HashMap::clear);
        self.polled_ns = None;
    }

    /// Reports what each thread has done since the last poll, if the next is due.
    ///
    /// `is_news` says whether a child process that it finds has yet to be reported.
    pub(crate) fn poll(
        &mut self,
        tree: &mut Tree,
        is_news: impl FnMut(u32) -> bool,
        sink: Sink<'_>,
    ) {
        let started_ns = monotonic_ns();
        if started_ns < self.next_ns {
            return;
        }
        self.find_children(self.polled_ns.unwrap_or(started_ns), is_news, sink);
        for (pid, mut earlier) in std::mem::take(&mut self.processes) {
            let mut threads = HashMap::default();
            for tid in threads_of(pid) {
                let account = self.poll_thread(pid, tid, earlier.remove(&tid), tree, sink);
                threads.extend(account.map(|account| (tid, account)));
            }
            for (tid, Account { until_ns, .. }) in earlier {
                sink(Observation::Switch { time_ns: until_ns, pid, tid, state: RunState::Unknown });
            }
            if !threads.is_empty() {
                self.processes.insert(pid, threads);
            }
        }

        let ended_ns = monotonic_ns();
        self.polled_ns = Some(started_ns);
        self.next_ns = ended_ns + self.pause_after(ended_ns - started_ns);
    }

    /// One dear poll, which loaded unwind tables or was preempted, says little of the next. So the
    /// cost of polling is taken as the lesser of the last two.
    fn pause_after(&mut self, cost_ns: u64) -> u64 {
        let usual_cost_ns = cost_ns.min(self.last_cost_ns);
        self.last_cost_ns = cost_ns;
        LEAST_PAUSE_NS.max(usual_cost_ns * PAUSE_PER_COST)
    }

    /// Looks at the parent of each process that is new on the machine.
    fn find_children(
        &mut self,
        since_ns: u64,
        mut is_news: impl FnMut(u32) -> bool,
        sink: Sink<'_>,
    ) {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids: BTreeSet<u32> =
            entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        let earlier = std::mem::replace(&mut self.listed, pids.clone());
        for &pid in pids.difference(&earlier) {
            if let Some(parent) = parent_of(pid).filter(|it| self.processes.contains_key(it)) {
                self.follow(pid);
                if is_news(pid) {
                    let started = Change::Started { parent_pid: parent, parent_tid: parent };
                    ThreadAt { time_ns: since_ns, pid, tid: pid }.report(sink, started);
                }
            }
        }
    }

    pub(crate) fn notices(&self) -> impl Iterator<Item = Notice> + use<> {
        let method = match self.has_read_any {
            true => notices::states_polled(),
            false => notices::no_states("perf_event is refused, and no poll of /proc saw a thread"),
        };
        [method].into_iter().chain(self.stacks.notice())
    }

    /// `None` if the thread has ended.
    fn poll_thread(
        &mut self,
        pid: u32,
        tid: u32,
        account: Option<Account>,
        tree: &mut Tree,
        sink: Sink<'_>,
    ) -> Option<Account> {
        let thread = ThreadAt { time_ns: monotonic_ns(), pid, tid };
        let Some(totals) = Totals::read(pid, tid) else {
            let time_ns = account?.until_ns;
            sink(Observation::Switch { time_ns, pid, tid, state: RunState::Unknown });
            return None;
        };
        self.has_read_any = true;
        let mut account = account.unwrap_or_else(|| {
            name_of(pid, tid).inspect(|name| thread.report(sink, Change::Named(name)));
            Account {
                // A thread that began since the last poll has done all its work since.
                reported: if self.polled_ns.is_some() { Totals::default() } else { totals },
                until_ns: self.polled_ns.unwrap_or(thread.time_ns),
                was_blocked: false,
                has_stack: false,
            }
        });
        if account.was_blocked && totals.turns == account.reported.turns {
            account.until_ns = thread.time_ns;
        } else {
            account.report(thread, totals, is_blocked(pid, tid) == Some(true), sink);
        }
        if account.was_blocked && !account.has_stack {
            account.has_stack = true;
            self.report_stack(thread, totals, tree, sink);
        }
        Some(account)
    }

    fn report_stack(&mut self, thread: ThreadAt, totals: Totals, tree: &mut Tree, sink: Sink<'_>) {
        let ThreadAt { pid, tid, .. } = thread;
        let mut sighting = self.stacks.look(tree, thread);
        // Nothing tells of new libraries here, but a stack that cannot be walked.
        if sighting.as_ref().is_some_and(|it| it.truncation.is_some())
            && tree.read_maps(thread, sink)
        {
            sighting = self.stacks.look(tree, thread);
        }
        if let Some(sighting) = sighting.filter(|_| Totals::read(pid, tid) == Some(totals)) {
            sighting.report(tree, thread, thread.time_ns, sink);
        }
    }
}

impl Account {
    /// Reports the states from the last poll up to the thread's time.
    fn report(&mut self, thread: ThreadAt, totals: Totals, is_blocked: bool, sink: Sink<'_>) {
        let ThreadAt { time_ns: now_ns, pid, tid } = thread;
        let elapsed_ns = now_ns.saturating_sub(self.until_ns);
        let running_ns = totals.running_ns.saturating_sub(self.reported.running_ns).min(elapsed_ns);
        let waiting_ns = totals.waiting_ns.saturating_sub(self.reported.waiting_ns);
        let waiting_ns = waiting_ns.min(elapsed_ns - running_ns);
        let rest_ns = elapsed_ns - running_ns - waiting_ns;
        // Blocked time goes next to the polls that saw the thread blocked, to share their stacks.
        let blocked_first_ns = match (self.was_blocked, is_blocked) {
            (true, true) => rest_ns / 2,
            (false, true) => 0,
            (_, false) => rest_ns,
        };

        let mut time_ns = self.until_ns;
        for (state, length_ns) in [
            (RunState::PolledBlocked, blocked_first_ns),
            (RunState::PolledPreempted, waiting_ns),
            (RunState::PolledRunning, running_ns),
            (RunState::PolledBlocked, rest_ns - blocked_first_ns),
        ] {
            if length_ns > 0 {
                sink(Observation::Switch { time_ns, pid, tid, state });
                time_ns += length_ns;
            }
        }
        let state = if is_blocked { RunState::Blocked } else { RunState::Unknown };
        sink(Observation::Switch { time_ns, pid, tid, state });

        self.reported.running_ns += running_ns;
        self.reported.waiting_ns += waiting_ns;
        self.reported.turns = totals.turns;
        self.until_ns = now_ns;
        self.was_blocked = is_blocked;
        self.has_stack = false;
    }
}

impl Totals {
    fn read(pid: u32, tid: u32) -> Option<Self> {
        let line = fs::read_to_string(format!("/proc/{pid}/task/{tid}/schedstat")).ok()?;
        let mut numbers = line.split_ascii_whitespace().map_while(|word| word.parse().ok());
        Some(Self {
            running_ns: numbers.next()?,
            waiting_ns: numbers.next()?,
            turns: numbers.next()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_slows_for_a_lasting_cost_and_not_for_one_dear_poll() {
        const MS: u64 = 1_000_000;
        let mut poller = Poller::default();
        let pauses = [20, 0, 30, 20, 20, 0].map(|cost_ms| poller.pause_after(cost_ms * MS) / MS);
        assert_eq!(pauses, [5, 5, 5, 200, 200, 5]);
    }
}
