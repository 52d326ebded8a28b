//! `transfer-bound`: copies take more time than kernels.
//!
//! A buffer that is created from the host's data is a copy too, though it makes no command. Only the
//! time in which no kernel ran meanwhile is charged.

use crosscut_trace::{Class, Site};

use super::{Evidence, Finding, Place, Suspicion, idle_during, least_ns, steady_ns};
use crate::{
    CallClass, Report,
    context::Context,
    overlap::Exposure,
    path::Scenario,
    tally::{add, add_measured, sum},
    thread_calls::CallKind,
    totals::Totals,
    units::{bandwidth, bytes, counted, time},
};

/// The command or call that took longest to copy.
struct Costliest<'a> {
    time_ns: u64,
    name: &'a str,
    place: Place,
    evidence: Option<Evidence>,
}

pub(super) fn find(context: &Context, exposure: &Exposure, report: &Report) -> Option<Suspicion> {
    let operations = &context.trace.operations;
    let of =
        |class| context.sites().filter(move |(site, _)| operations[site.operation].class == class);
    let kernels = of(Class::Kernel).chain(of(Class::Communication));
    let kernel_ns = sum(kernels.filter_map(|(_, totals)| totals.work.device_ns));

    let mut transfers = Totals::default();
    of(Class::Transfer).for_each(|(_, totals)| transfers.merge(totals));
    let is_transfer = |site: &Site| operations[site.operation].class == Class::Transfer;
    let copies = context.calls.by_thread(CallKind::Copy);
    let mut costliest = context.costliest_site(is_transfer).and_then(|(id, device_ns)| {
        let site = &context.trace.sites[id];
        let name = operations[site.operation].name();
        let evidence = Some(Evidence::Site(id));
        Some(Costliest { time_ns: device_ns?, name, place: Place::of(context, site), evidence })
    });
    let mut measure = "device time";
    for call in report.calls.iter().filter(|call| call.class == CallClass::Transfer) {
        transfers.work.count += call.count;
        add_measured(&mut transfers.work.device_ns, Some(call.total_ns));
        add_measured(&mut transfers.bytes, call.bytes);
        add(&mut transfers.bytes_ns, call.bytes.map_or(0, |_| call.total_ns));
        measure = "host and device time";
        if costliest.as_ref().is_none_or(|it| it.time_ns < call.total_ns) {
            costliest = Some(Costliest {
                time_ns: call.total_ns,
                name: &call.name,
                place: call.place.clone(),
                evidence: Evidence::longest(&copies),
            });
        }
    }
    let transfer_ns = transfers.work.device_ns.filter(|&ns| ns > kernel_ns)?;
    let Costliest { name, place, evidence, .. } = costliest?;

    let cost_ns = exposure.transfer_ns.saturating_add(idle_during(context, &copies));
    let least_ns = least_ns(5, steady_ns(context));
    if cost_ns < least_ns {
        return None;
    }
    let volume = transfers.bytes.map_or_else(String::new, |moved| {
        format!(" They moved {} at {}.", bytes(moved), bandwidth(moved, transfers.bytes_ns))
    });
    let finding = Finding {
        id: "transfer-bound",
        message: format!(
            "{} took {} of {measure} and kernels only {}; the costliest is {name}{place}.{volume}",
            counted(transfers.work.count, "transfer"),
            time(transfer_ns),
            time(kernel_ns),
        ),
        cost_ns,
        cure: "Keep data on the device between kernels, copy only what changed, or overlap copies \
               with kernels on a second queue.",
        place,
        evidence,
    };
    let mut fix = Scenario::default();
    fix.change_sites(context, |_, site| is_transfer(site), |site| site.run = 0.0);
    fix.scale_work(context, copies, 0.0);
    Some(Suspicion::new(finding, least_ns, fix))
}
