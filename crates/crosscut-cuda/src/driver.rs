//! Asks the program's libcuda about itself and its devices.

use std::{
    ffi::{CStr, c_int},
    hash::BuildHasher,
};

use crosscut_journal::Device;
use foldhash::fast::FixedState;
use libloading::os::unix::Library;

use crate::linker;

/// None of the functions that are used needs a context, or makes one.
pub(crate) struct Driver(Library);

impl Driver {
    pub(crate) fn loaded() -> Option<Self> {
        linker::if_loaded("libcuda.so.1").map(Self)
    }

    /// The major and minor release of CUDA that it implements. This works during `cuInit`.
    pub(crate) fn release(&self) -> Option<(u32, u32)> {
        let mut version = 0;
        // SAFETY: that is the function's type in `cuda.h`, and the pointer is to a live integer.
        let status = unsafe {
            let get = self.0.get::<unsafe extern "C" fn(*mut u32) -> c_int>(b"cuDriverGetVersion");
            get.ok()?(&raw mut version)
        };
        (status == 0).then_some((version / 1000, version % 1000 / 10))
    }

    /// The devices that the process can see, by their ordinals. Call this only after `cuInit`.
    pub(crate) fn devices(&self) -> Vec<Device> {
        (0..u16::MAX.into()).map_while(|ordinal| self.device(ordinal)).collect()
    }

    fn device(&self, ordinal: c_int) -> Option<Device> {
        type Get = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
        type GetName = unsafe extern "C" fn(*mut u8, c_int, c_int) -> c_int;
        type GetUuid = unsafe extern "C" fn(*mut [u8; 16], c_int) -> c_int;
        let succeeded = |status: c_int| (status == 0).then_some(());

        let mut device = 0;
        let mut name = [0; 256];
        let mut uuid = [0; 16];
        // SAFETY: each function has its type from `cuda.h`, and each buffer has the stated room.
        unsafe {
            let get = self.0.get::<Get>(b"cuDeviceGet").ok()?;
            let get_name = self.0.get::<GetName>(b"cuDeviceGetName").ok()?;
            // Unlike the first version, this tells the parts of a partitioned GPU apart.
            let get_uuid = self.0.get::<GetUuid>(b"cuDeviceGetUuid_v2").ok()?;
            succeeded(get(&raw mut device, ordinal))?;
            succeeded(get_name(name.as_mut_ptr(), name.len() as c_int, device))?;
            succeeded(get_uuid(&raw mut uuid, device))?;
        }
        Some(Device {
            name: CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into(),
            identity: FixedState::default().hash_one(uuid),
            resolution_ns: 1,
            is_host: false,
        })
    }
}
