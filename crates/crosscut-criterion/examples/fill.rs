//! Measures an allocation by its page faults. Pass `--bench`, and `--profile-time 1` for a trace.

use criterion::Criterion;
use crosscut_criterion::{Counter, CounterError, Profiler};

fn main() -> Result<(), CounterError> {
    let counted = Criterion::default().with_measurement(Counter::new("page-faults")?);
    let mut criterion =
        counted.with_profiler(Profiler::default()).sample_size(10).configure_from_args();
    criterion.bench_function("fill 64 MiB", |bencher| bencher.iter(|| vec![1u8; 64 << 20]));
    Ok(())
}
