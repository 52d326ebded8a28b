//! Counts and words what was repaired or left out.

use crosscut_import::left_out;
use crosscut_trace::{Class, Notice, Site, Trace};
use foldhash::HashMap;

use crate::{ReadError, event::Event, json};

/// A file that is not PyTorch's can have a category for each event.
const MOST_CATEGORIES: usize = 1_000;
const LONGEST_CATEGORY: usize = 40;

#[derive(Default)]
pub(crate) struct Omissions {
    pub(crate) repaired: u64,
    pub(crate) unreadable: u64,
    pub(crate) memory_events: u64,
    pub(crate) overhead_events: u64,
    pub(crate) frames_without_thread: u64,
    unknown: HashMap<String, u64>,
}

impl Omissions {
    pub(crate) fn count_unknown(&mut self, event: &Event<'_>) {
        let text = |field| json::decode(field).text.chars().take(LONGEST_CATEGORY).collect();
        let (category, phase): (String, String) = (text(event.category), text(event.phase));
        let mut kind = match (category.as_str(), phase.as_str()) {
            ("", _) => format!("phase {phase}"),
            (_, "X") => category,
            _ => format!("{category} in phase {phase}"),
        };
        if self.unknown.len() >= MOST_CATEGORIES && !self.unknown.contains_key(&kind) {
            kind = "others".into();
        }
        *self.unknown.entry(kind).or_default() += 1;
    }

    /// The refusal of a file of which nothing was imported.
    pub(crate) fn into_error(self) -> ReadError {
        let instead = unknown_categories(self.unknown).and_then(|notice| notice.subject);
        ReadError::NoEvents(instead.map_or_else(String::new, |kinds| format!(", only {kinds}")))
    }

    pub(crate) fn into_notices(self) -> impl Iterator<Item = Notice> {
        let unused = vec![
            ("memory allocations".into(), self.memory_events),
            ("the profiler's own overhead".into(), self.overhead_events),
            ("Python frames of threads without an ID".into(), self.frames_without_thread),
        ];
        let notices = [
            (self.unreadable > 0).then(|| unreadable(self.unreadable)),
            (self.repaired > 0).then(|| repaired(self.repaired)),
            unknown_categories(self.unknown),
            left_out("events-not-imported", "Crosscut does not use", unused),
        ];
        notices.into_iter().flatten()
    }
}

fn unknown_categories(counts: HashMap<String, u64>) -> Option<Notice> {
    let why = "are of unknown categories, and may be device work";
    left_out("unknown-categories", why, counts.into_iter().collect())
}

fn unreadable(count: u64) -> Notice {
    let message = format!(
        "skipped events that are not valid JSON or lack their times: {count}; totals may be too low"
    );
    Notice::new("events-skipped", message).with_figure("count", count)
}

fn repaired(count: u64) -> Notice {
    let message = format!(
        "repaired events that PyTorch wrote as invalid JSON: {count}; they all count, but a name may \
         be spelled oddly"
    );
    Notice::new("events-repaired", message).with_figure("count", count)
}

/// What the trace as a whole shows to be missing from its file.
pub(crate) fn of_trace(trace: &Trace) -> Option<Notice> {
    let is_launch = |site: &Site| trace.operations[site.operation].class == Class::Launch;
    if trace.events.commands.is_empty() {
        trace.sites.rows().iter().any(is_launch).then(no_kernels)
    } else {
        trace.functions.is_empty().then(no_stacks)
    }
}

fn no_kernels() -> Notice {
    let message = "the file has launches but no kernel, copy or fill; PyTorch's profiler could not \
                   trace the device, and the program's output may say why";
    Notice::new("pytorch-no-kernels", message)
}

fn no_stacks() -> Notice {
    let message = "the file has no Python frames, so functions have no device time; profile with \
                   with_stack=True to get them";
    Notice::new("no-enqueue-stacks", message)
}
