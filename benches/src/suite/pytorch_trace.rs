//! Writes a PyTorch trace of any size.
//!
//! Each step runs the same layers. A layer is a Python function that calls an operator, which
//! launches one kernel.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::Result;
use serde_json::{Value, json};

pub(crate) const KERNELS_IN_STEP: u64 = 100;
pub(crate) const KERNEL_US: u64 = 30;

const LAYER_US: u64 = 50;
const STEP_US: u64 = KERNELS_IN_STEP * LAYER_US + 1_000;

/// The process and thread of the host's events.
const HOST: [u64; 2] = [4242, 4242];
/// The device and stream of the kernels.
const STREAM: [u64; 2] = [0, 7];

pub(crate) fn write(path: &Path, steps: u64) -> Result<()> {
    write_events(path, (0..steps).flat_map(events_of_step))
}

/// Writes another kind of trace, whose `count` "spans", "kernels" or "arguments" all differ.
pub(crate) fn write_distinct(path: &Path, count: u64, kind: &str) -> Result<()> {
    let distinct = |number: u64| {
        let name = format!("request_{number}_of_many");
        let time_us = [number * LAYER_US, KERNEL_US];
        let run = json!({"correlation": number + 1, "device": STREAM[0], "stream": STREAM[1]});
        match kind {
            "spans" => event("user_annotation", &name, HOST, time_us, json!({})),
            "kernels" => event("kernel", &name, STREAM, time_us, run),
            _ => event("cpu_op", "aten::mm", HOST, time_us, json!({"Input Dims": [[64, number]]})),
        }
    };
    write_events(path, (0..count).map(distinct))
}

fn write_events(path: &Path, events: impl Iterator<Item = Value>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, r#"{{"distributedInfo": {{"rank": 0}}, "traceEvents": ["#)?;
    for (index, event) in events.enumerate() {
        let separator = if index == 0 { "" } else { "," };
        writeln!(file, "{separator}{event}")?;
    }
    writeln!(file, "]}}")?;
    Ok(file.flush()?)
}

fn events_of_step(step: u64) -> impl Iterator<Item = Value> {
    let name = format!("ProfilerStep#{step}");
    let annotation = event("user_annotation", &name, HOST, [step * STEP_US, STEP_US], json!({}));
    let layers = (0..KERNELS_IN_STEP).flat_map(move |layer| events_of_layer(step, layer));
    std::iter::once(annotation).chain(layers)
}

fn events_of_layer(step: u64, layer: u64) -> [Value; 4] {
    let start_us = step * STEP_US + layer * LAYER_US;
    let function = format!("model/layers.py({}): forward", 10 + layer);
    let kernel = format!("void gemm_kernel<{layer}, float>(float const*, float const*, float*)");
    let correlation = step * KERNELS_IN_STEP + layer + 1;
    let shapes = json!({"Input Dims": [[64, 128 + layer], [128 + layer, 64]]});
    let launch = json!({"correlation": correlation});
    let run = json!({"correlation": correlation, "device": STREAM[0], "stream": STREAM[1]});
    [
        event("python_function", &function, HOST, [start_us + 1, 40], json!({})),
        event("cpu_op", "aten::mm", HOST, [start_us + 5, 30], shapes),
        event("cuda_runtime", "cudaLaunchKernel", HOST, [start_us + 10, 5], launch),
        event("kernel", &kernel, STREAM, [start_us + 20, KERNEL_US], run),
    ]
}

fn event(
    category: &str,
    name: &str,
    [pid, tid]: [u64; 2],
    [start_us, duration_us]: [u64; 2],
    args: Value,
) -> Value {
    json!({
        "ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid,
        "ts": 1_000_000 + start_us, "dur": duration_us, "args": args,
    })
}
