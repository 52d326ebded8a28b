//! `rank-imbalance`: one rank has more to do, and the others wait for it.
//!
//! Ranks that synchronise all last equally long, and spin while they wait. So the rule compares
//! their work first, and falls back on weaker evidence only where that is even.

use std::hash::Hash;

use crosscut_trace::{Id, Thread};

use super::{Finding, KERNEL_WIDTH, Place, example, least_ns};
use crate::{
    Report, Spread,
    context::Context,
    names,
    tally::{Sums, scale},
    units::time,
};

struct Evidence {
    rank: u32,
    cost_ns: u64,
    /// Completes "Rank 2 is the slow one: ".
    text: String,
    place: Place,
}

struct Job<'a> {
    context: &'a Context<'a>,
    ranks: u64,
}

pub(super) fn find(context: &Context, report: &Report) -> Option<Finding> {
    let ranks = report.ranks.as_ref()?;
    let job = Job { context, ranks: ranks.each.len() as u64 };
    let work = [job.on_device(ranks.busy_ns), job.on_cpu(ranks.cpu_ns)];
    let Evidence { rank, cost_ns, text, place } = (work.into_iter().flatten())
        .max_by_key(|evidence| evidence.cost_ns)
        .or_else(|| job.waited_for(ranks.mpi_ns, report))
        .or_else(|| job.in_span(report, None))
        .or_else(|| job.excess(ranks.duration_ns, "it ran for"))?;
    Some(Finding {
        id: "rank-imbalance",
        message: format!("Rank {rank} is the slow one: {text}{place}."),
        cost_ns,
        cure: "Share that work out evenly; if it is even already, look at that rank's host and device.",
        place,
        evidence: example::Evidence::rank(context.trace, rank),
    })
}

impl Job<'_> {
    /// Evidence against the rank with the most of some time, if that is a quarter above the others.
    fn excess(&self, spread: Option<Spread>, what: &str) -> Option<Evidence> {
        let Spread { mean, max, max_rank: rank, .. } = spread?;
        let cost_ns = max - mean;
        let others_ns = max.saturating_sub(scale(cost_ns, self.ranks, self.ranks - 1));
        let text = format!("{what} {} against {} on the others", time(max), time(others_ns));
        (max - others_ns > others_ns / 4
            && cost_ns >= least_ns(5, self.context.window.times.total_ns()))
        .then_some(Evidence { rank, cost_ns, text, place: Place::default() })
    }

    /// The key of which `rank` has most beyond the mean.
    fn most_extra<K: Copy + Hash + Ord>(
        &self,
        rank: u32,
        amounts: impl Iterator<Item = (Id<Thread>, K, u64)>,
    ) -> Option<K> {
        let (mut own, mut all) = (Sums::default(), Sums::default());
        for (thread, key, amount) in amounts {
            all.add(key, amount);
            if self.is_on(rank, thread) {
                own.add(key, amount);
            }
        }
        let extra = |&(key, amount): &(K, u64)| amount.saturating_sub(all.get(key) / self.ranks);
        own.ranked().into_iter().rev().max_by_key(extra).map(|(key, _)| key)
    }

    fn is_on(&self, rank: u32, thread: Id<Thread>) -> bool {
        let ranks = &self.context.ranks;
        ranks.of_thread(thread).is_some_and(|index| ranks.numbers[index] == rank)
    }

    fn on_device(&self, busy: Option<Spread>) -> Option<Evidence> {
        let context = self.context;
        let mut evidence = self.excess(busy, "its device was busy for")?;
        let rank = evidence.rank;
        let times = || context.sites().map(|(site, all)| (site, all.work.device_ns.unwrap_or(0)));
        let by_operation =
            times().map(|(site, ns)| (site.thread, context.canonical.operation(site), ns));
        let operation = self.most_extra(rank, by_operation)?;
        let (site, _) = times()
            .filter(|(site, _)| {
                self.is_on(rank, site.thread) && context.canonical.operation(site) == operation
            })
            .max_by_key(|&(_, ns)| ns)?;
        let name = names::kernel(context.trace.operations[operation].name(), KERNEL_WIDTH);
        evidence.text += &format!(", chiefly with {name}");
        Some(Evidence { place: Place::of(context, site), ..evidence })
    }

    fn on_cpu(&self, cpu: Option<Spread>) -> Option<Evidence> {
        let context = self.context;
        let mut evidence = self.excess(cpu, "outside MPI it used the CPU for")?;
        let samples = || context.host_samples().filter(|s| !context.blames.of(s.stack).in_mpi);
        let by_function =
            samples().map(|s| (s.thread, context.function_of(s.stack), s.weight.into()));
        if let Some(Some(function)) = self.most_extra(evidence.rank, by_function) {
            let places: Sums<_> = samples()
                .filter(|s| {
                    self.is_on(evidence.rank, s.thread)
                        && context.function_of(s.stack) == Some(function)
                })
                .map(|s| ((context.blames.of(s.stack).own, s.scope), s.weight.into()))
                .collect();
            let (stack, scope) = places.largest()?;
            evidence.text += ", chiefly";
            evidence.place = Place::new(context, stack, scope);
            if stack.is_none() {
                evidence.text +=
                    &format!(" in {}", names::short(&context.trace.functions[function].name));
            }
        }
        Some(evidence)
    }

    /// A rank that sleeps or does I/O shows only in how long the others spin.
    fn waited_for(&self, mpi: Option<Spread>, report: &Report) -> Option<Evidence> {
        let Spread { min, mean, min_rank: rank, .. } = mpi?;
        let cost_ns = mean.saturating_sub(min);
        if min > mean / 2 || cost_ns < least_ns(2, self.context.window.times.total_ns()) {
            return None;
        }
        self.in_span(report, Some(rank)).or_else(|| {
            let text = format!(
                "it spent {} in MPI against a mean of {}, yet did no more on a CPU or device, so it \
                 was asleep or blocked",
                time(min),
                time(mean)
            );
            Some(Evidence { rank, cost_ns, text, place: Place::default() })
        })
    }

    fn in_span(&self, report: &Report, suspect: Option<u32>) -> Option<Evidence> {
        let uneven = report.spans.iter().filter_map(|span| {
            let evidence = self.excess(span.across_ranks, "it spent")?;
            let place = Place { span: Some(span.name.clone()), ..Place::default() };
            suspect
                .is_none_or(|rank| rank == evidence.rank)
                .then_some(Evidence { place, ..evidence })
        });
        uneven.max_by_key(|evidence| evidence.cost_ns)
    }
}
