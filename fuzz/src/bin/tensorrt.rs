//! The input is any number of trtexec's files, with a zero byte between them.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut import = crosscut_tensorrt::Import::default();
    if input.split(|&byte| byte == 0).all(|file| import.add("file", file).is_ok()) {
        crosscut_fuzz::exercise(&import.finish());
    }
});
