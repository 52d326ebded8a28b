//! Prints this thread's stack in the form that `addr2line` takes.

fn main() {
    let (mut own, mut frames) = (crosscut_unwind::OwnStack::new(), Vec::new());
    own.walk(&mut frames);
    for (image, address) in frames.iter().filter_map(|&frame| own.space().locate(frame)) {
        println!("{} {address:#x}", image.path().display());
    }
}
