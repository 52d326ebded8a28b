//! Reads CUDA's calls and commands.

use std::rc::Rc;

use crosscut_import::{ApiCall, DeviceCommand, HostMemory, Interval, Timeline, Work};
use crosscut_trace::{Detail, Id, Operation};
use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::{Result, Row};

use crate::{
    database::{Database, number},
    global_id::GlobalId,
    places::Gpus,
};

/// It has the driver's calls too.
pub(crate) const CALLS: &str = "CUPTI_ACTIVITY_KIND_RUNTIME";
pub(crate) const KERNELS: &str = "CUPTI_ACTIVITY_KIND_KERNEL";
pub(crate) const COPIES: &str = "CUPTI_ACTIVITY_KIND_MEMCPY";
pub(crate) const FILLS: &str = "CUPTI_ACTIVITY_KIND_MEMSET";
/// By default, nsys times a graph as a whole and leaves its kernels out.
pub(crate) const GRAPHS: &str = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

const UNKNOWN: &str = "[unknown]";
const WHOLE_GRAPH: &str = "[CUDA graph]";

/// The values of `copyKind`, for an export that does not list them.
const COPY_KINDS: [&str; 14] = [
    "UNKNOWN", "HTOD", "DTOH", "HTOA", "ATOH", "ATOA", "ATOD", "DTOA", "DTOD", "HTOH", "PTOP",
    "UVM_HTOD", "UVM_DTOH", "UVM_DTOD",
];
/// The same for `srcKind` and `dstKind`. They are not CUPTI's numbers.
const MEMORY_KINDS: [&str; 5] = ["PAGEABLE", "PINNED", "DEVICE", "ARRAY", "MANAGED"];

pub(crate) fn add_calls(database: &Database, timeline: &mut Timeline) -> Result<()> {
    let mut names = HashMap::default();
    database.for_each(CALLS, &["start", "end", "globalTid", "correlationId", "nameId"], |row| {
        let name = database.text(row, "nameId")?.unwrap_or_else(|| UNKNOWN.into());
        let call = ApiCall {
            time: Interval::new(
                row.get("start")?,
                number(row, "end")?.unwrap_or(Interval::UNFINISHED),
            ),
            name: *names.entry(name).or_insert_with_key(|name| timeline.call_name(name)),
            correlation: number(row, "correlationId")?.unwrap_or(0),
        };
        let thread = GlobalId(number(row, "globalTid")?.unwrap_or(0)).thread(timeline);
        timeline.add_call(thread, call);
        Ok(())
    })
}

pub(crate) fn add_commands(database: &Database, timeline: &mut Timeline) -> Result<()> {
    let mut commands = Commands { database, gpus: Gpus::read(database)?, timeline };
    commands.add_kernels()?;
    commands.add_copies()?;
    commands.add_table(FILLS, &["bytes"], |timeline, row| {
        Ok((timeline.operation(Work::Fill), timeline.detail(number(row, "bytes")?, Vec::new())))
    })?;
    commands.add_table(GRAPHS, &[], |timeline, _| {
        Ok((timeline.operation(Work::Kernel(WHOLE_GRAPH)), None))
    })
}

struct Commands<'a> {
    database: &'a Database,
    gpus: Gpus,
    timeline: &'a mut Timeline,
}

