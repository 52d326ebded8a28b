//! What Crosscut's benchmarks share.

use std::hint::black_box;
use std::time::Instant;

use criterion::Criterion;

const ROUNDS: usize = 41;
/// Enough that every round pays for work that is done only now and then, such as storing a chunk.
const CALLS: usize = 16_384;

/// Benchmarks `ours` and the `raw` work beneath it, then prints the ratio of their times.
///
/// Criterion times them one after the other, so a change in the machine's load would skew a ratio
/// of its figures. This one is the median over rounds in which the two take turns.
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

/// Prints the mean time of `count` calls, as `ns NUMBER`.
pub fn time_loop(count: u64, mut work: impl FnMut()) {
    work();
    let start = Instant::now();
    (0..count).for_each(|_| work());
    println!("ns {}", start.elapsed().as_nanos() as f64 / count as f64);
}

/// The least that any span must do: read the cheapest clock twice.
#[inline(always)]
pub fn two_time_stamps() -> [u64; 2] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction.
    #[allow(unsafe_code)]
    let stamp = || unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    let stamp = crosscut_journal::monotonic_ns;
    [stamp(), stamp()]
}
