//! The calls by which a program learns that commands are over.

use crosscut_journal::Class::Wait;
use crosscut_opencl::ProfilingCommand;

use super::list;
use crate::{
    bounds,
    cl::*,
    collect::{self, Proof},
    observe::host_call,
    queue::CommandRef,
    route::next,
    sites,
};

hooks! {
    fn clFinish(queue: Handle) -> i32 {
        let known = sites::queue(queue);
        let enqueued = known.as_ref().map_or(0, |known| known.enqueued());
        let call = || call!(next(queue), clFinish(queue));
        let (status, _) = host_call("clFinish", Wait, known.as_deref().map(|queue| &**queue), call);
        if let Some(known) = known.filter(|_| status == CL_SUCCESS) {
            collect::settle(&known, Proof::AllBelow(enqueued));
            bounds::after_wait();
        }
        status
    }

    fn clWaitForEvents(count: u32, events: *const Handle) -> i32 {
        let next = next(list(events, count.min(1) as usize).first().copied().unwrap_or(Handle::NULL));
        let (status, _) = host_call("clWaitForEvents", Wait, None, || call!(next, clWaitForEvents(count, events)));
        let proof = match status {
            CL_SUCCESS => Proof::Complete,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => Proof::Ended,
            _ => return status,
        };
        list(events, count as usize).iter().for_each(|&event| settle(event, proof));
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
            CL_EVENT_REFERENCE_COUNT if sites::held_command(event).is_some() => {
                number.write_unaligned(number.read_unaligned().saturating_sub(1));
            }
            _ => {}
        }
        status
    }

    fn clGetEventProfilingInfo(event: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if sites::queue_of(event).is_some_and(|queue| queue.hides_times()) {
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

fn settle(event: Handle, proof: fn(u64) -> Proof) {
    if let Some(CommandRef { queue, number }) = sites::held_command(event) {
        collect::settle(&queue, proof(number));
        bounds::after_wait();
    }
}
