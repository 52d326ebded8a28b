//! The functions that stand in a dispatch table.
//!
//! Each is called as the OpenCL function of its name is, and makes that call with the same
//! arguments. It reads through a pointer only once the driver has accepted it.
//! What a hook does around that call catches its own panics, so the call is always made, once.
#![allow(non_snake_case)]

/// Defines hooks, and an `install` that puts each in a table that has such a function.
macro_rules! hooks {
    ($(
        $(#[$meta:meta])*
        fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> $result:ty $body:block
    )*) => {
        $(
            $(#[$meta])*
            unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
                // SAFETY: see the `hooks` module.
                unsafe { $body }
            }
        )*

        pub(super) fn install(table: &mut Dispatch) {
            $(table.$name = table.$name.and(Some($name));)*
        }
    };
}

mod builds;
mod callbacks;
mod commands;
mod detail;
mod extensions;
mod kernel_arguments;
mod kernels;
mod lifetimes;
mod memory;
mod queues;
mod set_up;
mod waits;

use crosscut_capture::{Operation, host_call, recording, wants_detail};
use crosscut_journal::Class;

use crate::cl::Dispatch;

pub(crate) fn install(table: &mut Dispatch) {
    builds::install(table);
    callbacks::install(table);
    commands::install(table);
    extensions::install(table);
    lifetimes::install(table);
    memory::install(table);
    queues::install(table);
    waits::install(table);
    kernels::install(table);
    if wants_detail() {
        kernel_arguments::install(table);
    }
}

/// Makes a call that is neither an enqueue, a wait nor a build, but can take long, and journals it.
#[inline(always)]
fn timed<T>(function: &'static str, call: impl FnOnce() -> T) -> T {
    host_call(recording(), &Operation::new(function, Class::Other), None, call).0
}

/// The hooks that only the layer has. Most may be given no object, and so cannot tell drivers apart.
pub(crate) fn install_for_layer(table: &mut Dispatch) {
    set_up::install(table);
    table.clGetExtensionFunctionAddress = Some(extensions::clGetExtensionFunctionAddress);
    table.clGetExtensionFunctionAddressForPlatform = table
        .clGetExtensionFunctionAddressForPlatform
        .and(Some(extensions::look_up_through_loader));
}
