//! Builds the agent as a shared library, for the binary to embed.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const LIBRARY: &str = "libcrosscut_agent.so";

fn main() {
    let variable = |name: &str| env::var_os(name).unwrap_or_else(|| panic!("Cargo sets {name}"));
    println!("cargo::rerun-if-changed=build.rs");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    // In the workspace one folder serves every profile and clippy, so the agent is compiled once.
    let builds =
        env::var_os("CROSSCUT_AGENT_TARGET_DIR").map_or_else(|| out.join("agent"), PathBuf::from);
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--release", "--lib", "--crate-type", "cdylib", "--manifest-path"])
        .arg(Path::new(&variable("DEP_CROSSCUT_AGENT_FOLDER")).join("Cargo.toml"))
        .arg("--target")
        .arg(&target)
        .arg("--target-dir")
        .arg(&builds)
        // Loaders close a driver that has no platforms, but its hooks stay in use.
        .args(["--", "-Clink-arg=-Wl,-z,nodelete"])
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .env("CARGO_PROFILE_RELEASE_LTO", "fat")
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
        // A thread that exits or is cancelled unwinds through the agent.
        .env("CARGO_PROFILE_RELEASE_PANIC", "unwind")
        .env("CARGO_PROFILE_RELEASE_STRIP", "debuginfo")
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build the agent");

    let library = builds.join(target).join("release").join(LIBRARY);
    fs::copy(&library, out.join(LIBRARY)).expect("Cargo has just built it");
    let rule = fs::read_to_string(library.with_extension("d")).expect("Cargo lists what it read");
    let sources = rule.split_once(": ").unwrap_or_default().1.replace("\\ ", "\0");
    for source in sources.split_whitespace() {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
}
