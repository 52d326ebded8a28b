//! Build with `--features enabled`, and run it under `crosscut record`.

use crosscut_span::{instrument, span};

#[instrument]
fn count_primes(below: u64) -> usize {
    (2..below).filter(|n| (2..=n.isqrt()).all(|divisor| n % divisor != 0)).count()
}

fn main() {
    for below in [10_000, 1_000_000] {
        let _span = span!(format!("below {below}"));
        println!("{} primes below {below}", count_primes(below));
    }
}
