//! Reads CPU samples with their stacks.
//!
//! nsys usually walks the stack of only every fourth sample, and keeps one frame of the others. Those
//! are rooted at `[truncated]`, so self times are whole and callers' totals are not.

use std::rc::Rc;

use crosscut_import::{CpuSample, Timeline};
use crosscut_libraries::{is_one_of, is_system};
use crosscut_trace::{Builder, Function, FunctionKind, Id, Location, Sampling, StackId};
use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::Result;

use crate::{
    database::{Database, number},
    global_id::GlobalId,
    notices,
    places::file_name,
};

pub(crate) const SAMPLES: &str = "COMPOSITE_EVENTS";
const FRAMES: &str = "SAMPLING_CALLCHAINS";

const DRIVER: [&str; 4] = ["libcuda", "libcudart", "libnvidia-ptxjitcompiler", "libnvidia-nvvm"];

/// What nsys puts as the outermost frame of a stack that it could not walk to its end.
const BROKEN_ROOTS: [&str; 2] = ["[Broken backtraces]", "[Max depth]"];

/// One row of the table of frames.
struct FrameRow {
    sample: i64,
    /// 0 is the innermost.
    depth: u32,
    function: Id<Function>,
}

pub(crate) fn add_samples(database: &Database, timeline: &mut Timeline) -> Result<()> {
    let stacks = read_stacks(database, timeline.builder())?;
    let (mut sampling, weight) = read_sampling(database)?;
    // Where nsys may not read the kernel's addresses, it can still say that a sample fell there.
    let functions = timeline.builder().trace().functions.rows();
    sampling.includes_kernel |= functions.iter().any(|it| it.module == "[kernel.kallsyms]");
    let (mut all, mut unwalked) = (0, 0);
    database.for_each(SAMPLES, &["id", "start", "globalTid", "cpuCycles"], |row| {
        // Such a row is the stack of a thread that left its CPU, and stands for no time.
        if number(row, "cpuCycles")? == Some(0) {
            return Ok(());
        }
        let stack = number(row, "id")?.and_then(|id| stacks.get(&id));
        all += 1;
        unwalked += u64::from(stack.is_none_or(|stack| !stack.was_walked));
        let sample = CpuSample { time_ns: row.get("start")?, weight, stack: stack.map(|it| it.id) };
        let thread = GlobalId(number(row, "globalTid")?.unwrap_or(0)).thread(timeline);
        timeline.add_sample(thread, sample);
        Ok(())
    })?;

    if all > 0 {
        timeline.builder().run_mut().sampling = Some(sampling);
    }
    if unwalked > 0 {
        timeline.builder().notice(notices::samples_without_callers(unwalked, all));
    }
    Ok(())
}

struct Stack {
    id: StackId,
    was_walked: bool,
}

fn read_stacks(database: &Database, builder: &mut Builder) -> Result<HashMap<i64, Stack>> {
    let mut functions = HashMap::<(Option<Rc<str>>, Option<Rc<str>>), _>::default();
    let mut frames = Vec::new();
    database.for_each(FRAMES, &["id", "stackDepth", "symbol", "module", "unresolved"], |row| {
        let is_resolved = number::<i64>(row, "unresolved")?.unwrap_or(0) == 0;
        let symbol = if is_resolved { database.text(row, "symbol")? } else { None };
        let function = functions.entry((symbol, database.text(row, "module")?)).or_insert_with_key(
            |(symbol, path)| builder.add(function(symbol.as_deref(), path.as_deref())),
        );
        let depth = number(row, "stackDepth")?.unwrap_or(0);
        frames.push(FrameRow { sample: row.get("id")?, depth, function: *function });
        Ok(())
    })?;

    frames.sort_unstable_by_key(|frame| (frame.sample, frame.depth));
    let of_each_sample = frames.chunk_by(|a, b| a.sample == b.sample);
    Ok(of_each_sample
        .filter_map(|frames| Some((frames[0].sample, stack(builder, frames)?)))
        .collect())
}

/// `frames` are innermost first. A run of frames without symbols in one library becomes one.
fn stack(builder: &mut Builder, frames: &[FrameRow]) -> Option<Stack> {
    let mut functions = frames.iter().map(|frame| frame.function).collect_vec();
    functions.dedup_by(|a, b| a == b && builder[*a].name.starts_with('['));
    let was_walked = frames.len() > 1;
    if !was_walked {
        functions.push(builder.add(truncated()));
    }
    let push = |caller, function| Some(builder.stack(caller, Location::new(function)));
    Some(Stack { id: functions.into_iter().rev().fold(None, push)?, was_walked })
}

fn truncated() -> Function {
    let mut function = Function::new("[truncated]", "");
    function.kind = FunctionKind::Truncated;
    function
}

/// A frame without a symbol has only an absolute address, which differs in each run. So it is named
/// after its module.
fn function(symbol: Option<&str>, path: Option<&str>) -> Function {
    if [symbol, path].into_iter().flatten().any(|name| BROKEN_ROOTS.contains(&name)) {
        return truncated();
    }
    let module = path.map_or("[unknown]", file_name);
    let name = symbol.map_or_else(|| format!("[{}]", module.trim_matches(['[', ']'])), Into::into);
    let mut function = Function::new(name, module);
    function.kind = if module.starts_with("libToolsInjection") || is_one_of(module, &["libcupti"]) {
        FunctionKind::Profiler
    } else if is_one_of(module, &DRIVER) || function.name.starts_with("libcudart_static_") {
        FunctionKind::Driver
    } else if is_system(module) || module.starts_with('[') || function.is_from_standard_library() {
        FunctionKind::System
    } else {
        FunctionKind::Program
    };
    function
}

/// How samples were taken, and the weight of each. An export says so only in a diagnostic message:
/// `Event 'CPU Clock (sw)', with sampling period 2000000, used to trigger … sample collection.`
fn read_sampling(database: &Database) -> Result<(Sampling, u32)> {
    let mut trigger = None;
    let mut includes_kernel = true;
    database.for_each(notices::DIAGNOSTICS, &["text"], |row| {
        let text = database.text(row, "text")?.unwrap_or_default();
        includes_kernel &= !text.contains("Unable to collect CPU kernel IP");
        trigger = trigger.take().or_else(|| parse_trigger(&text));
        Ok(())
    })?;

    let mut sampling = Sampling::new("samples", "nsys");
    sampling.includes_kernel = includes_kernel;
    let mut weight = 1;
    match trigger {
        Some((event, period)) if event.contains("Clock") => {
            sampling.event = "cpu-clock".into();
            sampling.period_ns = Some(period.into());
        }
        Some((event, period)) if event.contains("Cycles") => {
            sampling.event = "cycles".into();
            weight = period;
        }
        _ => {}
    }
    Ok((sampling, weight))
}

fn parse_trigger(message: &str) -> Option<(String, u32)> {
    let (event, rest) = message.strip_prefix("Event '")?.split_once("', with sampling period ")?;
    let period = rest.split(',').next()?.parse().ok().filter(|&period| period > 0)?;
    Some((event.into(), period))
}
