//! `transfer-bound`: copies take more device time than kernels.

use crosscut_trace::Class;

use super::{Finding, Place, matters, working_ns};
use crate::{
    context::Context,
    tally::sum,
    totals::Totals,
    units::{bandwidth, bytes, counted, time},
};

pub(super) fn find(context: &Context) -> Option<Finding> {
    let operations = &context.trace.operations;
    let of =
        |class| context.sites().filter(move |(site, _)| operations[site.operation].class == class);
    let mut transfers = Totals::default();
    of(Class::Transfer).for_each(|(_, totals)| transfers.merge(totals));
    let cost_ns = transfers.work.device_ns?;
    let kernels = of(Class::Kernel).chain(of(Class::Communication));
    let kernel_ns = sum(kernels.filter_map(|(_, totals)| totals.work.device_ns));
    let (site, _) = of(Class::Transfer).max_by_key(|(_, totals)| totals.work.device_ns)?;
    let place = Place::of(context, site);
    let volume = transfers.bytes.map_or_else(String::new, |moved| {
        format!(" They moved {} at {}.", bytes(moved), bandwidth(moved, transfers.bytes_ns))
    });
    (cost_ns > kernel_ns && matters(cost_ns, 5, working_ns(context))).then(|| Finding {
        id: "transfer-bound",
        message: format!(
            "{} took {} of device time and kernels only {}; the costliest is {}{place}.{volume}",
            counted(transfers.work.count, "transfer"),
            time(cost_ns),
            time(kernel_ns),
            operations[site.operation].name(),
        ),
        cost_ns,
        cure: "Keep data on the device between kernels, copy only what changed, or overlap copies \
               with kernels on a second queue.",
        place,
    })
}
