//! Counts the events named on the command line, or the default ones, while sorting some numbers.

#[cfg(target_os = "linux")]
fn main() -> Result<(), crosscut_counters::UnknownEvent> {
    use crosscut_counters::{Event, ThreadCounters, default_events};

    let named = std::env::args().skip(1).map(|name| Event::lookup(&name));
    let named = named.collect::<Result<Vec<_>, _>>()?;
    let events = if named.is_empty() { default_events() } else { named };

    let (_, readings) = ThreadCounters::open(&events).measure(|| {
        let mut numbers: Vec<_> = (0..1_000_000_u32).map(u32::reverse_bits).collect();
        numbers.sort_unstable();
        numbers
    });
    for reading in readings {
        let about = if reading.estimated { "about " } else { "" };
        match reading.count {
            Ok(count) => println!("{:>18}  {about}{count}", reading.event),
            Err(why) => println!("{:>18}  {why}", reading.event),
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("counters need Linux");
}
