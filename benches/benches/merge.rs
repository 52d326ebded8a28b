//! Merges 100 and 1,000 generated ranks, and prints how time and memory grow. Linux only.
//!
//! `cargo bench -p crosscut-benches --bench merge`

use std::{error::Error, fs, io, path::Path, process, time::Instant};

use crosscut_merge::Merge;
use crosscut_trace::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STEPS: u64 = 10_000;
const FUNCTIONS: usize = 500;

fn main() -> Result<()> {
    // Peak memory belongs to a process, so each measurement gets its own.
    let arguments = Vec::from_iter(std::env::args());
    if let [_, flag, task, folder, ranks] = &arguments[..]
        && flag == "--measure"
    {
        return measure(task, folder.as_ref(), ranks.parse()?);
    }
    // `cargo test --all-targets` runs this too, unoptimised.
    if !arguments.iter().any(|argument| argument == "--bench") {
        println!("nothing was measured; run this with `cargo bench`");
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    for rank in 0..1000 {
        generate(rank)
            .write(io::BufWriter::new(fs::File::create(folder.path().join(rank.to_string()))?))?;
    }
    let run = |task: &str, ranks: u32| -> Result<(f64, f64)> {
        let mut child = process::Command::new(std::env::current_exe()?);
        child
            .args(["--measure", task])
            .arg(folder.path())
            .arg(ranks.to_string())
            .stderr(process::Stdio::inherit());
        let output = String::from_utf8(child.output()?.stdout)?;
        let (seconds, peak_kib) = output.trim().split_once(' ').ok_or("a measurement failed")?;
        let (seconds, peak_mib) = (seconds.parse()?, peak_kib.parse::<f64>()? / 1024.0);
        println!("{task:<5} {ranks:>4} ranks  {seconds:>6.2} s  {peak_mib:>6.1} MiB");
        Ok((seconds, peak_mib))
    };
    println!("each rank has {STEPS} commands and {STEPS} samples");
    let (few, many, held) = (run("merge", 100)?, run("merge", 1000)?, run("open", 1000)?);
    println!(
        "10 times the ranks: {:.1} times the time, {:.1} times the memory",
        many.0 / few.0,
        many.1 / few.1
    );
    println!("merging takes {:.3} of the memory that holding the result does", many.1 / held.1);
    Ok(())
}

/// Prints the seconds and the peak KiB that it takes to merge, or to open what was merged.
fn measure(task: &str, folder: &Path, ranks: u32) -> Result<()> {
    let (merged, start) = (folder.join(format!("all-{ranks}")), Instant::now());
    if task == "merge" {
        let merge = Merge::plan((0..ranks).map(|rank| folder.join(rank.to_string())))?;
        merge.write(io::BufWriter::new(fs::File::create(merged)?))?;
    } else {
        assert_eq!(Trace::open(merged)?.events.commands.len() as u64, u64::from(ranks) * STEPS);
    }
    let seconds = start.elapsed().as_secs_f64();
    let status = fs::read_to_string("/proc/self/status")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{seconds} {}", peak.ok_or("the kernel gives no peak memory")?);
    Ok(())
}

/// A rank that launches one of eight kernels every millisecond, with uneven timing.
fn generate(rank: u32) -> Trace {
    let mut trace = Trace::default();
    trace.run.start_unix_ns = Some(u64::from(rank) * 1000);
    trace.run.duration_ns = STEPS * 1_000_000;
    trace.run.sampling = Some(Sampling::new("cpu-clock", "perf_event"));
    let mut process = Process::new(1000 + rank, "solver");
    (process.rank, process.host) = (Some(rank), format!("node{}", rank / 8));
    let process = trace.processes.push(process);
    let thread = trace.threads.push(Thread::new(process, 1000 + rank, "main"));
    let queue = trace.queues.push(Queue::new(process, trace.devices.push(Device::new("device"))));

    let mut stacks = Vec::new();
    for number in 0..FUNCTIONS {
        let function =
            trace.functions.push(Function::new(format!("solver::step_{number}"), "solver"));
        stacks.push(trace.stacks.push(stacks.get(number / 2).copied(), Location::new(function)));
    }
    let sites = Vec::from_iter((0..8).map(|number| {
        let mut operation = Operation::new("NDRANGE_KERNEL", Class::Kernel);
        operation.kernel = Some(format!("kernel_{number}"));
        let mut site = Site::new(thread, trace.operations.push(operation));
        (site.queue, site.stack) = (Some(queue), Some(stacks[FUNCTIONS - 1 - number]));
        trace.sites.push(site)
    }));
    for step in 0..STEPS {
        let jitter = (step + u64::from(rank)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48;
        let at = step * 1_000_000 + jitter;
        let ran = Outcome::Timed(Stages::new(at + 20_000, at + 300_000 + jitter));
        trace.events.commands.push(Command::new(sites[step as usize % 8], at, at + 2000, ran));
        let mut sample = Sample::new(thread, at);
        sample.stack = Some(stacks[jitter as usize % FUNCTIONS]);
        trace.events.samples.push(sample);
    }
    trace
}
