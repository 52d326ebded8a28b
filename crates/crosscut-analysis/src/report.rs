//! Everything that is worked out about one trace.

use crosscut_trace::{
    Capabilities, Exit, Lost, Notice, Origin, ProfilingVerbosity, Series, Source, Trace,
};
use serde::Serialize;

use crate::{
    BlockedRow, CallRow, CommandRow, CounterRow, CriticalPath, DeviceRow, Finding, FunctionRow,
    Layers, LibraryRow, PathStep, ProcessRow, QueueRow, Ranks, Ratio, SpanRow, Speedups, ThreadRow,
    Warning, WhatIf, Window, blocked, commands,
    context::Context,
    counters, devices, findings,
    functions::{self, StackTotals},
    gains, idle, layers, libraries, passes,
    path::Dependencies,
    processes, queues, ranks, spans,
    tally::{sum, sum_measured},
    threads,
    usage::UsageSums,
    warnings,
};

/// The totals and findings of a trace. Lists are complete and sorted by cost, and `None` means
/// "not measured".
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of the JSON form.
    pub schema: u32,
    /// The most detail that it holds.
    pub verbosity: ProfilingVerbosity,
    /// Where the trace came from.
    #[serde(skip)]
    pub origin: Origin,
    /// What the trace can tell.
    #[serde(skip)]
    pub capabilities: Capabilities,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The part of the trace that it covers, in words; `None` for all of it.
    pub narrowed: Option<String>,
    /// The wall time that it covers.
    pub duration_ns: Option<u64>,
    /// The device time of all commands or, where they are timed, of all imported layers.
    pub device_ns: Option<u64>,
    /// The event that triggered samples.
    pub sample_event: Option<String>,
    /// How CPU stacks were sampled.
    pub sampling: Option<SamplingRow>,
    /// How the program ended.
    pub exit: Option<ExitRow>,
    /// The processes.
    pub processes: Vec<ProcessRow>,
    /// Their threads: first those that feed a device, and last those of idle pools.
    pub threads: Vec<ThreadRow>,
    /// Where those were blocked, by time. Idle pools come last.
    pub blocked: Vec<BlockedRow>,
    /// The ranks, if there are several.
    pub ranks: Option<Ranks>,
    /// The devices, without those that only other processes use.
    pub devices: Vec<DeviceRow>,
    /// Their queues, by device time.
    pub queues: Vec<QueueRow>,
    /// The commands, by device time.
    pub commands: Vec<CommandRow>,
    /// The host's calls of the device API, by time. A recording leaves out enqueues, and calls
    /// that only set or ask something.
    pub calls: Vec<CallRow>,
    /// The functions, by self samples, then total samples, then device time.
    pub functions: Vec<FunctionRow>,
    /// The executables and libraries that those are in, sorted in the same way.
    pub libraries: Vec<LibraryRow>,
    /// The spans and layers, by the greater of host and device time.
    pub spans: Vec<SpanRow>,
    /// The imported network.
    pub layers: Option<Layers>,
    /// The counters, in the order that they were asked for.
    pub counters: Vec<CounterRow>,
    /// The ratios whose counters were counted.
    pub ratios: Vec<Ratio>,
    /// What decided the wall time.
    pub critical_path: Option<CriticalPath>,
    /// The answer to the question that [`Report::predict`] was given.
    pub what_if: Option<WhatIf>,
    /// The problems worth fixing.
    pub findings: Vec<Finding>,
    /// What happened but could not be kept, in the whole trace.
    pub lost: Lost,
    /// The messages of the `notices`, in the same order.
    pub warnings: Vec<Warning>,
    /// What was not measured or should be doubted.
    pub notices: Vec<Notice>,
    #[serde(skip)]
    window: Window,
}

/// How CPU stacks were sampled.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SamplingRow {
    /// The mechanism: `perf_event` or `cpu-timer`.
    pub sampler: String,
    /// All samples, weighted as in [`FunctionRow`].
    pub samples: u64,
    /// The CPU time that one stands for, if the event is a clock.
    pub period_ns: Option<u64>,
    /// The CPU time that they all stand for.
    pub cpu_ns: Option<u64>,
    /// How many stacks were really taken for each second of that time.
    pub rate_hz: Option<u64>,
    /// Whether time in the kernel was sampled.
    pub includes_kernel: bool,
}

/// How the program ended.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ExitRow {
    /// The status that it exited with.
    pub code: Option<i32>,
    /// The signal that killed it.
    pub signal: Option<i32>,
}

impl Report {
    /// The report on all of `trace`.
    pub fn of(trace: &Trace) -> Self {
        Self::within(trace, &Window::whole(trace))
    }

    /// The report on a trace that [`Filter::apply`](crate::Filter::apply) narrowed to `window`.
    pub fn within(trace: &Trace, window: &Window) -> Self {
        let Ok(report) = Self::read(trace, window);
        report
    }

