//! The input is a PyTorch trace, and also the recipe for one whose events overlap in any way.
#![no_main]

/// The phase, category and name of each kind of event.
const KINDS: [(&str, &str, &str); 15] = [
    ("X", "kernel", "_Z4fillPf"),
    ("X", "kernel", "ncclKernel_AllReduce"),
    ("X", "gpu_memcpy", "Memcpy DtoH (Device -> Pageable)"),
    ("X", "cuda_runtime", "cudaLaunchKernel"),
    ("X", "cuda_runtime", "cudaMemcpyAsync"),
    ("X", "cuda_runtime", "cudaStreamSynchronize"),
    ("X", "cuda_runtime", "cudaStreamWaitEvent"),
    ("X", "cuda_driver", "cuModuleLoad"),
    ("X", "cpu_op", "aten::mm"),
    ("X", "cpu_op", "autograd::engine::evaluate_function: MmBackward0"),
    ("X", "user_annotation", "ProfilerStep#1"),
    ("X", "python_function", "train.py(7): step"),
    ("s", "fwdbwd", "fwdbwd"),
    ("f", "fwdbwd", "fwdbwd"),
    ("i", "cpu_instant_event", "mark"),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let events = Vec::from_iter(input.as_chunks().0.iter().map(event));
    let generated = format!(r#"{{"traceEvents": [{}]}}"#, events.join(","));
    for file in [input, generated.as_bytes()] {
        if let Ok(trace) = crosscut_kineto::read(file) {
            crosscut_fuzz::exercise(&trace);
        }
    }
});

fn event(&[kind, place, start, duration, id]: &[u8; 5]) -> String {
    let (phase, category, name) = KINDS[usize::from(kind) % KINDS.len()];
    let (pid, tid) = (place & 1, place >> 6);
    // A duration can be negative.
    let duration = i16::from(duration) - 8;
    format!(
        r#"{{"ph": "{phase}", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid},
            "ts": {start}, "dur": {duration}, "id": {id}, "args": {{"correlation": {id}}}}}"#
    )
}
