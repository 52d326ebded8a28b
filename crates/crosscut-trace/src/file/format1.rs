//! Reads the payloads of format 1, which the first release wrote.
//!
//! A payload is whole rows, back to back, in postcard's encoding of the model's own types. Those
//! keep their serde shape for good, and skip every later field, so they still decode it.
//!
//! In a series, each time is the zigzag-coded difference from the time before it in the section.

use serde::de::DeserializeOwned;

use crate::{Command, Event, Events, Launch, Origin, Outcome, wire::Tag};

const TAGS: &str = "RUN ,PROC,THRD,DEVC,QUEU,FUNC,STAK,LABL,SCOP,OPER,SITE,DETL,CNTR,LAYR,\
                    CMDS,CALL,SMPL,SPAN,MARK,READ";

pub(super) fn has_section(tag: Tag) -> bool {
    TAGS.split(',').any(|known| known.as_bytes() == tag)
}

/// The rows of a payload. One that does not decode is `None`, and is the last.
pub(super) fn rows<T: DeserializeOwned>(mut payload: &[u8]) -> impl Iterator<Item = Option<T>> {
    std::iter::from_fn(move || {
        if payload.is_empty() {
            return None;
        }
        let (row, rest) = postcard::take_from_bytes(payload).ok().unzip();
        payload = rest.unwrap_or_default();
        Some(row)
    })
}

/// The events of one section of a series; `None` unless it decodes whole.
pub(super) fn events(tag: Tag, payload: &[u8], origin: Origin) -> Option<Events> {
    match &tag {
        b"CMDS" => series(payload, |command: &mut Command, clock| {
            restore_command(command, clock);
            // Where trtexec's file had no times for an enqueue call, that call was given no length.
            if origin == Origin::Imported && command.enqueue_ns == command.return_ns {
                command.launch = Launch::Unknown;
            }
        }),
        b"CALL" => series(payload, |call: &mut crate::Call, clock| {
            clock.restore(&mut call.start_ns);
            clock.restore(&mut call.end_ns);
        }),
        b"SPAN" => series(payload, |span: &mut crate::Span, clock| {
            clock.restore(&mut span.start_ns);
            clock.restore(&mut span.end_ns);
        }),
        b"SMPL" => series(payload, |it: &mut crate::Sample, clock| clock.restore(&mut it.time_ns)),
        b"MARK" => series(payload, |it: &mut crate::Mark, clock| clock.restore(&mut it.time_ns)),
        b"READ" => series(payload, |it: &mut crate::Reading, clock| clock.restore(&mut it.time_ns)),
        _ => None,
    }
}

fn series<T: Event>(payload: &[u8], restore: impl Fn(&mut T, &mut Clock)) -> Option<Events> {
    let mut events = Events::default();
    let mut clock = Clock { last_ns: 0 };
    for event in rows(payload) {
        let mut event = event?;
        restore(&mut event, &mut clock);
        T::series_mut(&mut events).push(event);
    }
    Some(events)
}

fn restore_command(command: &mut Command, clock: &mut Clock) {
    clock.restore(&mut command.enqueue_ns);
    clock.restore(&mut command.return_ns);
    if let Outcome::Timed(stages) = &mut command.outcome {
        for early_ns in [&mut stages.queued_ns, &mut stages.submit_ns].into_iter().flatten() {
            clock.restore(early_ns);
        }
        clock.restore(&mut stages.start_ns);
        clock.restore(&mut stages.end_ns);
    }
}

struct Clock {
    last_ns: u64,
}

impl Clock {
    /// Replaces a stored difference with the time that it stands for.
    fn restore(&mut self, stored: &mut u64) {
        let difference = (*stored >> 1) ^ (*stored & 1).wrapping_neg();
        self.last_ns = self.last_ns.wrapping_add(difference);
        *stored = self.last_ns;
    }
}
