//! Prints how to load a built agent into a program by hand, which is what `crosscut record` does.

fn main() {
    println!("cargo rustc --release -p crosscut-agent --lib --crate-type cdylib");
    for variable in ["OPENCL_LAYERS", "OCL_ICD_FILENAMES", "NVTX_INJECTION64_PATH"] {
        println!("export {variable}=$PWD/target/release/libcrosscut_agent.so");
    }
    println!("export CROSSCUT_JOURNAL=a/folder/that/Journal::create/made");
}
