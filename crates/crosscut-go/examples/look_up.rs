//! Names the function at an address, given a copy of a Go program's table:
//!
//! ```sh
//! objcopy -O binary --only-section=.gopclntab app table && look_up table 401000 4553a0
//! ```
//!
//! The first number is the address of the program's `.text`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, text, address] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: look_up TABLE TEXT ADDRESS".into());
    };
    let bytes = std::fs::read(path)?;
    let address = u64::from_str_radix(address, 16)?;
    let table = crosscut_go::FunctionTable::new(&bytes, u64::from_str_radix(text, 16)?);
    let function = table.and_then(|table| table.function(address)).ok_or("no function is there")?;
    println!("{:?} at line {:?}", function.name(), function.line(address));
    Ok(())
}
