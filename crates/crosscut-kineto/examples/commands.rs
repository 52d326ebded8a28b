//! Counts the commands of the PyTorch trace on standard input.

fn main() -> Result<(), crosscut_kineto::ReadError> {
    let trace = crosscut_kineto::read(std::io::stdin())?;
    println!("{} commands", trace.events.commands.len());
    Ok(())
}
