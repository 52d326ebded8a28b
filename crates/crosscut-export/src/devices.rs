//! The sentences on how a device was used, in text and on the page.

use crosscut_analysis::{
    CallClass, Cause, DeviceRow, Idle, IdlePart, Place, Report, Share, names,
    units::{counted, percent, time},
};
use crosscut_trace::Activity;

/// A part of a device's idle time, with words that complete "the host was …".
pub(crate) struct IdleLine {
    pub(crate) cause: Cause,
    /// What the scheduler was doing with the host's thread, where that splits the cause.
    pub(crate) activity: Option<Activity>,
    pub(crate) time_ns: u64,
    pub(crate) text: String,
}

pub(crate) fn device_name(report: &Report, device: &DeviceRow) -> String {
    match device.rank.filter(|_| report.ranks.is_some()) {
        Some(rank) => format!("rank {rank}: {}", device.name),
        None => device.name.clone(),
    }
}

pub(crate) fn device_use(report: &Report, device: &DeviceRow) -> String {
    let commands = counted(device.commands, "command");
    let Some(busy_ns) = device.busy_ns else { return format!("{commands}, none of them timed") };
    if report.narrowed.is_some() && device.commands == 0 && busy_ns == 0 {
        return "no command of this part of the trace".into();
    }
    let share = percent(busy_ns, report.duration_ns.unwrap_or(0).max(busy_ns));
    let clock =
        device.clock_error_ns.map_or_else(String::new, |ns| format!(", clock ±{}", time(ns)));
    format!("busy {} ({share}) with {commands}{clock}", time(busy_ns))
}

/// The idle time of a device, if it is worth explaining. Inside one span or time range, so is that of
/// a device which was given nothing there, as during data loading.
pub(crate) fn idle_to_explain<'a>(report: &Report, device: &'a DeviceRow) -> Option<&'a Idle> {
    let idle = device.idle.as_ref().filter(|idle| idle.total_ns > 0)?;
    let has_host = |part: &IdlePart| ![Cause::NoProcess, Cause::OtherWork].contains(&part.cause);
    let is_kept_waiting = report.narrowed.is_some() && idle.parts.iter().any(has_host);
    (device.commands > 0 || is_kept_waiting).then_some(idle)
}

/// How busy it was once it had started up, if start-up and winding down took a quarter of the run.
pub(crate) fn steady_state(report: &Report, device: &DeviceRow) -> Option<String> {
    let (steady, run_ns) = device.steady.zip(report.duration_ns)?;
    (steady.duration_ns <= run_ns / 4 * 3 && report.narrowed.is_none()).then(|| {
        format!(
            "after {} of start-up, busy for {} of {}",
            time(steady.start_ns),
            percent(steady.busy_ns, steady.duration_ns),
            time(steady.duration_ns),
        )
    })
}

/// The causes of its idle time, longest first, with time off the CPU split up. They add up.
pub(crate) fn idle_lines(report: &Report, idle: &Idle) -> Vec<IdleLine> {
    let mut lines = Vec::new();
    for part in &idle.parts {
        let mut add = |activity, time_ns, text| {
            lines.push(IdleLine { cause: part.cause, activity, time_ns, text });
        };
        let mut rest_ns = part.time_ns;
        if matches!(part.cause, Cause::OffCpu | Cause::Unsampled) {
            let [blocked_ns, preempted_ns] =
                [idle.blocked_ns, idle.preempted_ns].map(|ns| ns.unwrap_or(0));
            add(Some(Activity::Blocked), blocked_ns, blocked(idle, blocked_ns));
            add(Some(Activity::Preempted), preempted_ns, "preempted by other threads".into());
            rest_ns = rest_ns.saturating_sub(blocked_ns + preempted_ns);
        }
        add(None, rest_ns, cause(report, idle, part));
    }
    lines.retain(|line| line.time_ns > 0);
    lines.sort_by_key(|line| std::cmp::Reverse(line.time_ns));
    lines
}

/// What to say of a run without findings.
pub(crate) fn no_findings(report: &Report) -> Option<String> {
    let busiest = report.devices.iter().filter(|it| it.commands > 0).max_by_key(|it| it.busy_ns)?;
    let idle = busiest.idle.as_ref().filter(|idle| Some(idle.total_ns) > busiest.busy_ns)?;
    let leader =
        idle_lines(report, idle).into_iter().find(|line| line.cause != Cause::OtherWork)?;
    Some(format!(
        "No rule fired, but the device was idle for {} of the time. The longest cause, at {}, is \
         that the host was {}.",
        percent(idle.total_ns, report.duration_ns?),
        time(leader.time_ns),
        leader.text,
    ))
}

/// Such as ` in step (solver.c:41)`, or else the span.
fn briefly(place: &Place) -> String {
    let mut place = place.clone();
    place.caller = None;
    place.span.take_if(|_| place.function.is_some());
    place.to_string()
}

fn blocked(idle: &Idle, blocked_ns: u64) -> String {
    match idle.blocked.first() {
        Some(row) if row.time_ns >= blocked_ns / 10 * 9 => row.describe() + &briefly(&row.place),
        Some(row) if row.time_ns >= blocked_ns / 5 && row.call.is_some() => {
            format!("blocked, chiefly {}{}", row.describe(), briefly(&row.place))
        }
        _ => "blocked".into(),
    }
}

/// Names a function or a call that has a fifth of the part. A trace without functions names a span.
fn cause(report: &Report, idle: &Idle, part: &IdlePart) -> String {
    let cause = match part.cause {
        Cause::OffCpu if idle.blocked_ns.is_some() => Cause::REST_OF_OFF_CPU,
        cause => cause.describe(report.sampling.as_ref().is_some_and(|it| it.includes_kernel)),
    };
    let leads = |share: &&Share| share.time_ns >= part.time_ns / 5;
    let call_of = |classes: &[CallClass]| {
        let call = idle.calls.iter().find(|call| classes.contains(&call.class));
        let call = call.filter(|call| call.time_ns >= part.time_ns / 5)?;
        Some(format!("{}{}", call.name, briefly(&call.place)))
    };
    let leader = match part.cause {
        Cause::Unsampled if idle.functions.is_empty() => {
            idle.spans.first().filter(leads).map(|span| format!("span \"{}\"", span.name))
        }
        Cause::HostCode | Cause::Unsampled => {
            idle.functions.first().filter(leads).map(function_name)
        }
        Cause::Build => call_of(&[CallClass::Build]),
        Cause::Wait => call_of(&[CallClass::Wait]),
        Cause::Driver => call_of(&[CallClass::Transfer, CallClass::Other]),
        _ => None,
    };
    leader.map_or_else(|| cause.into(), |leader| format!("{cause}, led by {leader}"))
}

/// With its place, where the name alone could be several functions'.
fn function_name(function: &Share) -> String {
    let name = names::short(&function.name);
    match function.file.as_ref().filter(|_| function.first_line.is_some()) {
        Some(file) => format!("{name} ({})", names::file_line(file, function.first_line)),
        None => name.into(),
    }
}
