//! Asks `/proc` about processes and threads.

use std::fs;

pub(crate) fn threads_of(pid: u32) -> Vec<u32> {
    let tasks = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    tasks.filter_map(|task| task.file_name().to_str()?.parse().ok()).collect()
}

pub(crate) fn parent_of(pid: u32) -> Option<u32> {
    last_in_status(&format!("/proc/{pid}/status"), "PPid:")
}

/// The ID that a thread knows itself by, which differs in a PID namespace.
pub(crate) fn own_id_of(pid: u32, tid: u32) -> u32 {
    last_in_status(&format!("/proc/{pid}/task/{tid}/status"), "NSpid:").unwrap_or(tid)
}

/// The last number on the line of a `status` file that begins with `key`.
fn last_in_status(path: &str, key: &str) -> Option<u32> {
    let status = fs::read(path).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().last()?.parse().ok())
}

pub(crate) fn name_of(pid: u32, tid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/task/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(name.trim_ascii_end()).into())
}

/// Whether a thread waits for something other than a CPU; `None` if it has ended.
pub(crate) fn is_blocked(pid: u32, tid: u32) -> Option<bool> {
    let stat = fs::read(format!("/proc/{pid}/task/{tid}/stat")).ok()?;
    // The state follows the name, which is in parentheses and can hold any byte.
    match stat.rsplit(|&byte| byte == b')').next()?.trim_ascii_start().first()? {
        b'Z' | b'X' => None,
        state => Some(*state != b'R'),
    }
}
