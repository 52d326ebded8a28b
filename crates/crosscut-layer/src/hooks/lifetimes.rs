//! Keeps held events from prolonging the lives of released objects for longer than they must.

use std::sync::atomic::Ordering::Relaxed;

use crosscut_guest::catching_panics;

use super::timed;
use crate::{bounds, cl::*, collect::settle_put_off, dispatch::next, handles};

hooks! {
    fn clReleaseMemObject(memory: Handle) -> i32 {
        settle_put_off();
        if let Some(bytes) = info::<usize>(next(memory).clGetMemObjectInfo, memory, CL_MEM_SIZE) {
            catching_panics(|| bounds::before_buffer_release(bytes as u64));
        }
        timed("clReleaseMemObject", || call!(next(memory), clReleaseMemObject(memory)))
    }

    fn clRetainCommandQueue(queue: Handle) -> i32 {
        let status = call!(next(queue), clRetainCommandQueue(queue));
        if let Some(known) = handles::queue(queue).filter(|_| status == CL_SUCCESS) {
            known.references.fetch_add(1, Relaxed);
        }
        status
    }

    fn clReleaseCommandQueue(queue: Handle) -> i32 {
        settle_put_off();
        let known = handles::queue(queue);
        let status = timed("clReleaseCommandQueue", || call!(next(queue), clReleaseCommandQueue(queue)));
        if let Some(known) = known.filter(|_| status == CL_SUCCESS)
            && known.references.fetch_sub(1, Relaxed) == 1
        {
            catching_panics(|| bounds::after_queue_release(&known));
        }
        status
    }

    fn clReleaseContext(context: Handle) -> i32 {
        settle_put_off();
        timed("clReleaseContext", || call!(next(context), clReleaseContext(context)))
    }

    fn clReleaseProgram(program: Handle) -> i32 {
        timed("clReleaseProgram", || call!(next(program), clReleaseProgram(program)))
    }

    fn clReleaseKernel(kernel: Handle) -> i32 {
        handles::invalidate();
        timed("clReleaseKernel", || call!(next(kernel), clReleaseKernel(kernel)))
    }
}
