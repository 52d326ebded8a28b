//! The calls that allocate device memory. One that copies the host's data into it is a transfer.

use crosscut_capture::{Operation, host_call, note, recording, wants_detail};
use crosscut_journal::Class;

use super::{detail::bytes, timed};
use crate::{cl::*, dispatch::next};

macro_rules! names {
    ($function:literal) => {
        Names { allocating: $function, copying: concat!($function, " with a copy") }
    };
}

hooks! {
    fn clCreateBuffer(context: Handle, flags: u64, size: usize, host: Opaque, status: *mut i32) -> Handle {
        create(names!("clCreateBuffer"), flags, || {
            call!(next(context), clCreateBuffer(context, flags, size, host, status))
        })
    }

    fn clCreateBufferWithProperties(context: Handle, properties: *const u64, flags: u64, size: usize, host: Opaque, status: *mut i32) -> Handle {
        create(names!("clCreateBufferWithProperties"), flags, || {
            call!(next(context), clCreateBufferWithProperties(context, properties, flags, size, host, status))
        })
    }

    fn clCreateImage(context: Handle, flags: u64, format: Opaque, shape: Opaque, host: Opaque, status: *mut i32) -> Handle {
        create(names!("clCreateImage"), flags, || {
            call!(next(context), clCreateImage(context, flags, format, shape, host, status))
        })
    }

    fn clCreateImageWithProperties(context: Handle, properties: *const u64, flags: u64, format: Opaque, shape: Opaque,
        host: Opaque, status: *mut i32) -> Handle
    {
        create(names!("clCreateImageWithProperties"), flags, || {
            call!(next(context), clCreateImageWithProperties(context, properties, flags, format, shape, host, status))
        })
    }

    fn clCreateImage2D(context: Handle, flags: u64, format: Opaque, width: usize, height: usize, row: usize,
        host: Opaque, status: *mut i32) -> Handle
    {
        create(names!("clCreateImage2D"), flags, || {
            call!(next(context), clCreateImage2D(context, flags, format, width, height, row, host, status))
        })
    }

    fn clCreateImage3D(context: Handle, flags: u64, format: Opaque, width: usize, height: usize, depth: usize,
        row: usize, slice: usize, host: Opaque, status: *mut i32) -> Handle
    {
        create(names!("clCreateImage3D"), flags, || {
            call!(next(context), clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, status))
        })
    }

    fn clSVMAlloc(context: Handle, flags: u64, size: usize, alignment: u32) -> Opaque {
        timed("clSVMAlloc", || call!(next(context), clSVMAlloc(context, flags, size, alignment)))
    }

    fn clSVMFree(context: Handle, memory: Opaque) -> () {
        timed("clSVMFree", || call!(next(context), clSVMFree(context, memory)))
    }
}

/// What a call is named when it only allocates, and when it copies too.
struct Names {
    allocating: &'static str,
    copying: &'static str,
}

#[inline(always)]
fn create(names: Names, flags: u64, call: impl FnOnce() -> Handle) -> Handle {
    if flags & CL_MEM_COPY_HOST_PTR == 0 {
        return timed(names.allocating, call);
    }
    let operation = Operation::new(names.copying, Class::Transfer);
    let (memory, was_journalled) = host_call(recording(), &operation, None, call);
    if was_journalled && memory != Handle::NULL && wants_detail() {
        let size = info(next(memory).clGetMemObjectInfo, memory, CL_MEM_SIZE);
        size.and_then(bytes).inspect(note);
    }
    memory
}
