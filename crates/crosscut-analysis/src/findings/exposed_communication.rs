//! `exposed-communication`: a device exchanges data with others while it computes nothing.
//!
//! Such a device looks busy, since a collective is a kernel, even while that only waits for a peer.
//!
//! A replay knows nothing of those peers, who set the pace as much as this rank does. So it does not
//! bound the cost here, and only adds a caution where this rank's own host would still hold it up.

use crosscut_trace::{Class, Site};

use super::{Evidence, Finding, KERNEL_WIDTH, Place, Suspicion, least_ns, steady_ns};
use crate::{
    context::Context,
    names,
    overlap::Exposure,
    path::Scenario,
    tally::sum,
    units::{percent, time},
};

pub(super) fn find(context: &Context, exposure: &Exposure) -> Option<Suspicion> {
    let operations = &context.trace.operations;
    let communicates = |site: &Site| operations[site.operation].class == Class::Communication;
    let sites = || context.sites().filter(|(site, _)| communicates(site));
    let (worst, _) = context.costliest_site(communicates)?;
    let site = &context.trace.sites[worst];
    let cost_ns = exposure.communication_ns;
    if cost_ns < least_ns(10, steady_ns(context)) {
        return None;
    }
    let all_ns = sum(sites().filter_map(|(_, totals)| totals.work.device_ns));
    let place = Place::of(context, site);
    let finding = Finding {
        id: "exposed-communication",
        message: format!(
            "Communication took {} of device time, and no kernel computed during {} of it; the \
             costliest is {}{place}. That includes any wait for a slower rank.",
            time(all_ns),
            percent(cost_ns.min(all_ns), all_ns),
            names::kernel(operations[site.operation].name(), KERNEL_WIDTH),
        ),
        cost_ns,
        cure: "Overlap it with computing: start each collective as soon as its data is ready, on a \
               stream of its own. Or send less, or less often.",
        place,
        evidence: Some(Evidence::Site(worst)),
    };
    let mut fix = Scenario::default();
    fix.change_sites(context, |_, site| communicates(site), |site| site.run = 0.0);
    let caution = Some("Other work on this rank would still hold it up, so fix that first.");
    Some(Suspicion { caution, ..Suspicion::new(finding, least_ns(5, steady_ns(context)), fix) })
}
