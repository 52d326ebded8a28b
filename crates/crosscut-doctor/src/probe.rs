//! The small OpenCL program that a trial recording runs.

use std::{
    ffi::{CStr, c_void},
    fs, io,
    mem::MaybeUninit,
    path::Path,
    ptr::null_mut,
};

use crosscut_opencl::ErrorCode;
use libloading::Library;
use serde::{Deserialize, Serialize};

type Handle = *mut c_void;

const CL_DEVICE_NAME: u32 = 0x102B;
const CL_DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
const MOST: usize = 64;

/// What the program saw for itself.
#[derive(Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) loader: String,
    /// Each device's name, with why it could not run a command.
    pub(crate) devices: Vec<(String, Option<String>)>,
}

/// Runs one command on every OpenCL device, and writes what happened to `findings`.
pub fn probe(findings: &Path) -> io::Result<()> {
    let found = try_devices().map_err(|error| error.to_string());
    fs::write(findings, serde_json::to_vec(&found)?)
}

fn try_devices() -> Result<Found, libloading::Error> {
    // SAFETY: the loader is never closed, each function is given its type from `cl.h`, and each
    // list has the room that is stated.
    unsafe {
        let loader = Box::leak(Box::new(Library::new("libOpenCL.so.1")?));
        macro_rules! call {
            ($name:ident($($value:expr => $type:ty),*) -> $result:ty) => {
                loader.get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($name).as_bytes())?($($value),*)
            };
        }
        let mut place = MaybeUninit::<libc::Dl_info>::zeroed();
        libc::dladdr(*loader.get::<Handle>(b"clFinish")?, place.as_mut_ptr());
        let path = place
            .assume_init()
            .dli_fname
            .as_ref()
            .map_or(c"libOpenCL.so.1", |name| CStr::from_ptr(name));
        let mut found = Found { loader: path.to_string_lossy().into(), devices: Vec::new() };

        let given = |list: [Handle; MOST]| list.into_iter().filter(|handle| !handle.is_null());
        let (none, mut platforms) = (null_mut(), [null_mut(); MOST]);
        call!(clGetPlatformIDs(MOST as u32 => u32, &raw mut platforms => *mut _, none => Handle) -> i32);
        for platform in given(platforms) {
            let mut devices = [null_mut(); MOST];
            call!(clGetDeviceIDs(platform => Handle, CL_DEVICE_TYPE_ALL => u64, MOST as u32 => u32, &raw mut devices => *mut _, none => Handle) -> i32);
            for device in given(devices) {
                let (mut name, mut status) = ([0u8; 1024], 0);
                call!(clGetDeviceInfo(device => Handle, CL_DEVICE_NAME => u32, name.len() => usize, &raw mut name => *mut _, none => Handle) -> i32);
                let status = &raw mut status;
                let context = call!(clCreateContext(none => Handle, 1 => u32, &raw const device => *const Handle, none => Handle, none => Handle, status => *mut i32) -> Handle);
                if !context.is_null() {
                    let buffer = call!(clCreateBuffer(context => Handle, 0 => u64, name.len() => usize, none => Handle, status => *mut i32) -> Handle);
                    let queue = call!(clCreateCommandQueue(context => Handle, device => Handle, 0 => u64, status => *mut i32) -> Handle);
                    // One command alone cannot show that a clock moves.
                    for _ in (0..8).filter(|_| !buffer.is_null() && !queue.is_null()) {
                        *status = call!(clEnqueueWriteBuffer(queue => Handle, buffer => Handle, 1 => u32, 0 => usize, name.len() => usize,
                            &raw const name => *const _, 0 => u32, none => Handle, none => Handle) -> i32);
                    }
                }
                let name = CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .trim()
                    .to_owned();
                found.devices.push((name, (*status != 0).then(|| ErrorCode(*status).to_string())));
            }
        }
        Ok(found)
    }
}
