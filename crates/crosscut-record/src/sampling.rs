//! Chooses the best sampler that the system allows.

use std::fmt::Display;

use crosscut_journal::Note;
use crosscut_sampler::{PerfSampler, Refusal, Sampler, Target, TimerSampler, Trigger};

use crate::options::Plan;

const CPU_CLOCK: &str = "cpu-clock";

/// What follows the process tree, with what the journal should say of it.
#[derive(Default)]
pub(crate) struct Watch {
    pub(crate) sampler: Option<Box<dyn Sampler>>,
    /// Whether it is told of every process, and not only of those that it samples.
    pub(crate) sees_every_process: bool,
    pub(crate) notes: Vec<Note>,
}

impl Watch {
    /// Fails if perf_event can give neither processes nor CPU time. Without the event that was
    /// asked for, the recording goes on with CPU time.
    pub(crate) fn by_perf(plan: &Plan, target: Target) -> Result<Self, Refusal> {
        let (mut sampler, mut notes) = (PerfSampler::watch(target)?, Vec::new());
        let mut sample = |name: &str, trigger: Trigger| {
            let includes_kernel = sampler.sample(trigger, plan.options.delay.is_zero())?;
            let period_ns = matches!(trigger, Trigger::CpuTime { .. }).then(|| plan.period_ns());
            Ok::<_, Refusal>(Note::Sampling {
                event: name.into(),
                sampler: "perf_event".into(),
                period_ns,
                includes_kernel,
            })
        };
        if plan.options.samples {
            let asked = plan
                .sample_on
                .as_ref()
                .filter(|event| !event.perf_event().is_some_and(|event| event.is_clock()));
            let on_event = asked.and_then(|event| {
                let trigger =
                    event.perf_event().map(|what| Trigger::Event(what, plan.options.frequency_hz));
                let outcome = trigger
                    .ok_or_else(|| "only the kernel's own events can trigger samples".to_owned());
                let outcome = outcome.and_then(|trigger| {
                    sample(event.name(), trigger).map_err(|why| why.to_string())
                });
                outcome
                    .map_err(|why| {
                        notes.push(Note::Warning(format!(
                            "cannot sample on {event}, so samples are by CPU time: {why}"
                        )))
                    })
                    .ok()
            });
            notes.push(on_event.map_or_else(
                || sample(CPU_CLOCK, Trigger::CpuTime { period_ns: plan.period_ns() }),
                Ok,
            )?);
        }
        Ok(Self { sampler: Some(Box::new(sampler)), sees_every_process: true, notes })
    }

    pub(crate) fn by_timers(plan: &Plan, sampler: TimerSampler, why: &Refusal) -> Self {
        let instead = plan
            .sample_on
            .as_ref()
            .map_or_else(String::new, |event| format!(" and not on {event}"));
        let notes = vec![
            Note::Sampling {
                event: CPU_CLOCK.into(),
                sampler: "cpu-timer".into(),
                period_ns: Some(plan.period_ns()),
                includes_kernel: true,
            },
            Note::Warning(format!(
                "sampled by CPU timers{instead}, at the rate of the kernel's tick: {why}"
            )),
        ];
        Self { sampler: Some(Box::new(sampler)), sees_every_process: false, notes }
    }

    pub(crate) fn refused(plan: &Plan, why: &impl Display) -> Self {
        let warning =
            plan.options.samples.then(|| Note::Warning(format!("cannot sample CPU stacks: {why}")));
        Self { sampler: None, sees_every_process: false, notes: warning.into_iter().collect() }
    }
}
