//! What all subcommands share.

use crate::support::Sandbox;

#[test]
fn the_version_is_the_package_s() {
    let version = Sandbox::new().stdout(&["--version"]);
    assert_eq!(version.trim(), concat!("crosscut ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn an_unknown_subcommand_is_named_in_the_error() {
    assert!(Sandbox::new().error(&["frobnicate"]).contains("frobnicate"));
}
