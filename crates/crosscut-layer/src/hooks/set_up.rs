//! The calls that start a driver up. They need not name one, so the loader must choose it.

use super::timed;
use crate::{cl::*, dispatch::next};

hooks! {
    fn clGetDeviceIDs(platform: Handle, kinds: u64, room: u32, devices: *mut Handle, count: *mut u32) -> i32 {
        timed("clGetDeviceIDs", || call!(next(Handle::NULL), clGetDeviceIDs(platform, kinds, room, devices, count)))
    }

    fn clCreateContext(properties: Opaque, count: u32, devices: *const Handle, notify: Opaque, data: Opaque, status: *mut i32) -> Handle {
        let call = || call!(next(Handle::NULL), clCreateContext(properties, count, devices, notify, data, status));
        timed("clCreateContext", call)
    }

    fn clCreateContextFromType(properties: Opaque, kinds: u64, notify: Opaque, data: Opaque, status: *mut i32) -> Handle {
        let call = || call!(next(Handle::NULL), clCreateContextFromType(properties, kinds, notify, data, status));
        timed("clCreateContextFromType", call)
    }
}
