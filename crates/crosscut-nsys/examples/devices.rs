//! Lists the GPUs that worked in each export on the command line.

fn main() -> Result<(), crosscut_nsys::ReadError> {
    for path in std::env::args().skip(1) {
        for device in crosscut_nsys::open(&path)?.devices.rows() {
            println!("{path}: {}", device.name);
        }
    }
    Ok(())
}
