//! The calls that make programs and kernels.

use std::ffi::c_char;

use crosscut_capture::wants_detail;

use super::timed;
use crate::{arguments, cl::*, dispatch::next};

hooks! {
    fn clCreateProgramWithSource(context: Handle, count: u32, texts: *const *const c_char, lengths: *const usize, status: *mut i32) -> Handle {
        let call = || call!(next(context), clCreateProgramWithSource(context, count, texts, lengths, status));
        timed("clCreateProgramWithSource", call)
    }

    fn clCreateProgramWithBinary(context: Handle, count: u32, devices: *const Handle, lengths: *const usize,
        binaries: Opaque, statuses: *mut i32, status: *mut i32) -> Handle
    {
        let call = || call!(next(context), clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status));
        timed("clCreateProgramWithBinary", call)
    }

    fn clCreateProgramWithIL(context: Handle, code: Opaque, length: usize, status: *mut i32) -> Handle {
        timed("clCreateProgramWithIL", || call!(next(context), clCreateProgramWithIL(context, code, length, status)))
    }

    fn clCreateKernel(program: Handle, name: *const c_char, status: *mut i32) -> Handle {
        let kernel = timed("clCreateKernel", || call!(next(program), clCreateKernel(program, name, status)));
        start(kernel, None);
        kernel
    }

    fn clCloneKernel(source: Handle, status: *mut i32) -> Handle {
        let kernel = timed("clCloneKernel", || call!(next(source), clCloneKernel(source, status)));
        start(kernel, Some(source));
        kernel
    }

    fn clCreateKernelsInProgram(program: Handle, room: u32, kernels: *mut Handle, count_out: *mut u32) -> i32 {
        let mut own = 0;
        let count = if count_out.is_null() && !kernels.is_null() { &raw mut own } else { count_out };
        let call = || call!(next(program), clCreateKernelsInProgram(program, room, kernels, count));
        let status = timed("clCreateKernelsInProgram", call);
        if status == CL_SUCCESS && !kernels.is_null() {
            list(kernels, room.min(*count) as usize).iter().for_each(|&kernel| start(kernel, None));
        }
        status
    }
}

fn start(kernel: Handle, source: Option<Handle>) {
    if wants_detail() {
        arguments::start(kernel, source);
    }
}
