//! Makes samples that were taken in different ways add up.

use crosscut_trace::{Notice, Sample, Sampling, Trace};
use indexmap::IndexMap;

use crate::{input::Input, notices, ranks};

/// Every clock measures CPU time. Any other event is a unit of its own.
fn unit(sampling: &Sampling) -> Option<&str> {
    sampling.period_ns.is_none().then_some(&sampling.event)
}

/// Whether a rank's samples measure what the merged trace's do.
pub(crate) fn adds_up(input: &Input, common: Option<&Sampling>) -> bool {
    input.run.sampling.as_ref().zip(common).is_none_or(|(own, common)| unit(own) == unit(common))
}

/// The unit that most ranks have, at its shortest period.
pub(crate) fn common(inputs: &[Input], found: &mut Vec<Notice>) -> Option<Sampling> {
    let mut by_unit = IndexMap::<_, Vec<&Sampling>>::new();
    for sampling in inputs.iter().filter_map(|input| input.run.sampling.as_ref()) {
        by_unit.entry(unit(sampling)).or_default().push(sampling);
    }
    let alike = by_unit.into_values().rev().max_by_key(Vec::len)?;
    let mut common = (*alike.iter().min_by_key(|sampling| sampling.period_ns)?).clone();
    common.includes_kernel = alike.iter().all(|sampling| sampling.includes_kernel);

    found.extend(differences(inputs, &common));
    Some(common)
}

/// How some ranks were sampled otherwise than the `common` way.
fn differences(inputs: &[Input], common: &Sampling) -> impl Iterator<Item = Notice> {
    let ranks_where = |differs: &dyn Fn(&Sampling) -> bool| {
        ranks::list_of(inputs.iter().filter(|it| it.run.sampling.as_ref().is_some_and(differs)))
    };
    let comparable = |own: &Sampling| unit(own) == unit(common);
    let unsampled = ranks::list_of(inputs.iter().filter(|input| input.run.sampling.is_none()));
    let found = [
        unsampled.map(|ranks| notices::not_sampled(&ranks)),
        ranks_where(&|own| !comparable(own))
            .map(|ranks| notices::sampled_another_event(&ranks, &common.event)),
        ranks_where(&|own| comparable(own) && own.period_ns != common.period_ns)
            .map(|ranks| notices::sampled_less_often(&ranks)),
        ranks_where(&|own| comparable(own) && own.sampler != common.sampler)
            .map(|ranks| notices::used_another_sampler(&ranks, &common.sampler)),
        ranks_where(&|own| comparable(own) && own.includes_kernel != common.includes_kernel)
            .map(|ranks| notices::sampled_the_kernel(&ranks)),
    ];
    found.into_iter().flatten()
}

/// Converts a rank's weights to the common period, carrying each remainder to the thread's next sample.
pub(crate) fn reweigh(trace: &mut Trace, common: Option<&Sampling>) {
    let period_ns = |sampling: Option<&Sampling>| sampling?.period_ns.filter(|&ns| ns > 0);
    let periods = period_ns(trace.run.sampling.as_ref()).zip(period_ns(common));
    let Some((from_ns, to_ns)) = periods.filter(|(from_ns, to_ns)| from_ns != to_ns) else {
        return;
    };
    let mut carried_ns = vec![0; trace.threads.len()];
    let convert = |mut sample: Sample| {
        let carried_ns = &mut carried_ns[sample.thread.index()];
        let time_ns = u128::from(sample.weight) * u128::from(from_ns) + *carried_ns;
        *carried_ns = time_ns % u128::from(to_ns);
        sample.weight = (time_ns / u128::from(to_ns)).try_into().unwrap_or(u32::MAX);
        sample
    };
    trace.events.samples = trace.events.samples.iter().map(convert).collect();
}
