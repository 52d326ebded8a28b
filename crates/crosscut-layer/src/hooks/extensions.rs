//! The calls that bypass the dispatch table, whose addresses the program looks up by name.

use std::{
    ffi::{CStr, c_char},
    mem,
    sync::{
        LazyLock, Mutex,
        atomic::{
            AtomicPtr,
            Ordering::{AcqRel, Acquire},
        },
    },
};

use crosscut_capture::note;
use crosscut_journal::Class::*;
use foldhash::HashMap;

use super::{commands::place, detail::bytes, queues};
use crate::{
    cl::*,
    dispatch::next,
    enqueue::{Request, enqueue},
    lock::lock,
    notices,
};

/// The queue that each command buffer was recorded for.
static BUFFER_QUEUES: LazyLock<Mutex<HashMap<Handle, Handle>>> = LazyLock::new(Mutex::default);

hooks! {
    fn clGetExtensionFunctionAddressForPlatform(platform: Handle, name: *const c_char) -> Opaque {
        substitute(name, call!(next(platform), clGetExtensionFunctionAddressForPlatform(platform, name)))
    }
}

/// The Khronos loader answers some names itself, so the layer must not step over it to a driver.
pub(super) unsafe extern "C" fn look_up_through_loader(
    platform: Handle,
    name: *const c_char,
) -> Opaque {
    // SAFETY: see the `hooks` module.
    unsafe {
        let real =
            call!(next(Handle::NULL), clGetExtensionFunctionAddressForPlatform(platform, name));
        substitute(name, real)
    }
}

pub(super) unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> Opaque {
    // SAFETY: see the `hooks` module.
    unsafe { substitute(name, call!(next(Handle::NULL), clGetExtensionFunctionAddress(name))) }
}

/// # Safety
///
/// `real` must be null, or the function that `name` names.
unsafe fn substitute(name: *const c_char, real: Opaque) -> Opaque {
    if real.is_null() || name.is_null() {
        return real;
    }
    // SAFETY: the driver found a function by this name.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    hook_for(&name, real).unwrap_or_else(|| {
        if name.starts_with("clEnqueue") {
            note(&notices::untraced_extension(&name).into());
        }
        real
    })
}

/// Defines `hook_for`. Each platform has its own address for a function, so each hook comes in
/// four copies, and a body calls the one that its copy stands for as `$real`.
macro_rules! extensions {
    (
        $($command:ident($($argument:ident: $argument_type:ty),*)
            => $class:ident $command_type:ident $({ $field:ident: $value:expr })?, $detail:expr;)*
        ; $($irregular:tt)*
    ) => {
        extensions! { @all
            $(fn $command = real(queue: Handle, $($argument: $argument_type,)* waits: u32, wait_list: *const Handle, event: *mut Handle) -> i32 {
                let request = Request { $($field: $value,)? ..Request::new(stringify!($command), $class, $command_type) };
                let call = |event: Option<&mut Handle>| real(queue, $($argument,)* waits, wait_list, place(event));
                enqueue(&request, queue, WaitList::new(waits, wait_list), event.as_mut(), call, || $detail)
            })*
            $($irregular)*
        }
    };
    (@all $(fn $name:ident = $real:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        fn hook_for(name: &str, real: Opaque) -> Option<Opaque> {
            match name {
                $(stringify!($name) => {
                    static REAL: [AtomicPtr<std::ffi::c_void>; 4] = [const { AtomicPtr::new(std::ptr::null_mut()) }; 4];
                    unsafe extern "C" fn hook<const COPY: usize>($($parameter: $type),*) -> $result {
                        type Real = unsafe extern "C" fn($($type),*) -> $result;
                        // SAFETY: a copy is handed out only once it has a function of this name.
                        // For the rest, see the `hooks` module.
                        unsafe {
                            let $real = mem::transmute::<Opaque, Real>(REAL[COPY].load(Acquire));
                            $body
                        }
                    }
                    let copies = [hook::<0>, hook::<1>, hook::<2>, hook::<3>];
                    // A driver that is wrapped has given the hook already.
                    if copies.iter().any(|copy| *copy as Opaque == real) {
                        return Some(real);
                    }
                    claim(&REAL, real).map(|copy| copies[copy] as Opaque)
                })*
                _ => None,
            }
        }
    };
}

fn claim(slots: &[AtomicPtr<std::ffi::c_void>], real: Opaque) -> Option<usize> {
    let take =
        |slot: &AtomicPtr<_>| slot.compare_exchange(std::ptr::null_mut(), real, AcqRel, Acquire);
    slots.iter().position(|slot| take(slot).err().is_none_or(|held| held == real))
}

extensions! {
    clEnqueueMemcpyINTEL(blocks: u32, to: Opaque, from: Opaque, size: usize)
        => Transfer CL_COMMAND_MEMCPY_INTEL { blocks: blocks != 0 }, bytes(size);
    clEnqueueMemFillINTEL(memory: Opaque, pattern: Opaque, pattern_size: usize, size: usize)
        => Transfer CL_COMMAND_MEMFILL_INTEL, bytes(size);
    clEnqueueMemsetINTEL(memory: Opaque, value: i32, size: usize)
        => Transfer CL_COMMAND_MEMFILL_INTEL, bytes(size);
    clEnqueueMigrateMemINTEL(memory: Opaque, size: usize, flags: u64)
        => Transfer CL_COMMAND_MIGRATEMEM_INTEL, bytes(size);
    clEnqueueMemAdviseINTEL(memory: Opaque, size: usize, advice: u32)
        => Other CL_COMMAND_MEMADVISE_INTEL, None;
    clEnqueueAcquireExternalMemObjectsKHR(count: u32, memories: Opaque)
        => Other CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, None;
    clEnqueueReleaseExternalMemObjectsKHR(count: u32, memories: Opaque)
        => Other CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, None;
    clEnqueueWaitSemaphoresKHR(count: u32, semaphores: Opaque, payloads: Opaque)
        => Other CL_COMMAND_SEMAPHORE_WAIT_KHR, None;
    clEnqueueSignalSemaphoresKHR(count: u32, semaphores: Opaque, payloads: Opaque)
        => Other CL_COMMAND_SEMAPHORE_SIGNAL_KHR, None;
    ;

    fn clCreateCommandQueueWithPropertiesKHR = real(context: Handle, device: Handle, asked: *const u64, status: *mut i32) -> Handle {
        queues::create_with_list(next(context), device, asked, |properties| real(context, device, properties, status))
    }

    fn clCreateCommandBufferKHR = real(count: u32, queues: *const Handle, properties: Opaque, status: *mut i32) -> Handle {
        let buffer = real(count, queues, properties, status);
        if buffer != Handle::NULL && let Some(&queue) = list(queues, count as usize).first() {
            lock(&BUFFER_QUEUES).insert(buffer, queue);
        }
        buffer
    }

    fn clEnqueueCommandBufferKHR = real(count: u32, queues: *const Handle, buffer: Handle, waits: u32, wait_list: *const Handle, event: *mut Handle) -> i32 {
        let usual = lock(&BUFFER_QUEUES).get(&buffer).copied();
        let queue = list(queues, count.min(1) as usize).first().copied().or(usual).unwrap_or(Handle::NULL);
        let request = const { Request::new("clEnqueueCommandBufferKHR", Kernel, CL_COMMAND_COMMAND_BUFFER_KHR) };
        let call = |event: Option<&mut Handle>| real(count, queues, buffer, waits, wait_list, place(event));
        enqueue(&request, queue, WaitList::new(waits, wait_list), event.as_mut(), call, || None)
    }
}
