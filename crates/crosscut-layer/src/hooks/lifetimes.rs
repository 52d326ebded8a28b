//! Lets go of finished commands' events before they could keep another object alive.

use crate::{backlog::sweep, cl::*, route::next, sites};

hooks! {
    fn clReleaseMemObject(memory: Handle) -> i32 {
        sweep();
        call!(next(memory), clReleaseMemObject(memory))
    }

    fn clReleaseCommandQueue(queue: Handle) -> i32 {
        sweep();
        let status = call!(next(queue), clReleaseCommandQueue(queue));
        // Some drivers finish a queue as it is released.
        sweep();
        status
    }

    fn clReleaseContext(context: Handle) -> i32 {
        sweep();
        call!(next(context), clReleaseContext(context))
    }

    fn clReleaseKernel(kernel: Handle) -> i32 {
        sweep();
        sites::forget_handles();
        call!(next(kernel), clReleaseKernel(kernel))
    }

    fn clGetMemObjectInfo(memory: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if name == CL_MEM_REFERENCE_COUNT {
            sweep();
        }
        call!(next(memory), clGetMemObjectInfo(memory, name, size, value, needed))
    }

    fn clGetContextInfo(context: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        if name == CL_CONTEXT_REFERENCE_COUNT {
            sweep();
        }
        call!(next(context), clGetContextInfo(context, name, size, value, needed))
    }
}
