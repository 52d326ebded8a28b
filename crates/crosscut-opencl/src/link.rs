//! Reads an event through the linked OpenCL library.

use std::ptr;

use cl_sys::{CL_COMPLETE, CL_SUCCESS, cl_event};

use crate::{DeviceNanos, ErrorCode, EventTimes};

impl EventTimes {
    /// Reads the times of a finished command, without waiting for it.
    ///
    /// Fails with `CL_PROFILING_INFO_NOT_AVAILABLE` if the command is pending or failed, or if its
    /// queue was made without profiling.
    ///
    /// # Safety
    ///
    /// `event` must be a live event. Those of `ocl` (`as_ptr`) and `opencl3` (`get`) will do.
    pub unsafe fn read(event: cl_event) -> Result<Self, ErrorCode> {
        // Oclgrind answers with zeros, not an error, while a command is pending.
        // SAFETY: the caller vouches for the event, and a status is a `cl_int`.
        let status: i32 = unsafe {
            query(cl_sys::clGetEventInfo, event, cl_sys::CL_EVENT_COMMAND_EXECUTION_STATUS)?
        };
        if status != CL_COMPLETE {
            return Err(ErrorCode(cl_sys::CL_PROFILING_INFO_NOT_AVAILABLE));
        }
        // SAFETY: the caller vouches for the event, and a time is a `cl_ulong`.
        let time = |name| unsafe { query(cl_sys::clGetEventProfilingInfo, event, name) };
        let times = Self::try_from_fn(|stage| time(stage.command()).map(DeviceNanos))?;
        let complete = time(cl_sys::CL_PROFILING_COMMAND_COMPLETE).map(DeviceNanos);
        Ok(complete.map_or(times, |complete| times.with_complete(complete)))
    }
}

type Getter =
    unsafe extern "system" fn(cl_event, u32, usize, *mut cl_sys::c_void, *mut usize) -> i32;

/// # Safety
///
/// `event` must be live, and `T` the integer type of the parameter `name`.
unsafe fn query<T: Default>(get: Getter, event: cl_event, name: u32) -> Result<T, ErrorCode> {
    let mut value = T::default();
    // SAFETY: the driver writes at most the size that it is told.
    match unsafe { get(event, name, size_of::<T>(), (&raw mut value).cast(), ptr::null_mut()) } {
        CL_SUCCESS => Ok(value),
        code => Err(ErrorCode(code)),
    }
}
