//! Lists PAPI's components, then counts the page faults of filling 16 MiB.

use crosscut_papi::{Error, Papi};

fn main() -> Result<(), Error> {
    let papi = Papi::load()?;
    println!("PAPI {}", papi.version());
    for component in papi.components()? {
        let info = component.info()?;
        println!("  {}: {}", info.name, info.disabled.as_deref().unwrap_or("active"));
    }

    let mut set = papi.component("perf_event")?.event_set()?;
    set.add("perf::PAGE-FAULTS")?;
    let running = set.start()?;
    std::hint::black_box(vec![1_u8; 1 << 24]);
    let (_, counts) = running.stop()?;
    println!("{} page faults", counts[0]);
    Ok(())
}
