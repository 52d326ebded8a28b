//! Times one write on the first device, and places it on the host's clock.
#![allow(unsafe_code)]

use std::{error::Error, ptr::null, ptr::null_mut, time::Instant};

use cl_sys::*;
use crosscut_opencl::{Brackets, ErrorCode, EventTimes, HostNanos, ProfilingCommand};

fn main() -> Result<(), Box<dyn Error>> {
    let check = |code| if code == CL_SUCCESS { Ok(()) } else { Err(ErrorCode(code)) };
    let origin = Instant::now();
    let now = || HostNanos(origin.elapsed().as_nanos() as u64);
    let data = vec![1u8; 1 << 24];
    let (mut platform, mut device, mut event) = (null_mut(), null_mut(), null_mut());

    // SAFETY: each call gets handles from the calls before it, and `data` outlives the write.
    let (before, after, times) = unsafe {
        check(clGetPlatformIDs(1, &mut platform, null_mut()))?;
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()))?;
        let context = clCreateContext(null(), 1, &device, None, null_mut(), null_mut());
        let queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, null_mut());
        let buffer = clCreateBuffer(context, CL_MEM_READ_ONLY, data.len(), null_mut(), null_mut());

        let (size, source, before) = (data.len(), data.as_ptr().cast(), now());
        check(clEnqueueWriteBuffer(queue, buffer, 0, 0, size, source, 0, null(), &mut event))?;
        let after = now();
        check(clFinish(queue))?;
        (before, after, EventTimes::read(event)?)
    };

    let mut brackets = Brackets::new(1);
    brackets.push(before, times[ProfilingCommand::Queued], after);
    let fit = brackets.fit()?;
    for stage in ProfilingCommand::ALL {
        let estimate = fit.convert(times[stage], before);
        println!("{stage:6} {} ± {} ns", estimate.time.0, estimate.error_ns);
    }
    println!("the write ran for {:?}", times.running()?);
    Ok(())
}