impl Commands<'_> {
    fn add_kernels(&mut self) -> Result<()> {
        const NAMES: [&str; 2] = ["demangledName", "shortName"];
        const PARAMETERS: [(&str, &[&str]); 4] = [
            ("grid", &["gridX", "gridY", "gridZ"]),
            ("block", &["blockX", "blockY", "blockZ"]),
            ("registers", &["registersPerThread"]),
            ("dynamic_shared_memory", &["dynamicSharedMemory"]),
        ];
        let columns = PARAMETERS.iter().flat_map(|&(_, columns)| columns).chain(&NAMES);
        let database = self.database;
        let mut operations = HashMap::default();
        self.add_table(KERNELS, &columns.copied().collect_vec(), |timeline, row| {
            let name = database.text(row, NAMES[0])?.or(database.text(row, NAMES[1])?);
            let operation = *operations
                .entry(name.unwrap_or_else(|| UNKNOWN.into()))
                .or_insert_with_key(|name| timeline.operation(Work::Kernel(name)));
            let mut fields = Vec::new();
            for (name, columns) in PARAMETERS {
                fields.extend(parameter(row, columns)?.map(|value| (name.into(), value)));
            }
            Ok((operation, timeline.detail(None, fields)))
        })
    }

    fn add_copies(&mut self) -> Result<()> {
        let copy_kinds = Enumeration::read(self.database, "ENUM_CUDA_MEMCPY_OPER", &COPY_KINDS)?;
        let memory_kinds = Enumeration::read(self.database, "ENUM_CUDA_MEM_KIND", &MEMORY_KINDS)?;
        self.add_table(COPIES, &["bytes", "copyKind", "srcKind", "dstKind"], |timeline, row| {
            let ends = [memory_kinds.name(row, "srcKind")?, memory_kinds.name(row, "dstKind")?];
            let work = copy(copy_kinds.name(row, "copyKind")?, ends);
            Ok((timeline.operation(work), timeline.detail(number(row, "bytes")?, Vec::new())))
        })
    }

    /// `describe` gives each command's operation and detail, from `own_columns`.
    fn add_table(
        &mut self,
        table: &str,
        own_columns: &[&str],
        mut describe: impl FnMut(&mut Timeline, &Row<'_>) -> Result<(Id<Operation>, Option<Id<Detail>>)>,
    ) -> Result<()> {
        let common = ["start", "end", "deviceId", "streamId", "correlationId", "globalPid"];
        self.database.for_each(table, &[&common, own_columns].concat(), |row| {
            let (operation, detail) = describe(self.timeline, row)?;
            let pid = number(row, "globalPid")?.map(|id| GlobalId(id).pid());
            let times = number(row, "start")?.zip(number(row, "end")?).filter(|&it| it != (0, 0));
            self.timeline.add_command(DeviceCommand {
                pid,
                device: self.gpus.host_number(pid, number(row, "deviceId")?.unwrap_or(0)),
                stream: number(row, "streamId")?.unwrap_or(0),
                correlation: number(row, "correlationId")?.unwrap_or(0),
                operation,
                time: times.map(|(start_ns, end_ns)| Interval::new(start_ns, end_ns)),
                detail,
            });
            Ok(())
        })
    }
}

/// One number, or several as `[64, 1, 1]`.
fn parameter(row: &Row<'_>, columns: &[&str]) -> Result<Option<String>> {
    let values: Option<Vec<i64>> =
        columns.iter().map(|column| number(row, column)).try_collect()?;
    Ok(values.map(|values| match values[..] {
        [only] => only.to_string(),
        _ => format!("{values:?}"),
    }))
}

fn copy<'a>(kind: &'a str, ends: [&str; 2]) -> Work<'a> {
    if let Some(direction) = kind.strip_prefix("UVM_") {
        return Work::Copy(Some(direction), Some(HostMemory::Unified));
    }
    let memories = [
        ("PAGEABLE", HostMemory::Pageable),
        ("PINNED", HostMemory::Pinned),
        ("MANAGED", HostMemory::Unified),
    ];
    let memory = memories.into_iter().find(|(name, _)| ends.contains(name));
    Work::Copy(Some(kind).filter(|&kind| kind != "UNKNOWN"), memory.map(|(_, memory)| memory))
}

/// The names of a column's values, without their common prefix.
struct Enumeration(HashMap<i64, Rc<str>>);

impl Enumeration {
    fn read(database: &Database, table: &str, usual: &[&str]) -> Result<Self> {
        let mut names: HashMap<_, _> = (0..).zip(usual.iter().map(|&name| name.into())).collect();
        database.for_each(table, &["id", "name"], |row| {
            let written = database.text(row, "name")?;
            let name = written.as_deref().and_then(|written| written.split_once("_KIND_"));
            names.extend(number(row, "id")?.zip(name.map(|(_, name)| name.into())));
            Ok(())
        })?;
        Ok(Self(names))
    }

    fn name(&self, row: &Row<'_>, column: &str) -> Result<&str> {
        Ok(number(row, column)?.and_then(|id| self.0.get(&id)).map_or("UNKNOWN", |name| name))
    }
}
