//! The calls that compile device code.

use std::{
    ffi::{CStr, c_char},
    hash::BuildHasher,
};

use crosscut_capture::{Operation, host_call, note, recording, wants_detail};
use crosscut_journal::{Class::Build, Record};
use foldhash::quality::FixedState;

use crate::{cl::*, dispatch::next};

type Handles = *const Handle;
type Text = *const c_char;

hooks! {
    fn clBuildProgram(program: Handle, count: u32, devices: Handles, options: Text, notify: Opaque, data: Opaque) -> i32 {
        build("clBuildProgram", program, count, devices, options, || {
            call!(next(program), clBuildProgram(program, count, devices, options, notify, data))
        })
    }

    fn clCompileProgram(program: Handle, count: u32, devices: Handles, options: Text,
        header_count: u32, headers: Handles, names: *const Text, notify: Opaque, data: Opaque) -> i32
    {
        build("clCompileProgram", program, count, devices, options, || {
            call!(next(program), clCompileProgram(program, count, devices, options, header_count, headers, names, notify, data))
        })
    }

    /// PoCL compiles every kernel to the end when it is asked for a program's binary.
    fn clGetProgramInfo(program: Handle, name: u32, size: usize, value: Opaque, needed: *mut usize) -> i32 {
        let journal = recording().filter(|_| matches!(name, CL_PROGRAM_BINARY_SIZES | CL_PROGRAM_BINARIES));
        let call = || call!(next(program), clGetProgramInfo(program, name, size, value, needed));
        host_call(journal, &Operation::new("clGetProgramInfo", Build), None, call).0
    }

    fn clLinkProgram(context: Handle, count: u32, devices: Handles, options: Text,
        input_count: u32, inputs: Handles, notify: Opaque, data: Opaque, status: *mut i32) -> Handle
    {
        let call = || call!(next(context), clLinkProgram(context, count, devices, options, input_count, inputs, notify, data, status));
        host_call(recording(), &Operation::new("clLinkProgram", Build), None, call).0
    }
}

/// # Safety
///
/// The arguments must be those of the call that `call` makes.
#[inline(always)]
unsafe fn build(
    function: &'static str,
    program: Handle,
    count: u32,
    devices: Handles,
    options: Text,
    call: impl FnOnce() -> i32,
) -> i32 {
    // The program's callback may release it before the call returns.
    let source = text(next(program).clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    let (status, was_journalled) =
        host_call(recording(), &Operation::new(function, Build), None, call);
    if status != CL_SUCCESS || !was_journalled {
        return status;
    }
    // SAFETY: the driver accepted both.
    let (devices, options) = unsafe {
        (list(devices, count as usize), options.as_ref().map_or(c"", |text| CStr::from_ptr(text)))
    };
    if let Some(source) = source.filter(|source| !source.is_empty()) {
        note(&Record::SourceHash(FixedState::default().hash_one((source, options, devices))));
    }
    if wants_detail() && !options.is_empty() {
        let fields = vec![("options".into(), options.to_string_lossy().into())];
        note(&Record::Detail { bytes: None, fields });
    }
    status
}
