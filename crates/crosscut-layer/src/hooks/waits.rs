//! The calls by which a program learns that commands are over.

use crosscut_journal::Class::Wait;

use super::list;
use crate::{backlog::sweep, cl::*, observe::host_call, route::next, sites};

hooks! {
    fn clFinish(queue: Handle) -> i32 {
        let known = sites::queue(queue);
        let (status, _) = host_call("clFinish", Wait, known.as_deref().map(|queue| &**queue), || call!(next(queue), clFinish(queue)));
        known.inspect(|known| known.settle(None));
        status
    }

    fn clWaitForEvents(count: u32, events: *const Handle) -> i32 {
        let next = next(list(events, count.min(1) as usize).first().copied().unwrap_or(Handle::NULL));
        let (status, _) = host_call("clWaitForEvents", Wait, None, || call!(next, clWaitForEvents(count, events)));
        if matches!(status, CL_SUCCESS | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
            list(events, count as usize).iter().copied().for_each(settle);
        }
        status
    }

    /// This can end commands on any queue, and their buffers' destructors are then due.
    fn clSetUserEventStatus(event: Handle, status: i32) -> i32 {
        let result = call!(next(event), clSetUserEventStatus(event, status));
        sweep();
        result
    }

    fn clGetEventInfo(event: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if name == CL_EVENT_REFERENCE_COUNT {
            settle(event);
        }
        let status = call!(next(event), clGetEventInfo(event, name, size, value, needed));
        let number = value.cast::<i32>();
        match name {
            _ if status != CL_SUCCESS || value.is_null() => {}
            CL_EVENT_COMMAND_EXECUTION_STATUS if number.read_unaligned() <= CL_COMPLETE => settle(event),
            CL_EVENT_REFERENCE_COUNT if queue_of(event).is_some_and(|queue| queue.holds(event)) => {
                number.write_unaligned(number.read_unaligned().saturating_sub(1));
            }
            _ => {}
        }
        status
    }

    fn clGetEventProfilingInfo(event: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if queue_of(event).is_some_and(|queue| queue.hides_times()) {
            return CL_PROFILING_INFO_NOT_AVAILABLE;
        }
        call!(next(event), clGetEventProfilingInfo(event, name, size, value, needed))
    }
}

fn queue_of(event: Handle) -> Option<sites::Known> {
    let queue = info(next(event).clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)?;
    (queue != Handle::NULL).then(|| sites::queue(queue))?
}

fn settle(event: Handle) {
    queue_of(event).inspect(|queue| queue.settle(Some(event)));
}
