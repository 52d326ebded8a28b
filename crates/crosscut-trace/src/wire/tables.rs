//! The columns of the tables.

use super::{
    Column, Columns, Cursor, Tag,
    codec::{Codec, Coded, Plain},
};
use crate::{
    Class, Counter, Detail, Device, Function, FunctionKind, Id, Label, Layer, Location, Operation,
    Process, Queue, Site, StackId, Thread,
};

columns!(b"PROC" Process {
    0 pid: Plain,
    1 name: Plain,
    2 host: Plain,
    3 rank: Plain,
    4 start_ns: Plain,
    5 end_ns: Plain,
});

columns!(b"THRD" Thread { 0 process: Plain, 1 tid: Plain, 2 name: Plain, 3 works_for_tid: Plain });

columns!(b"DEVC" Device { 0 name: Plain, 1 clock_error_ns: Plain, 2 is_host: Plain });

columns!(b"QUEU" Queue { 0 process: Plain, 1 device: Plain, 2 out_of_order: Plain });

columns!(b"FUNC" Function {
    0 name: Plain,
    1 module: Plain,
    2 file: Plain,
    3 kind: Coded,
    4 first_line: Plain,
    5 is_installed: Plain,
});

codes!(FunctionKind {
    Program = 0,
    System = 1,
    Driver = 2,
    Kernel = 3,
    Profiler = 4,
    Managed = 5,
    Truncated = 6,
    SystemCall = 7,
});

columns!(b"LABL" Label { 0 name: Plain, 1 domain: Plain, 2 category: Plain });

columns!(b"OPER" Operation { 0 kind: Plain, 1 class: Coded, 2 kernel: Plain });

codes!(Class { Kernel = 0, Transfer = 1, Other = 2, Wait = 3, Build = 4, Launch = 5, Communication = 6 });

columns!(b"SITE" Site {
    0 thread: Plain,
    1 operation: Plain,
    2 queue: Plain,
    3 stack: Plain,
    4 scope: Plain,
});

columns!(b"DETL" Detail { 0 bytes: Plain, 1 fields: Plain });

columns!(b"CNTR" Counter {
    0 name: Plain,
    1 process: Plain,
    2 source: Plain,
    3 total: Plain,
    4 unavailable: Plain,
    5 estimated: Plain,
    6 in_spans: Plain,
});

columns!(b"LAYR" Layer {
    0 name: Plain,
    1 kind: Plain,
    2 precision: Plain,
    3 is_reformat: Plain,
    4 iterations: Plain,
    5 total_ns: Plain,
    6 median_ns: Plain,
    7 detail: Plain,
});

/// A row of a tree of stacks. Its parent is column 0, and its frame has the columns after that.
#[derive(serde::Deserialize)]
pub(crate) struct Node<F> {
    pub(crate) parent: Option<StackId>,
    pub(crate) frame: F,
}

impl<F: Columns> Columns for Node<F> {
    const TAG: Tag = F::TAG;
    const COUNT: usize = F::COUNT;

    fn write(&self, columns: &mut [Column]) {
        Plain.write(&self.parent, &mut columns[0]);
        self.frame.write(columns);
    }

    fn read(cursors: &mut [Cursor<'_>]) -> Option<Self> {
        Some(Self { parent: Plain.read(&mut cursors[0])?, frame: F::read(cursors)? })
    }
}

columns!(b"STAK" Location { 1 function: Plain, 2 line: Plain, 3 inline_depth: Plain });

/// The frame of a scope.
impl Columns for Id<Label> {
    const TAG: Tag = *b"SCOP";
    const COUNT: usize = 2;

    fn write(&self, columns: &mut [Column]) {
        Plain.write(self, &mut columns[1]);
    }

    fn read(cursors: &mut [Cursor<'_>]) -> Option<Self> {
        Plain.read(&mut cursors[1])
    }
}
