//! Prints this thread's stack, which would have Python's frames too if Python had called it.

#[cfg(target_os = "linux")]
fn main() {
    let mut walker = crosscut_unwind::OwnStack::new();
    let mut native = crosscut_unwind::Stack::default();
    let is_complete = walker.walk(&mut native);

    let mut python = crosscut_python::OwnPython::default();
    if let Err(refusal) = python.read(walker.space(), &native, is_complete) {
        eprintln!("{refusal}");
    }
    for frame in python.interleaved(walker.space(), &native) {
        println!("{frame:x?}");
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {}
