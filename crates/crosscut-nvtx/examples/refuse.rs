//! A client that offers no callback table is refused, and NVTX then stays off in it.
#![allow(unsafe_code)]

extern "C" fn no_tables(_id: u32) -> *const std::ffi::c_void {
    std::ptr::null()
}

fn main() {
    // SAFETY: null is NVTX's answer for a table that does not exist.
    println!("attached: {}", unsafe { crosscut_nvtx::initialize(no_tables) });
}
