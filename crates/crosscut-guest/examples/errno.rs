//! Makes a call that fails, without the caller being able to tell.

use std::{fs::File, io};

fn main() {
    let opened = crosscut_guest::preserving_errno(|| File::open("/no/such/file"));
    println!("the call gave {opened:?}; errno is {}", io::Error::last_os_error());
}
