//! Tells the crate that embeds the agent where its manifest is.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::metadata=folder={}",
        std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it")
    );
}
