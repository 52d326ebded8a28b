//! The calls that enqueue a command.

use std::ptr::{self, null};

use crosscut_journal::Class::{Kernel, Other, Transfer};

use super::detail::{bytes, launch, pixels, region};
use crate::{
    cl::*,
    dispatch::next,
    enqueue::{Request, enqueue},
    handles,
};

type Sizes = *const usize;
type Handles = *const Handle;

pub(super) fn place(event: Option<&mut Handle>) -> *mut Handle {
    event.map_or(ptr::null_mut(), ptr::from_mut)
}

/// Each row gives the parameters between the queue and the wait list, then the command's class and
/// type, what else its `Request` holds, and its detail. Irregular hooks follow a `;`.
macro_rules! commands {
    ($(
        $name:ident($($parameter:ident: $type:ty),*)
            => $class:ident $command_type:ident $({ $field:ident: $value:expr })?, $detail:expr;
    )* ; $($irregular:tt)*) => {
        hooks! {
            $(fn $name(queue: Handle, $($parameter: $type,)* waits: u32, wait_list: Handles, event: *mut Handle) -> i32 {
                let request = Request { $($field: $value,)? ..const { Request::new(stringify!($name), $class, $command_type) } };
                let call = |event: Option<&mut Handle>| {
                    call!(next(queue), $name(queue, $($parameter,)* waits, wait_list, place(event)))
                };
                enqueue(&request, queue, WaitList::new(waits, wait_list), event.as_mut(), call, || $detail)
            })*
            $($irregular)*
        }
    };
}

