//! Follows kernels' arguments, for the `detailed` verbosity.

use std::ffi::c_char;

use crosscut_guest::catching_panics;

use crate::{arguments, cl::*, dispatch::next};

hooks! {
    fn clCreateKernel(program: Handle, name: *const c_char, status: *mut i32) -> Handle {
        let kernel = call!(next(program), clCreateKernel(program, name, status));
        arguments::start(kernel, None);
        kernel
    }

    fn clCloneKernel(source: Handle, status: *mut i32) -> Handle {
        let kernel = call!(next(source), clCloneKernel(source, status));
        arguments::start(kernel, Some(source));
        kernel
    }

    fn clCreateKernelsInProgram(program: Handle, room: u32, kernels: *mut Handle, count_out: *mut u32) -> i32 {
        let mut own = 0;
        let count = if count_out.is_null() && !kernels.is_null() { &raw mut own } else { count_out };
        let status = call!(next(program), clCreateKernelsInProgram(program, room, kernels, count));
        if status == CL_SUCCESS && !kernels.is_null() {
            list(kernels, room.min(*count) as usize).iter().for_each(|&kernel| arguments::start(kernel, None));
        }
        status
    }

    fn clSetKernelArg(kernel: Handle, index: u32, size: usize, value: Opaque) -> i32 {
        let status = call!(next(kernel), clSetKernelArg(kernel, index, size, value));
        if status == CL_SUCCESS && !value.is_null() {
            catching_panics(|| arguments::set(next(kernel), kernel, index, list(value.cast(), size)));
        }
        status
    }
}
