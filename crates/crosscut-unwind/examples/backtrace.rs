//! Prints this thread's stack in the form that `addr2line` takes.

fn main() {
    let mut own = crosscut_unwind::OwnStack::new();
    let mut stack = crosscut_unwind::Stack::default();
    own.walk(&mut stack);
    for (image, address) in stack.addresses().iter().filter_map(|&frame| own.space().locate(frame))
    {
        println!("{} {address:#x}", image.path().display());
    }
}