commands! {
    clEnqueueNDRangeKernel(kernel: Handle, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes)
        => Kernel CL_COMMAND_NDRANGE_KERNEL { kernel: kernel }, launch(kernel, dimensions, [global, local, offset]);
    clEnqueueTask(kernel: Handle)
        => Kernel CL_COMMAND_TASK { kernel: kernel }, launch(kernel, 0, [null(); 3]);
    clEnqueueNativeKernel(function: Opaque, block: Opaque, size: usize, count: u32, buffers: Handles, places: Opaque)
        => Kernel CL_COMMAND_NATIVE_KERNEL, None;

    clEnqueueReadBuffer(buffer: Handle, blocks: u32, offset: usize, size: usize, host: Opaque)
        => Transfer CL_COMMAND_READ_BUFFER { blocks: blocks != 0 }, bytes(size);
    clEnqueueWriteBuffer(buffer: Handle, blocks: u32, offset: usize, size: usize, host: Opaque)
        => Transfer CL_COMMAND_WRITE_BUFFER { blocks: blocks != 0 }, bytes(size);
    clEnqueueCopyBuffer(from: Handle, to: Handle, from_offset: usize, to_offset: usize, size: usize)
        => Transfer CL_COMMAND_COPY_BUFFER, bytes(size);
    clEnqueueFillBuffer(buffer: Handle, pattern: Opaque, pattern_size: usize, offset: usize, size: usize)
        => Transfer CL_COMMAND_FILL_BUFFER, bytes(size);
    clEnqueueReadBufferRect(buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, extent: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque)
        => Transfer CL_COMMAND_READ_BUFFER_RECT { blocks: blocks != 0 }, region(extent, 1);
    clEnqueueWriteBufferRect(buffer: Handle, blocks: u32, origin: Sizes, host_origin: Sizes, extent: Sizes,
        row: usize, slice: usize, host_row: usize, host_slice: usize, host: Opaque)
        => Transfer CL_COMMAND_WRITE_BUFFER_RECT { blocks: blocks != 0 }, region(extent, 1);
    clEnqueueCopyBufferRect(from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, extent: Sizes,
        from_row: usize, from_slice: usize, to_row: usize, to_slice: usize)
        => Transfer CL_COMMAND_COPY_BUFFER_RECT, region(extent, 1);
    clEnqueueUnmapMemObject(memory: Handle, host: Opaque)
        => Transfer CL_COMMAND_UNMAP_MEM_OBJECT, None;
    clEnqueueMigrateMemObjects(count: u32, memories: Handles, flags: u64)
        => Transfer CL_COMMAND_MIGRATE_MEM_OBJECTS, None;

    clEnqueueReadImage(image: Handle, blocks: u32, origin: Sizes, extent: Sizes, row: usize, slice: usize, host: Opaque)
        => Transfer CL_COMMAND_READ_IMAGE { blocks: blocks != 0 }, pixels(image, extent);
    clEnqueueWriteImage(image: Handle, blocks: u32, origin: Sizes, extent: Sizes, row: usize, slice: usize, host: Opaque)
        => Transfer CL_COMMAND_WRITE_IMAGE { blocks: blocks != 0 }, pixels(image, extent);
    clEnqueueCopyImage(from: Handle, to: Handle, from_origin: Sizes, to_origin: Sizes, extent: Sizes)
        => Transfer CL_COMMAND_COPY_IMAGE, pixels(from, extent);
    clEnqueueCopyImageToBuffer(image: Handle, buffer: Handle, origin: Sizes, extent: Sizes, offset: usize)
        => Transfer CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels(image, extent);
    clEnqueueCopyBufferToImage(buffer: Handle, image: Handle, offset: usize, origin: Sizes, extent: Sizes)
        => Transfer CL_COMMAND_COPY_BUFFER_TO_IMAGE, pixels(image, extent);
    clEnqueueFillImage(image: Handle, colour: Opaque, origin: Sizes, extent: Sizes)
        => Transfer CL_COMMAND_FILL_IMAGE, pixels(image, extent);

    clEnqueueSVMMemcpy(blocks: u32, to: Opaque, from: Opaque, size: usize)
        => Transfer CL_COMMAND_SVM_MEMCPY { blocks: blocks != 0 }, bytes(size);
    clEnqueueSVMMemFill(memory: Opaque, pattern: Opaque, pattern_size: usize, size: usize)
        => Transfer CL_COMMAND_SVM_MEMFILL, bytes(size);
    clEnqueueSVMMap(blocks: u32, flags: u64, memory: Opaque, size: usize)
        => Transfer CL_COMMAND_SVM_MAP { blocks: blocks != 0 }, bytes(size);
    clEnqueueSVMUnmap(memory: Opaque)
        => Transfer CL_COMMAND_SVM_UNMAP, None;
    clEnqueueSVMMigrateMem(count: u32, memories: Opaque, sizes: Sizes, flags: u64)
        => Transfer CL_COMMAND_SVM_MIGRATE_MEM, None;
    clEnqueueSVMFree(count: u32, memories: Opaque, free: Opaque, data: Opaque)
        => Other CL_COMMAND_SVM_FREE, None;

    clEnqueueMarkerWithWaitList() => Other CL_COMMAND_MARKER, None;
    clEnqueueBarrierWithWaitList() => Other CL_COMMAND_BARRIER, None;
    clEnqueueAcquireGLObjects(count: u32, memories: Handles) => Other CL_COMMAND_ACQUIRE_GL_OBJECTS, None;
    clEnqueueReleaseGLObjects(count: u32, memories: Handles) => Other CL_COMMAND_RELEASE_GL_OBJECTS, None;
    clEnqueueAcquireEGLObjectsKHR(count: u32, memories: Handles) => Other CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR, None;
    clEnqueueReleaseEGLObjectsKHR(count: u32, memories: Handles) => Other CL_COMMAND_RELEASE_EGL_OBJECTS_KHR, None;
    ;

    fn clEnqueueMapBuffer(queue: Handle, buffer: Handle, blocks: u32, flags: u64, offset: usize, size: usize,
        waits: u32, wait_list: Handles, event: *mut Handle, status_out: *mut i32) -> Opaque
    {
        let request = Request { blocks: blocks != 0, ..const { Request::new("clEnqueueMapBuffer", Transfer, CL_COMMAND_MAP_BUFFER) } };
        let (mut host, mut status) = (ptr::null_mut(), CL_SUCCESS);
        let call = |event: Option<&mut Handle>| {
            host = call!(next(queue), clEnqueueMapBuffer(
                queue, buffer, blocks, flags, offset, size, waits, wait_list, place(event), &raw mut status));
            status
        };
        let status = enqueue(&request, queue, WaitList::new(waits, wait_list), event.as_mut(), call, || bytes(size));
        if let Some(out) = status_out.as_mut() {
            *out = status;
        }
        host
    }

    fn clEnqueueMapImage(queue: Handle, image: Handle, blocks: u32, flags: u64, origin: Sizes, extent: Sizes,
        row: *mut usize, slice: *mut usize, waits: u32, wait_list: Handles, event: *mut Handle, status_out: *mut i32) -> Opaque
    {
        let request = Request { blocks: blocks != 0, ..const { Request::new("clEnqueueMapImage", Transfer, CL_COMMAND_MAP_IMAGE) } };
        let (mut host, mut status) = (ptr::null_mut(), CL_SUCCESS);
        let call = |event: Option<&mut Handle>| {
            host = call!(next(queue), clEnqueueMapImage(
                queue, image, blocks, flags, origin, extent, row, slice, waits, wait_list, place(event), &raw mut status));
            status
        };
        let status = enqueue(&request, queue, WaitList::new(waits, wait_list), event.as_mut(), call, || pixels(image, extent));
        if let Some(out) = status_out.as_mut() {
            *out = status;
        }
        host
    }

    /// Asking this for no event is an error, which lending it one would hide.
    fn clEnqueueMarker(queue: Handle, event: *mut Handle) -> i32 {
        let call = |_: Option<&mut Handle>| call!(next(queue), clEnqueueMarker(queue, event));
        enqueue(&const { Request::new("clEnqueueMarker", Other, CL_COMMAND_MARKER) }, queue, WaitList::EMPTY, event.as_mut(), call, || None)
    }

    /// This gives no event, so the call that replaced it is made where there is one.
    fn clEnqueueBarrier(queue: Handle) -> i32 {
        let call = |event: Option<&mut Handle>| match handles::queue(queue) {
            Some(known) if known.times_barriers => {
                call!(next(queue), clEnqueueBarrierWithWaitList(queue, 0, null(), place(event)))
            }
            _ => call!(next(queue), clEnqueueBarrier(queue)),
        };
        enqueue(&const { Request::new("clEnqueueBarrier", Other, CL_COMMAND_BARRIER) }, queue, WaitList::EMPTY, None, call, || None)
    }

    /// This gives no event, and its replacement fails differently, so it is counted but untimed.
    fn clEnqueueWaitForEvents(queue: Handle, count: u32, events: Handles) -> i32 {
        let call = |_: Option<&mut Handle>| call!(next(queue), clEnqueueWaitForEvents(queue, count, events));
        enqueue(&const { Request::new("clEnqueueWaitForEvents", Other, CL_COMMAND_BARRIER) }, queue, WaitList::new(count, events), None, call, || None)
    }
}
