//! Finds debug files in debuginfod's cache, and has its own client download them.

use std::{
    env, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// The client's limits, in seconds, unless the user has set them: on a server's first answer, and
/// on a whole download. Its own are 90 and none.
const LIMITS: [(&str, &str); 2] = [("DEBUGINFOD_TIMEOUT", "5"), ("DEBUGINFOD_MAXTIME", "30")];

/// Where the client keeps the debug file of this build ID, under each name that its cache has had.
pub(crate) fn cached_paths(build_id: &str) -> impl Iterator<Item = PathBuf> {
    let beneath =
        |variable: &str, folder: &str| Some(Path::new(&env::var_os(variable)?).join(folder));
    let caches = [
        beneath("DEBUGINFOD_CACHE_PATH", ""),
        beneath("HOME", ".debuginfod_client_cache"),
        beneath("XDG_CACHE_HOME", "debuginfod_client"),
        beneath("HOME", ".cache/debuginfod_client"),
    ];
    caches.into_iter().flatten().map(move |cache| cache.join(build_id).join("debuginfo"))
}

/// Puts that file in the cache if a server has it, and says whether one did. Only the servers in
/// `DEBUGINFOD_URLS` are asked.
pub(crate) fn download(build_id: &str) -> io::Result<bool> {
    if env::var_os("DEBUGINFOD_URLS").is_none_or(|urls| urls.is_empty()) {
        return Ok(false);
    }
    let mut client = Command::new("debuginfod-find");
    client.args(["debuginfo", build_id]);
    client.envs(LIMITS.into_iter().filter(|(variable, _)| env::var_os(variable).is_none()));
    client.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(client.status()?.success())
}
