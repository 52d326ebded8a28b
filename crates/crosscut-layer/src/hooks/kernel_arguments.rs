//! Follows kernels' arguments, for the `detailed` verbosity.

use crosscut_guest::catching_panics;

use crate::{arguments, cl::*, dispatch::next};

hooks! {
    fn clSetKernelArg(kernel: Handle, index: u32, size: usize, value: Opaque) -> i32 {
        let status = call!(next(kernel), clSetKernelArg(kernel, index, size, value));
        if status == CL_SUCCESS && !value.is_null() {
            catching_panics(|| arguments::set(next(kernel), kernel, index, list(value.cast(), size)));
        }
        status
    }
}
