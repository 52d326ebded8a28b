//! Turns a file's times into a trace's, which count from its first event.
//!
//! Profilers sometimes write a time of 0, or an end before its start. One such event would stretch
//! the trace over years. So a time is believed only within a day of the median start, which a few
//! wild ones cannot move.

use crate::{DeviceCommand, Interval, Timeline, notices};

const DAY_NS: i64 = 24 * 3600 * 1_000_000_000;

/// The median is taken over about this many events.
const SAMPLE_SIZE: usize = 1_000;

/// The part of the file's clock that the trace covers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock(Interval);

impl Clock {
    /// Removes the host's events whose times cannot be true, and the times of such commands.
    pub(crate) fn fit(timeline: &mut Timeline) -> Self {
        let median_ns = median_start_ns(timeline);
        let believable =
            Interval::new(median_ns.saturating_sub(DAY_NS), median_ns.saturating_add(DAY_NS));
        let mut extent = Interval::moment(median_ns);
        let mut admit = |mut time: Interval| {
            if time.end_ns == Interval::UNFINISHED {
                time.end_ns = time.start_ns;
            }
            let is_possible = time.start_ns <= time.end_ns && believable.encloses(time);
            if is_possible {
                extent.start_ns = extent.start_ns.min(time.start_ns);
                extent.end_ns = extent.end_ns.max(time.end_ns);
            }
            is_possible
        };

        for DeviceCommand { time, .. } in &mut timeline.commands {
            *time = time.filter(|&time| time.end_ns != Interval::UNFINISHED && admit(time));
        }
        let mut removed = 0;
        for events in timeline.threads.values_mut() {
            events.retain(|time| {
                let is_kept = admit(time);
                removed += u64::from(!is_kept);
                is_kept
            });
        }
        if removed > 0 {
            timeline.builder.notice(notices::impossible_times(removed));
        }
        Self(extent)
    }

    /// The file's time at the trace's time 0.
    pub(crate) fn origin_ns(self) -> i64 {
        self.0.start_ns
    }

    pub(crate) fn duration_ns(self) -> u64 {
        self.at(self.0.end_ns)
    }

    /// The trace's time for one of the file's. What never ended lasts to the end of the trace.
    pub(crate) fn at(self, file_ns: i64) -> u64 {
        file_ns.clamp(self.0.start_ns, self.0.end_ns).abs_diff(self.0.start_ns)
    }
}

fn median_start_ns(timeline: &Timeline) -> i64 {
    let times = || {
        let on_host = timeline.threads.values().flat_map(|events| events.times());
        on_host.chain(timeline.commands.iter().filter_map(|command| command.time))
    };
    let stride = times().count() / SAMPLE_SIZE + 1;
    let mut starts: Vec<_> = times().step_by(stride).map(|time| time.start_ns).collect();
    starts.sort_unstable();
    starts.get(starts.len() / 2).copied().unwrap_or(0)
}
