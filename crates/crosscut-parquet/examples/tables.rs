//! Writes the tables of the trace in the first argument to the folder in the second.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (trace, folder) =
        arguments.next().zip(arguments.next()).ok_or("give a trace and a folder")?;
    let written = crosscut_parquet::write(&crosscut_trace::Reader::open(trace)?, folder.as_ref())?;
    println!("{:?}", written.tables);
    Ok(())
}
