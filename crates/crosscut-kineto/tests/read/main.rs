//! Small traces in the layouts of PyTorch's releases, written for these tests.

mod attribution;
mod backward;
mod bad_files;
mod commands;
mod invalid_json;

use crosscut_trace::{Command, Outcome, Trace};

/// The process, and its first thread.
const MAIN: u32 = 500;

/// A complete event, laid out as Kineto does. Times are in microseconds.
fn event(category: &str, name: &str, tid: u32, start: &str, duration: &str, args: &str) -> String {
    format!(
        "  {{\n    \"ph\": \"X\", \"cat\": \"{category}\", \"name\": \"{name}\", \"pid\": {MAIN}, \
         \"tid\": {tid},\n    \"ts\": {start}, \"dur\": {duration},\n    \"args\": {{\n      {args}\n    }}\n  }}"
    )
}

fn host(category: &str, name: &str, tid: u32, (start, end): (u32, u32)) -> String {
    event(category, name, tid, &start.to_string(), &(end - start).to_string(), "\"Ev Idx\": 0")
}

fn call(name: &str, tid: u32, (start, end): (u32, u32), correlation: u32) -> String {
    let args = format!("\"correlation\": {correlation}");
    event("cuda_runtime", name, tid, &start.to_string(), &(end - start).to_string(), &args)
}

fn on_device(category: &str, name: &str, (start, end): (u32, u32), correlation: u32) -> String {
    let args = format!("\"device\": 0, \"stream\": 7, \"correlation\": {correlation}");
    event(category, name, 7, &start.to_string(), &(end - start).to_string(), &args)
}

/// A launch at `start` and its kernel, which runs for 10 µs much later.
fn launch(kernel: &str, tid: u32, start: u32) -> String {
    let ran = (start * 10 + 1000, start * 10 + 1010);
    let launch = call("cudaLaunchKernel", tid, (start, start + 1), start);
    format!("{},\n{launch}", on_device("kernel", kernel, ran, start))
}

fn file(events: &[String]) -> String {
    format!("{{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [\n{}\n  ]\n}}", events.join(",\n"))
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Trace {
    crosscut_kineto::read(file.as_ref()).unwrap().checked().unwrap()
}

fn name_of<'a>(trace: &'a Trace, command: &Command) -> &'a str {
    trace.operations[trace.sites[command.site].operation].name()
}

#[track_caller]
fn command(trace: &Trace, name: &str) -> Command {
    trace.events.commands.iter().find(|command| name_of(trace, command) == name).expect(name)
}

#[track_caller]
fn times(trace: &Trace, name: &str) -> (u64, u64) {
    let Outcome::Timed(stages) = command(trace, name).outcome else { panic!("{name} is untimed") };
    (stages.start_ns, stages.end_ns)
}

/// The spans that a kernel is charged to, outermost first.
#[track_caller]
fn spans_over(trace: &Trace, kernel: &str) -> Vec<String> {
    let labels = trace.scopes.frames(trace.sites[command(trace, kernel).site].scope);
    let mut names: Vec<_> = labels.map(|&label| trace.labels[label].name.clone()).collect();
    names.reverse();
    names
}

/// The same for its functions.
#[track_caller]
fn functions_over(trace: &Trace, kernel: &str) -> Vec<String> {
    let frames = trace.stacks.frames(trace.sites[command(trace, kernel).site].stack);
    let mut names: Vec<_> = frames.map(|at| trace.functions[at.function].name.clone()).collect();
    names.reverse();
    names
}

/// The code and the count of each notice, except the one that any file without Python frames gets.
fn notices(trace: &Trace) -> Vec<(String, u64)> {
    let others = trace.run.notices().into_iter().filter(|it| it.code != "no-enqueue-stacks");
    others.map(|notice| (notice.code, notice.figures["count"])).collect()
}