    /// The report on a trace whose events may still be in their file. It takes far less memory than
    /// opening that trace would.
    ///
    /// ```no_run
    /// use crosscut_analysis::{Filter, Report};
    /// use crosscut_trace::Reader;
    ///
    /// let mut reader = Reader::open("run.crosscut")?;
    /// let window = Filter::default().narrow(&mut reader)?;
    /// println!("{:?}", Report::read(&reader, &window)?.device_ns);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn read<S: Source>(source: &S, window: &Window) -> Result<Self, S::Error> {
        Self::predict(source, window, &Speedups::default())
    }

    /// The same, with the wall time that the run would take with some `speedups`.
    ///
    /// ```no_run
    /// use crosscut_analysis::{Filter, Report, Speedups};
    /// use crosscut_trace::{Reader, Source};
    ///
    /// let mut reader = Reader::open("run.crosscut")?;
    /// let window = Filter::default().narrow(&mut reader)?;
    /// let speedups = Speedups::new(reader.tables(), [("blur", 2.0)])?;
    /// println!("{:?}", Report::predict(&reader, &window, &speedups)?.what_if);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    ///
    /// # Panics
    ///
    /// It may, if `speedups` were made for another trace.
    pub fn predict<S: Source>(
        source: &S,
        window: &Window,
        speedups: &Speedups,
    ) -> Result<Self, S::Error> {
        let trace = source.tables();
        let run = &trace.run;
        let (context, folds) = passes::run(source, window)?;
        let commands = commands::commands(&context, folds.command_durations, folds.like_launches);
        let waiting = idle::explain(source, &context)?;
        let devices = devices::devices(&context, &waiting);
        let counters = counters::counters(&context);
        let layers = layers::layers(trace);
        let usage = UsageSums::of_threads(&context);
        let stack_totals = StackTotals::new(&context);
        let has_clock = run.capabilities().wall_time || !commands.is_empty();
        let mut report = Self {
            schema: 1,
            verbosity: run.verbosity,
            origin: run.origin,
            capabilities: run.capabilities(),
            command: run.command.clone(),
            narrowed: window.description.clone(),
            duration_ns: has_clock.then(|| window.times.total_ns()),
            device_ns: (layers.as_ref().and_then(|layers| layers.device_ns))
                .or(sum_measured(commands.iter().map(|row| row.device_ns)))
                .or((commands.is_empty() && context.timing_worked()).then_some(0)),
            sample_event: run.sampling.as_ref().map(|sampling| sampling.event.clone()),
            sampling: sampling(&context),
            exit: run.exit.map(|exit| match exit {
                Exit::Code(code) => ExitRow { code: Some(code), signal: None },
                Exit::Signal(signal) => ExitRow { code: None, signal: Some(signal) },
            }),
            processes: processes::processes(&context, &usage),
            threads: threads::threads(&context, &usage),
            blocked: blocked::rows(&context),
            ranks: window.processes.is_none().then(|| ranks::ranks(&context, &devices)).flatten(),
            devices,
            queues: queues::queues(&context),
            commands,
            calls: folds.calls.into_rows(&context),
            functions: functions::functions(&context, &stack_totals),
            libraries: libraries::libraries(&context, &stack_totals),
            spans: spans::spans(source, &context)?,
            layers,
            ratios: counters::ratios(&counters),
            counters,
            critical_path: None,
            what_if: None,
            findings: Vec::new(),
            lost: run.lost,
            warnings: Vec::new(),
            notices: Vec::new(),
            window: window.clone(),
        };
        drop(stack_totals);
        let suspicions = findings::suspect(&context, &folds.patterns, &waiting, &report);
        drop(waiting);
        gains::add(source, &context, folds.density, suspicions, speedups, &mut report)?;
        // Up to here, a device's place in the list is its handle.
        window.retain_shown_devices(trace, &mut report.devices);
        warnings::add_notices(&context, &mut report);
        Ok(report)
    }

    /// Visits each step of the critical path, in no particular order. `source` must be what the
    /// report was made of.
    ///
    /// A report keeps only the path's totals, so this takes nearly as long as making it did.
    ///
    /// # Errors
    ///
    /// If the events cannot be read.
    pub fn for_each_path_step<S: Source>(
        &self,
        source: &S,
        visit: impl FnMut(PathStep),
    ) -> Result<(), S::Error> {
        if self.critical_path.is_none() {
            return Ok(());
        }
        let (context, folds) = passes::run(source, &self.window)?;
        Dependencies::new(source, &context, folds.density)?.for_each_step(visit)
    }
}

fn sampling(context: &Context) -> Option<SamplingRow> {
    let sampling = context.trace.run.sampling.as_ref()?;
    let samples = sum(context.all_samples().map(|sample| sample.weight.into()));
    let cpu_ns = sampling.period_ns.map(|period_ns| period_ns.saturating_mul(samples));
    let taken = context.samples.iter().map(Series::len).sum::<usize>() as f64;
    Some(SamplingRow {
        sampler: sampling.sampler.clone(),
        samples,
        period_ns: sampling.period_ns,
        cpu_ns,
        rate_hz: cpu_ns.filter(|&ns| ns > 0).map(|ns| (taken * 1e9 / ns as f64).round() as u64),
        includes_kernel: sampling.includes_kernel,
    })
}
