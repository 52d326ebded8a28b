//! Prints the name and the class that a trace gives to each kernel's symbol on the command line.

fn main() {
    for symbol in std::env::args().skip(1) {
        let operation = crosscut_names::Work::Kernel(&symbol).operation();
        println!("{:?}: {}", operation.class, operation.name());
    }
}
