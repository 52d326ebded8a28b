//! Run it under `crosscut record`.

use tracing_subscriber::prelude::*;

fn main() {
    tracing_subscriber::registry().with(crosscut_tracing::layer()).init();
    for terms in [1_000_000, 10_000_000] {
        let _span = tracing::info_span!("harmonic sum", terms).entered();
        println!("{}", (1..=terms).map(|n| 1.0 / f64::from(n)).sum::<f64>());
    }
}
