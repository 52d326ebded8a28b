//! What Crosscut's benchmarks share.

use std::hint::black_box;
use std::time::Instant;

use criterion::Criterion;

const ROUNDS: usize = 2001;
const CALLS: usize = 200;

/// Benchmarks `ours` and the `raw` work beneath it, then prints the ratio of their times.
///
/// Criterion times them one after the other, so a change in the machine's load would skew a ratio
/// of its figures. This one is the median over short rounds in which the two take turns.
pub fn compare<A, B>(
    criterion: &mut Criterion,
    name: &str,
    mut ours: impl FnMut() -> A,
    mut raw: impl FnMut() -> B,
) {
    let mut selected = false;
    let mut group = criterion.benchmark_group(name);
    group.bench_function("crosscut", |bencher| {
        selected = true;
        bencher.iter(&mut ours);
    });
    group.bench_function("raw", |bencher| bencher.iter(&mut raw));
    group.finish();
    if selected {
        let mut ratios: Vec<_> =
            (0..ROUNDS).map(|_| seconds(&mut ours) / seconds(&mut raw)).collect();
        ratios.sort_by(f64::total_cmp);
        println!("{name}: {:.3} times raw\n", ratios[ROUNDS / 2]);
    }
}

fn seconds<T>(work: &mut impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    (0..CALLS).for_each(|_| drop(black_box(work())));
    start.elapsed().as_secs_f64()
}
