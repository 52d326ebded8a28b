//! The times of each inference, as device commands.

use crosscut_trace::{
    Builder, Class, Command, Device, Launch, Operation, Outcome, Process, Queue, Site, Stages,
    Thread,
};
use serde::Deserialize;

use crate::{
    error::Fault,
    millis::{Millis, Moment},
};

/// The parts of an inference. trtexec gives each a CUDA stream of its own.
const PARTS: [(&str, Class); 3] =
    [("COPY_IN", Class::Transfer), ("INFERENCE", Class::Kernel), ("COPY_OUT", Class::Transfer)];

/// Ends are left unread: six digits of a late moment say less than six digits of a duration.
#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "the times of an inference")]
pub(crate) struct Inference {
    start_enq_ms: Option<Moment>,
    end_enq_ms: Option<Moment>,
    #[serde(alias = "startInMs")]
    start_h2d_ms: Option<Moment>,
    #[serde(alias = "inMs")]
    h2d_ms: Option<Millis>,
    start_compute_ms: Moment,
    #[serde(deserialize_with = "Option::deserialize")]
    compute_ms: Option<Millis>,
    #[serde(alias = "startOutMs")]
    start_d2h_ms: Option<Moment>,
    #[serde(alias = "outMs")]
    d2h_ms: Option<Millis>,
    /// Only version 7 has it under this name.
    end_in_ms: Option<Moment>,
}

impl Inference {
    fn parts(&self) -> [(Option<Moment>, Option<Millis>); 3] {
        [
            (self.start_h2d_ms, self.h2d_ms),
            (Some(self.start_compute_ms), self.compute_ms),
            (self.start_d2h_ms, self.d2h_ms),
        ]
    }

    fn moments(&self) -> impl Iterator<Item = i64> {
        let starts = self.parts().map(|(start, _)| start);
        [self.start_enq_ms, self.end_enq_ms].into_iter().chain(starts).flatten().map(|at| at.0)
    }
}

pub(crate) fn from_json(json: &str) -> Result<Vec<Inference>, Fault> {
    let mut rows: Vec<Inference> = serde_json::from_str(json)?;
    // Some releases of version 7 print the enqueue's times under the copy's names, and the
    // reverse. The copy's duration tells which pair is its own.
    let misfit = |ends: fn(&Inference) -> [Option<Moment>; 2]| -> Option<u128> {
        let of_row = |row: &Inference| {
            let [start, end] = ends(row);
            Some(u128::from((end?.0 - start?.0).abs_diff(row.h2d_ms?.0.cast_signed())))
        };
        rows.iter().map(of_row).sum()
    };
    if let Some(as_named) = misfit(|row| [row.start_h2d_ms, row.end_in_ms])
        && misfit(|row| [row.start_enq_ms, row.end_enq_ms]).is_some_and(|other| other < as_named)
    {
        for row in &mut rows {
            std::mem::swap(&mut row.start_h2d_ms, &mut row.start_enq_ms);
            std::mem::swap(&mut row.end_in_ms, &mut row.end_enq_ms);
        }
    }
    Ok(rows)
}

/// Adds a process that enqueues `rows` on `device`. Time 0 is the earliest time in them.
pub(crate) fn add_commands(builder: &mut Builder, rows: &[Inference], mut device: Device) {
    let origin = rows.iter().flat_map(Inference::moments).min().unwrap_or(0);
    let since = |Moment(at)| at.abs_diff(origin);
    device.clock_error_ns = Some(clock_error_ns(rows));
    let device = builder.add(device);
    let process = builder.add(Process::new(0, "trtexec"));
    let thread = builder.add(Thread::new(process, 0, "trtexec"));

    let sites: [_; 3] = std::array::from_fn(|part| {
        let (kind, class) = PARTS[part];
        // Under --noDataTransfers no copy is made, and trtexec prints 0.
        let took_time = |row: &Inference| row.parts()[part].1.is_some_and(|ms| ms.0 > 0);
        (class == Class::Kernel || rows.iter().any(took_time)).then(|| {
            let mut queue = Queue::new(process, device);
            // The file does not say which of several streams ran an inference.
            queue.out_of_order = true;
            let mut site = Site::new(thread, builder.add(Operation::new(kind, class)));
            site.queue = Some(builder.add(queue));
            builder.add(site)
        })
    });

    for row in rows {
        let enqueue_ns = since(row.start_enq_ms.unwrap_or(row.start_compute_ms));
        let return_ns = row.end_enq_ms.map_or(0, since).max(enqueue_ns);
        for ((site, (_, class)), (start, duration)) in sites.iter().zip(PARTS).zip(row.parts()) {
            let Some(site) = *site else { continue };
            // trtexec times only the enqueue of the inference, and not those of the copies.
            let has_launch =
                class == Class::Kernel && row.start_enq_ms.and(row.end_enq_ms).is_some();
            let return_ns = if has_launch { return_ns } else { enqueue_ns };
            let stages =
                start.zip(duration).map(|(at, ms)| Stages::new(since(at), since(at) + ms.0));
            let end_ns = stages.map_or(0, |stages| stages.end_ns).max(return_ns);
            let run = builder.run_mut();
            run.duration_ns = run.duration_ns.max(end_ns);
            let outcome = stages.map_or(Outcome::Untimed, Outcome::Timed);
            let mut command = Command::new(site, enqueue_ns, return_ns, outcome);
            command.id = Some(builder.reserve_ids(1));
            command.launch = if has_launch { Launch::Own } else { Launch::Unknown };
            builder.push(command);
        }
    }
    builder.sort_events();
}

/// The step of the six digits that trtexec prints or, if more, the longest that an inference
/// seems to start before it is enqueued.
fn clock_error_ns(rows: &[Inference]) -> u64 {
    let latest = rows.iter().flat_map(Inference::moments).map(i64::unsigned_abs).max();
    let step = 10_u64.pow(latest.and_then(u64::checked_ilog10).unwrap_or(0).saturating_sub(5));
    let lead = |row: &Inference| u64::try_from(row.start_enq_ms?.0 - row.start_compute_ms.0).ok();
    rows.iter().filter_map(lead).fold(step, u64::max)
}
