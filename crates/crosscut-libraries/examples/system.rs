//! Says which of the file names on the command line are the system's.

fn main() {
    for file in std::env::args().skip(1) {
        println!("{file}: {}", crosscut_libraries::is_system(&file));
    }
}
