//! The calls by which a program learns that commands are over.

use crosscut_capture::{self as capture, Operation};
use crosscut_guest::catching_panics;
use crosscut_journal::{Class::Wait, Journal};
use crosscut_opencl::ProfilingCommand;

use crate::{bounds, cl::*, collect::Proof, dispatch::next, handles, queue::CommandRef};

hooks! {
    fn clFinish(queue: Handle) -> i32 {
        let known = handles::queue(queue);
        let enqueued = known.as_ref().map_or(0, |known| known.enqueued());
        let call = || call!(next(queue), clFinish(queue));
        let captured = known.as_ref().map(|known| &known.captured);
        let (status, _) = capture::host_call(capture::recording(), &Operation::new("clFinish", Wait), captured, call);
        if let Some(known) = known.filter(|_| status == CL_SUCCESS) {
            bounds::after_wait(&known, Proof::AllBelow(enqueued));
        }
        status
    }

    fn clWaitForEvents(count: u32, events: *const Handle) -> i32 {
        let next = next(list(events, count.min(1) as usize).first().copied().unwrap_or(Handle::NULL));
        let journal = capture::recording();
        let call = || call!(next, clWaitForEvents(count, events));
        let (status, was_journalled) = capture::host_call(journal, &Operation::new("clWaitForEvents", Wait), None, call);
        let proof = match status {
            CL_SUCCESS => Proof::Complete,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => Proof::Ended,
            _ => return status,
        };
        catching_panics(|| after_wait_for(list(events, count as usize), journal.filter(|_| was_journalled), proof));
        status
    }

    fn clGetEventInfo(event: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        let status = call!(next(event), clGetEventInfo(event, name, size, value, needed));
        let number = value.cast::<i32>();
        match name {
            _ if status != CL_SUCCESS || value.is_null() => {}
            CL_EVENT_COMMAND_EXECUTION_STATUS => match number.read_unaligned() {
                CL_COMPLETE => settle(event, Proof::Complete),
                ..CL_COMPLETE => settle(event, Proof::Ended),
                _ => {}
            },
            CL_EVENT_REFERENCE_COUNT if handles::held_command(event).is_some() => {
                number.write_unaligned(number.read_unaligned().saturating_sub(1));
            }
            _ => {}
        }
        status
    }

    fn clGetEventProfilingInfo(event: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if handles::queue_of(event).is_some_and(|queue| queue.hides_times()) {
            return CL_PROFILING_INFO_NOT_AVAILABLE;
        }
        let status = call!(next(event), clGetEventProfilingInfo(event, name, size, value, needed));
        // Some drivers give the earlier times of a command that is still running.
        if status == CL_SUCCESS && name == ProfilingCommand::End.command() {
            settle(event, Proof::Complete);
        }
        status
    }
}

/// Journals what a wait was for, if it is in `journal`, and reads the times of those commands.
fn after_wait_for(events: &[Handle], journal: Option<&'static Journal>, proof: fn(u64) -> Proof) {
    // Reading times releases events, which can run the program's callbacks and so journal other
    // calls. All that belongs to this wait must be written before that.
    let mut held = Vec::new();
    for &event in events {
        let command = handles::held_command(event);
        if let Some(journal) = journal {
            capture::awaited(journal, command.as_ref().and_then(|command| command.id));
        }
        held.extend(command);
    }
    for CommandRef { queue, number, .. } in held {
        bounds::after_wait(&queue, proof(number));
    }
}

fn settle(event: Handle, proof: fn(u64) -> Proof) {
    if let Some(CommandRef { queue, number, .. }) = handles::held_command(event) {
        bounds::after_wait(&queue, proof(number));
    }
}
