//! Makes samples that were taken in different ways add up.

use crosscut_trace::Sampling;
use indexmap::IndexMap;

use crate::{input::Input, ranks};

/// Every clock measures CPU time. Any other event is a unit of its own.
fn unit(sampling: &Sampling) -> Option<&str> {
    sampling.period_ns.is_none().then_some(&sampling.event)
}

/// Whether a rank's samples measure what the merged trace's do.
pub(crate) fn adds_up(input: &Input, common: Option<&Sampling>) -> bool {
    input.run.sampling.as_ref().zip(common).is_none_or(|(own, common)| unit(own) == unit(common))
}

/// The unit that most ranks have, at its shortest period.
pub(crate) fn common(inputs: &[Input], warnings: &mut Vec<String>) -> Option<Sampling> {
    let mut by_unit = IndexMap::<_, Vec<&Sampling>>::new();
    for sampling in inputs.iter().filter_map(|input| input.run.sampling.as_ref()) {
        by_unit.entry(unit(sampling)).or_default().push(sampling);
    }
    let alike = by_unit.into_values().rev().max_by_key(Vec::len)?;
    let mut common = (*alike.iter().min_by_key(|sampling| sampling.period_ns)?).clone();
    common.includes_kernel = alike.iter().all(|sampling| sampling.includes_kernel);

    let Sampling { event, sampler, .. } = &common;
    let mut warn = |differs: &dyn Fn(Option<&Sampling>) -> bool, how: &str| {
        let differing = inputs.iter().filter(|input| differs(input.run.sampling.as_ref()));
        warnings.extend(ranks::list_of(differing).map(|ranks| format!("{ranks} {how}")));
    };
    let comparable = |own: &&Sampling| unit(own) == unit(&common);
    warn(&|own| own.is_none(), "took no CPU samples, so CPU totals cover only the others");
    warn(
        &|own| own.is_some_and(|own| !comparable(&own)),
        &format!(
            "sampled another event than {event}; those samples are left out, and counted as lost"
        ),
    );
    warn(
        &|own| own.filter(comparable).is_some_and(|own| own.period_ns != common.period_ns),
        "sampled less often than the rest; those samples weigh more, so that CPU times compare",
    );
    warn(
        &|own| own.filter(comparable).is_some_and(|own| own.sampler != *sampler),
        &format!("used another sampler than {sampler}"),
    );
    warn(
        &|own| {
            own.filter(comparable).is_some_and(|own| own.includes_kernel != common.includes_kernel)
        },
        "sampled time in the kernel too, and the rest did not",
    );
    Some(common)
}

/// Converts weights to the common period, carrying each remainder to the thread's next sample.
pub(crate) struct Reweigher {
    from_ns: u128,
    to_ns: u128,
    carried_ns: Vec<u128>,
}

impl Reweigher {
    pub(crate) fn new(own: Option<&Sampling>, common: Option<&Sampling>, threads: usize) -> Self {
        let [own, common] = [own, common].map(|sampling| sampling?.period_ns.filter(|&ns| ns > 0));
        let (from_ns, to_ns) = own.zip(common).unwrap_or((1, 1));
        Self { from_ns: from_ns.into(), to_ns: to_ns.into(), carried_ns: vec![0; threads] }
    }

    pub(crate) fn weight(&mut self, thread: usize, weight: u32) -> u32 {
        let time_ns = u128::from(weight) * self.from_ns + self.carried_ns[thread];
        self.carried_ns[thread] = time_ns % self.to_ns;
        (time_ns / self.to_ns).try_into().unwrap_or(u32::MAX)
    }
}
