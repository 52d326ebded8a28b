//! Restores the environment's lists of libraries, which loaders cut at each colon in place.
//!
//! The agent comes first in them, so it is all that a child process would inherit.

use std::{env, ffi::OsStr, fs, os::unix::ffi::OsStrExt};

/// Call this while the loader is opening the agent. It goes on reading the string that it has.
pub(crate) fn restore(name: &str) {
    let Some((left, block)) = env::var_os(name).zip(fs::read("/proc/self/environ").ok()) else {
        return;
    };
    if let Some(whole) = uncut(&block, name, left.as_bytes()) {
        // SAFETY: for a variable that exists the C library swaps one pointer and frees nothing.
        unsafe { env::set_var(name, OsStr::from_bytes(&whole)) };
    }
}

/// The value of `name`, if `block` has pieces after `left` that are not variables.
fn uncut(block: &[u8], name: &str, left: &[u8]) -> Option<Vec<u8>> {
    let assignment = [name.as_bytes(), b"=", left].concat();
    let is_library = |piece: &&[u8]| piece.iter().find(|byte| b"=/".contains(byte)) != Some(&b'=');
    let after = block.split(|&byte| byte == 0).skip_while(|piece| *piece != assignment).skip(1);
    let rest: Vec<_> = after.take_while(is_library).filter(|piece| !piece.is_empty()).collect();
    (!rest.is_empty()).then(|| [left, &rest.join(&b':')].join(&b':'))
}

#[cfg(test)]
mod tests {
    use super::uncut;

    #[test]
    fn pieces_are_joined_up_to_the_next_variable() {
        let whole = uncut(b"A=1\0LIST=/a.so\0/x=y/b.so\0c.so:d.so\0B=/e\0", "LIST", b"/a.so");
        assert_eq!(whole.unwrap(), b"/a.so:/x=y/b.so:c.so:d.so");
    }

    #[test]
    fn a_list_that_is_whole_or_that_the_program_replaced_is_left_alone() {
        assert_eq!(uncut(b"LIST=/a.so\0", "LIST", b"/a.so"), None);
        assert_eq!(uncut(b"LIST=/a.so\0/b.so\0", "LIST", b"/c.so"), None);
    }
}
