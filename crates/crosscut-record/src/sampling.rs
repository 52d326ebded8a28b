//! Chooses the best sampler that the system allows.

use std::fmt::Display;

use crosscut_counters::Event;
use crosscut_journal::Note;
use crosscut_sampler::{PerfSampler, Refusal, Sampler, Target, TimerSampler, Trigger};

use crate::{notices, options::Plan};

const CPU_CLOCK: &str = "cpu-clock";

/// What follows the process tree, with what the journal should say of it.
#[derive(Default)]
pub(crate) struct SamplerSetup {
    pub(crate) sampler: Option<Box<dyn Sampler>>,
    /// Whether it is told of every process, and not only of those that it samples.
    pub(crate) sees_every_process: bool,
    pub(crate) notes: Vec<Note>,
}

impl SamplerSetup {
    /// Fails if perf_event can give neither processes nor CPU time. Without the event that was
    /// asked for, the recording goes on with CPU time.
    pub(crate) fn by_perf(plan: &Plan, target: Target) -> Result<Self, Refusal> {
        let mut sampler = PerfSampler::watch(target)?;
        let mut notes = Vec::new();
        if plan.options.samples {
            let is_clock = |event: &&Event| event.perf_event().is_some_and(|it| it.is_clock());
            let mut on_event = None;
            if let Some(event) = plan.sample_on.as_ref().filter(|event| !is_clock(event)) {
                match sample_on_event(&mut sampler, plan, event) {
                    Ok(sampling) => on_event = Some(sampling),
                    Err(cause) => notes.push(notices::cannot_sample_on(event, &cause).into()),
                }
            }
            let cpu_time =
                Trigger::CpuTime { period_ns: plan.period_ns(), adapts: plan.adapts_frequency() };
            notes.push(match on_event {
                Some(sampling) => sampling,
                None => start_sampling(&mut sampler, plan, CPU_CLOCK, cpu_time)?,
            });
        }
        sampler.follow_states(plan.options.samples, plan.options.delay.is_zero());
        Ok(Self { sampler: Some(Box::new(sampler)), sees_every_process: true, notes })
    }

    pub(crate) fn by_timers(plan: &Plan, sampler: TimerSampler, why: &Refusal) -> Self {
        let sampling = Note::Sampling {
            event: CPU_CLOCK.into(),
            sampler: "cpu-timer".into(),
            period_ns: Some(plan.period_ns()),
            includes_kernel: true,
        };
        let asked = plan.sample_on.as_ref().map(Event::to_string);
        let notes = vec![sampling, notices::sampled_by_timers(asked, why).into()];
        Self { sampler: Some(Box::new(sampler)), sees_every_process: false, notes }
    }

    pub(crate) fn refused(plan: &Plan, why: &impl Display) -> Self {
        let notice = plan.options.samples.then(|| notices::cannot_sample(why).into());
        Self { sampler: None, sees_every_process: false, notes: Vec::from_iter(notice) }
    }
}

fn sample_on_event(sampler: &mut PerfSampler, plan: &Plan, event: &Event) -> Result<Note, String> {
    let kernels = event.perf_event().ok_or("only the kernel's own events can trigger samples")?;
    let trigger = Trigger::Event(kernels, plan.options.frequency_hz);
    start_sampling(sampler, plan, event.name(), trigger).map_err(|why| why.to_string())
}

/// Gives the note that says how samples are taken.
fn start_sampling(
    sampler: &mut PerfSampler,
    plan: &Plan,
    event: &str,
    trigger: Trigger,
) -> Result<Note, Refusal> {
    let includes_kernel = sampler.sample(trigger, plan.options.delay.is_zero())?;
    let period_ns = matches!(trigger, Trigger::CpuTime { .. }).then(|| plan.period_ns());
    Ok(Note::Sampling {
        event: event.into(),
        sampler: "perf_event".into(),
        period_ns,
        includes_kernel,
    })
}
