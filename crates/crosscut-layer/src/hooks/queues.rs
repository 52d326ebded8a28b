//! Turns profiling on for every queue, without the program being able to tell.

use std::ptr;

use crosscut_guest::catching_panics;

use super::timed;
use crate::{
    bounds,
    cl::*,
    dispatch::next,
    handles,
    queue::{Creation, Queue},
};

hooks! {
    fn clCreateCommandQueue(context: Handle, device: Handle, flags: u64, status: *mut i32) -> Handle {
        let next = next(context);
        create(next, device, flags, None, |forced| {
            let flags = if forced { flags | CL_QUEUE_PROFILING_ENABLE } else { flags };
            timed("clCreateCommandQueue", || call!(next, clCreateCommandQueue(context, device, flags, status)))
        })
    }

    fn clCreateCommandQueueWithProperties(context: Handle, device: Handle, asked: *const u64, status: *mut i32) -> Handle {
        let next = next(context);
        create_with_list(next, device, asked, |properties| {
            let call = || call!(next, clCreateCommandQueueWithProperties(context, device, properties, status));
            timed("clCreateCommandQueueWithProperties", call)
        })
    }

    fn clFlush(queue: Handle) -> i32 {
        timed("clFlush", || call!(next(queue), clFlush(queue)))
    }

    fn clGetCommandQueueInfo(queue: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        let get = |size, value, needed| call!(next(queue), clGetCommandQueueInfo(queue, name, size, value, needed));
        let known = handles::queue(queue);
        if let Some(asked) = known.as_ref().and_then(|known| known.asked.as_ref())
            && name == CL_QUEUE_PROPERTIES_ARRAY
            && get(0, ptr::null_mut(), &mut 0) == CL_SUCCESS
        {
            let bytes: Vec<u8> = asked.iter().flat_map(|word| word.to_ne_bytes()).collect();
            return answer(&bytes, size, value, needed);
        }
        let status = get(size, value, needed);
        if name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && known.is_some_and(|known| known.hides_profiling()) {
            hide_profiling(value.cast());
        }
        status
    }

    fn clSetCommandQueueProperty(queue: Handle, flags: u64, enable: u32, old: *mut u64) -> i32 {
        let known = handles::queue(queue).filter(|_| flags & CL_QUEUE_PROFILING_ENABLE != 0);
        let was_hidden = handles::queue(queue).is_some_and(|known| known.hides_profiling());
        let passed = if known.is_some() && enable == 0 { flags & !CL_QUEUE_PROFILING_ENABLE } else { flags };
        let status = call!(next(queue), clSetCommandQueueProperty(queue, passed, enable, old));
        if status == CL_SUCCESS {
            known.inspect(|known| known.set_hides_profiling(enable == 0));
            if was_hidden {
                hide_profiling(old);
            }
        }
        status
    }
}

/// # Safety
///
/// `flags` must be null or point to a queue's properties.
unsafe fn hide_profiling(flags: *mut u64) {
    if !flags.is_null() {
        // SAFETY: the driver has just written there.
        unsafe { flags.write_unaligned(flags.read_unaligned() & !CL_QUEUE_PROFILING_ENABLE) };
    }
}

/// # Safety
///
/// `asked` must be null or a list of names and values that ends in 0.
pub(super) unsafe fn create_with_list(
    next: &'static Dispatch,
    device: Handle,
    asked: *const u64,
    make: impl Fn(*const u64) -> Handle,
) -> Handle {
    let mut pairs = Vec::new();
    // SAFETY: this reads no further than the list's end.
    unsafe {
        while let Some(&name) =
            asked.wrapping_add(2 * pairs.len()).as_ref().filter(|name| **name != 0)
        {
            pairs.push([name, *asked.add(2 * pairs.len() + 1)]);
        }
    }
    let terminated = |pairs: &[[u64; 2]]| [pairs.as_flattened(), &[0]].concat();
    let list = if asked.is_null() { Vec::new() } else { terminated(&pairs) };
    let place = pairs.iter().position(|[name, _]| *name == CL_QUEUE_PROPERTIES.into());
    let flags = place.map_or(0, |place| pairs[place][1]);
    let profiling = [CL_QUEUE_PROPERTIES.into(), flags | CL_QUEUE_PROFILING_ENABLE];
    match place {
        Some(place) => pairs[place] = profiling,
        None => pairs.push(profiling),
    }
    let changed = terminated(&pairs);
    create(next, device, flags, Some(list), |forced| {
        make(if forced { changed.as_ptr() } else { asked })
    })
}

/// `make` is told whether to force profiling on. If that fails, the program gets the answer to its own request.
fn create(
    next: &'static Dispatch,
    device: Handle,
    flags: u64,
    list: Option<Vec<u64>>,
    make: impl Fn(bool) -> Handle,
) -> Handle {
    let needs_forcing = flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) == 0;
    let forced = needs_forcing.then(|| make(true)).filter(|queue| *queue != Handle::NULL);
    let queue = forced.unwrap_or_else(|| make(false));
    if queue != Handle::NULL {
        let made = Creation { device, flags, was_forced: forced.is_some(), list };
        catching_panics(|| Queue::register(next, queue, made));
        handles::invalidate();
        bounds::ask_at_exit();
    }
    queue
}
