//! Plays an imported trace through the scripted CUPTI, under `crosscut record --cuda`.
//!
//! Only the times of ranges and launches are taken over, and not which range has which command. The
//! live path has to find that for itself.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path, process::Command as Process};

use crosscut_testkit::cuda;
use crosscut_trace::{Command, Id, Launch, Outcome, Thread, Trace};

use crate::support::{Sandbox, stdout_of};

/// CUPTI's names for directions and kinds of memory, in the order of their numbers.
const DIRECTIONS: [&str; 11] =
    ["", "HTOD", "DTOH", "HTOA", "ATOH", "ATOA", "ATOD", "DTOA", "DTOD", "HTOH", "PTOP"];
const MEMORIES: [&str; 6] = ["", "PAGEABLE", "PINNED", "DEVICE", "ARRAY", "UNIFIED"];

/// At one moment, a range has ended before the next begins, and that has begun before a launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    End,
    Begin,
    Launch,
}

/// Builds `replay.c` at `program`.
pub(crate) fn build(program: &Path) {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/corpus/replay.c");
    let mut compiler = Process::new("cc");
    compiler.args(["-O2", "-Wall", "-Werror", "-pthread", source]).args(cuda::program_flags());
    stdout_of(compiler.arg(crosscut_testkit::nvtx_headers()).arg("-o").arg(program));
}

/// Records `program` as it replays `trace`, into `live.crosscut`.
pub(crate) fn record(trace: &Trace, program: &Path, sandbox: &Sandbox) {
    let mut scripts = BTreeMap::<_, String>::new();
    for (thread, mut lines) in lines_by_thread(trace) {
        lines.sort_by_key(|&(time_ns, turn, _)| (time_ns, turn));
        let script = scripts.entry(trace.threads[thread].process).or_default();
        script.push_str("T\n");
        script.extend(lines.into_iter().map(|(_, _, line)| line));
    }
    for (process, script) in &scripts {
        fs::write(sandbox.path(&format!("{}.script", process.index())), script).unwrap();
    }
    let each = "for script in *.script; do [ ! -e $script ] || \"$0\" $script || exit; done";
    let mut recorder =
        sandbox.crosscut(&["record", "--cuda", "--no-samples", "-o", "live.crosscut"]);
    stdout_of(recorder.args(["--", "sh", "-c", each]).arg(program).envs([cuda::environment()]));
}

fn lines_by_thread(trace: &Trace) -> BTreeMap<Id<Thread>, Vec<(u64, Turn, String)>> {
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for (id, span) in trace.events.spans.iter().filter(|it| it.start_ns < it.end_ns).enumerate() {
        let name = trace.labels[*trace.scopes.frame(span.scope)].name.replace('\n', " ");
        let lines = threads.entry(span.thread).or_default();
        lines.push((span.start_ns, Turn::Begin, format!("B {id} {name}\n")));
        lines.push((span.end_ns, Turn::End, format!("E {id}\n")));
    }
    let mut last_launch = Launch::Own;
    for command in trace.events.commands.iter() {
        let mut text = match command.launch {
            Launch::Unknown => "U\n",
            Launch::Shared(_) if command.launch == last_launch => "",
            _ => "L\n",
        }
        .to_string();
        last_launch = command.launch;
        write_command(trace, &command, &mut text);
        let lines = threads.entry(trace.sites[command.site].thread).or_default();
        lines.push((command.enqueue_ns, Turn::Launch, text));
    }
    threads
}

fn write_command(trace: &Trace, command: &Command, text: &mut String) {
    let site = &trace.sites[command.site];
    let operation = &trace.operations[site.operation];
    let words = Vec::from_iter(operation.kind.split('_'));
    let number_in = |names: &[&str]| names.iter().position(|it| words.contains(it)).unwrap_or(0);
    let kind = match words[..] {
        ["KERNEL"] => 10,
        ["MEMSET"] => 2,
        ["MEMCPY", "PTOP", ..] => 22,
        _ => 1,
    };
    let [direction, memory] = [number_in(&DIRECTIONS), number_in(&MEMORIES)];
    let queue = site.queue.unwrap();
    let [device, stream] = [trace.queues[queue].device.index(), queue.index()];
    let Outcome::Timed(stages) = command.outcome else { panic!("{command:?} is untimed") };
    let [start, end] = [stages.start_ns, stages.end_ns];
    let name = operation.name();
    writeln!(text, "C {kind} {direction} {memory} {device} {stream} {start} {end} {name}").unwrap();
}
