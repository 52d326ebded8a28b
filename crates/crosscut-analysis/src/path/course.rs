//! The critical path as steps in time, for drawing it.

use crosscut_trace::{Id, Site, Thread};

use super::walk::Piece;

/// A stretch of time on the critical path. Its steps tile the time that the report covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathStep {
    /// When it begins.
    pub start_ns: u64,
    /// When it ends.
    pub end_ns: u64,
    /// What the run was waiting for.
    pub kind: StepKind,
}

/// What the run was waiting for in a [`PathStep`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StepKind {
    /// A thread's own work, whether it was running or blocked.
    Thread(Id<Thread>),
    /// A command of this site, on its device.
    Command(Id<Site>),
    /// The driver, which was building the kernel of this site at its first launch.
    Build(Id<Site>),
    /// The driver, which had yet to start a command of this site.
    Launch(Id<Site>),
    /// The return from a wait: in a call of this site or, without one, for a callback.
    WakeUp(Option<Id<Site>>),
    /// The trace does not say.
    Unknown,
}

impl From<Piece> for StepKind {
    fn from(piece: Piece) -> Self {
        match piece {
            Piece::Run(site) => Self::Command(site),
            Piece::Build(site) => Self::Build(site),
            Piece::Launch(site) => Self::Launch(site),
            Piece::WakeUp(site) => Self::WakeUp(site),
            Piece::Unknown => Self::Unknown,
        }
    }
}
