//! Prints each kernel's device time in a trace: `kernels run.crosscut`.

use std::{collections::BTreeMap, error::Error};

use crosscut_trace::{Outcome, Trace};

fn main() -> Result<(), Box<dyn Error>> {
    let trace = Trace::open(std::env::args_os().nth(1).ok_or("usage: kernels TRACE")?)?;
    let mut totals = BTreeMap::<&str, u64>::new();
    for command in trace.events.commands.iter() {
        let operation = &trace.operations[trace.sites[command.site].operation];
        if let (Some(kernel), Outcome::Timed(stages)) = (&operation.kernel, command.outcome) {
            *totals.entry(kernel).or_default() += stages.end_ns - stages.start_ns;
        }
    }
    for (kernel, total_ns) in totals {
        println!("{total_ns:>14} ns  {}", kernel.escape_debug());
    }
    Ok(())
}
