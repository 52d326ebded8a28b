//! The columns of the series.

use serde::{Deserialize, Serialize};

use super::{
    Column, Columns, Cursor, Tag,
    codec::{After, Codec, Coded, Plain, Step},
};
use crate::{
    Activity, Call, Command, Dependency, Detail, EventId, Id, Launch, Mark, Outcome, Reading,
    Ready, Sample, Site, Span, Stages, ThreadState,
};

columns!(b"CALL" Call {
    0 site: Plain,
    1 start_ns: Step,
    2 end_ns: After(start_ns),
    3 source_hash: Plain,
    4 detail: Plain,
    5 id: Step,
});

columns!(b"SMPL" Sample {
    0 thread: Plain,
    1 time_ns: Step,
    2 weight: Plain,
    3 stack: Plain,
    4 scope: Plain,
});

columns!(b"SPAN" Span {
    0 thread: Plain,
    1 scope: Plain,
    2 start_ns: Step,
    3 end_ns: After(start_ns),
    4 unfinished: Plain,
    5 resumed: Plain,
    6 detail: Plain,
    7 counters: Plain,
});

columns!(b"MARK" Mark { 0 thread: Plain, 1 label: Plain, 2 time_ns: Step, 3 detail: Plain });

columns!(b"READ" Reading { 0 counter: Plain, 1 time_ns: Step, 2 value: Plain });

columns!(b"DEPS" Dependency { 0 waiter: Step, 1 time_ns: Step, 2 awaited: Step });

columns!(b"STAT" ThreadState {
    0 thread: Plain,
    1 activity: Coded,
    2 start_ns: Step,
    3 end_ns: After(start_ns),
    4 stack: Plain,
    5 scope: Plain,
    6 woken_by: Plain,
    7 approximate: Plain,
});

codes!(Activity { Running = 0, Preempted = 1, Blocked = 2, Unknown = 3, Created = 4 });

/// No ID is stored as the number 0.
impl Codec<Option<EventId>> for Step {
    #[inline(always)]
    fn write(self, id: &Option<EventId>, column: &mut Column) {
        Step.write(&id.map_or(0, EventId::get), column);
    }

    #[inline(always)]
    fn read(self, cursor: &mut Cursor<'_>) -> Option<Option<EventId>> {
        Step.read(cursor).map(EventId::new)
    }
}

impl Codec<EventId> for Step {
    #[inline(always)]
    fn write(self, id: &EventId, column: &mut Column) {
        Step.write(&id.get(), column);
    }

    #[inline(always)]
    fn read(self, cursor: &mut Cursor<'_>) -> Option<EventId> {
        EventId::new(Step.read(cursor)?)
    }
}

/// A command, flattened. A time that it lacks repeats the time that it is stored against.
struct CommandRow {
    site: Id<Site>,
    enqueue_ns: u64,
    return_ns: u64,
    outcome: OutcomeCell,
    start_ns: u64,
    end_ns: u64,
    queued_ns: u64,
    submit_ns: u64,
    detail: Option<Id<Detail>>,
    id: Option<EventId>,
    launch: LaunchCell,
    ready: ReadyCell,
}

columns!(b"CMDS" CommandRow {
    0 site: Plain,
    1 enqueue_ns: Step,
    2 return_ns: After(enqueue_ns),
    3 outcome: Plain,
    4 start_ns: Step,
    5 end_ns: After(start_ns),
    6 queued_ns: After(enqueue_ns),
    7 submit_ns: After(start_ns),
    8 detail: Plain,
    9 id: Step,
    10 launch: Plain,
    11 ready: Plain,
});

#[derive(Serialize, Deserialize)]
enum OutcomeCell {
    /// It has all four times.
    Timed,
    PartlyTimed {
        has_queued: bool,
        has_submit: bool,
    },
    Untimed,
    Failed,
}

#[derive(Serialize, Deserialize)]
enum LaunchCell {
    Own,
    Shared(EventId),
    Unknown,
}

#[derive(Serialize, Deserialize)]
enum ReadyCell {
    AtOnce,
    /// How long after `start_ns`, which is usually negative.
    At(i64),
    Unknown,
}

impl Columns for Command {
    const TAG: Tag = CommandRow::TAG;
    const COUNT: usize = CommandRow::COUNT;

    #[inline]
    fn write(&self, columns: &mut [Column]) {
        CommandRow::new(self).write(columns);
    }

    #[inline]
    fn read(cursors: &mut [Cursor<'_>]) -> Option<Self> {
        CommandRow::read(cursors).map(CommandRow::into_command)
    }
}

impl CommandRow {
    #[inline]
    fn new(command: &Command) -> Self {
        let Command { site, enqueue_ns, return_ns, outcome, detail, id, launch, ready } = *command;
        let no_stages = Stages::new(enqueue_ns, enqueue_ns);
        let (outcome, stages) = match outcome {
            Outcome::Timed(stages) => {
                match (stages.queued_ns.is_some(), stages.submit_ns.is_some()) {
                    (true, true) => (OutcomeCell::Timed, stages),
                    (has_queued, has_submit) => {
                        (OutcomeCell::PartlyTimed { has_queued, has_submit }, stages)
                    }
                }
            }
            Outcome::Untimed => (OutcomeCell::Untimed, no_stages),
            Outcome::Failed => (OutcomeCell::Failed, no_stages),
        };
        let Stages { start_ns, end_ns, queued_ns, submit_ns } = stages;
        Self {
            site,
            enqueue_ns,
            return_ns,
            outcome,
            start_ns,
            end_ns,
            queued_ns: queued_ns.unwrap_or(enqueue_ns),
            submit_ns: submit_ns.unwrap_or(start_ns),
            detail,
            id,
            launch: match launch {
                Launch::Own => LaunchCell::Own,
                Launch::Shared(call) => LaunchCell::Shared(call),
                Launch::Unknown => LaunchCell::Unknown,
            },
            ready: match ready {
                Ready::AtOnce => ReadyCell::AtOnce,
                Ready::At(ready_ns) => ReadyCell::At(ready_ns.wrapping_sub(start_ns).cast_signed()),
                Ready::Unknown => ReadyCell::Unknown,
            },
        }
    }

    #[inline]
    fn into_command(self) -> Command {
        let timed = |has_queued: bool, has_submit: bool| {
            Outcome::Timed(Stages {
                start_ns: self.start_ns,
                end_ns: self.end_ns,
                queued_ns: has_queued.then_some(self.queued_ns),
                submit_ns: has_submit.then_some(self.submit_ns),
            })
        };
        Command {
            site: self.site,
            enqueue_ns: self.enqueue_ns,
            return_ns: self.return_ns,
            outcome: match self.outcome {
                OutcomeCell::Timed => timed(true, true),
                OutcomeCell::PartlyTimed { has_queued, has_submit } => {
                    timed(has_queued, has_submit)
                }
                OutcomeCell::Untimed => Outcome::Untimed,
                OutcomeCell::Failed => Outcome::Failed,
            },
            detail: self.detail,
            id: self.id,
            launch: match self.launch {
                LaunchCell::Own => Launch::Own,
                LaunchCell::Shared(call) => Launch::Shared(call),
                LaunchCell::Unknown => Launch::Unknown,
            },
            ready: match self.ready {
                ReadyCell::AtOnce => Ready::AtOnce,
                ReadyCell::At(after_ns) => Ready::At(self.start_ns.wrapping_add_signed(after_ns)),
                ReadyCell::Unknown => Ready::Unknown,
            },
        }
    }
}
