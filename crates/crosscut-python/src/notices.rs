//! Why Python's functions are missing from stacks.

use std::fmt::Display;

use crosscut_notice::Notice;

use crate::exports::Version;

const INSTEAD: &str = "so its stacks show the interpreter's frames and not Python's";

fn refused(cause: String, cure: &str) -> Notice {
    Notice::new("python-not-read", format!("{cause}, {INSTEAD}; {cure}")).because(cause)
}

/// Python has been able to name its own frames since 3.12.
fn cure_for(version: Version) -> &'static str {
    if version.minor >= 12 {
        "--runtime-stacks can name its functions, at some cost"
    } else {
        "use a standard 64-bit build of 3.9 to 3.14"
    }
}

pub(crate) fn too_old() -> Notice {
    refused("a process runs a Python older than 3.9".into(), "use 3.9 to 3.14")
}

pub(crate) fn unknown_version(version: Version) -> Notice {
    refused(format!("a process runs {version}, whose layout is not known"), cure_for(version))
}

pub(crate) fn unknown_build(version: Version) -> Notice {
    let cause = format!("a process runs a build of {version} whose layout is not the usual one");
    refused(cause, cure_for(version))
}

/// For an interpreter that is in a process whose memory cannot be opened.
pub fn memory_refused(error: &dyn Display) -> Notice {
    refused(
        format!("a Python process's memory cannot be read ({error})"),
        "launch it under \"crosscut record\" as its own user, with kernel.yama.ptrace_scope at 0 or 1",
    )
}

/// For samples in the interpreter whose Python frames could not be read.
pub fn stacks_unread(percent: u64) -> Notice {
    let message = format!(
        "{percent}% of Python's samples show the interpreter's frames and not Python's, because \
         their thread had ended, or the machine was too busy, before it could be read"
    );
    Notice::new("python-stacks-unread", message).with_figure("percent", percent)
}
