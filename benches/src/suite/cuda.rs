//! What Crosscut adds to a CUDA launch over the scripted libraries, beside what it adds to an OpenCL
//! command on the scripted driver.
//!
//! Each cost is a recorded run's time less its floor's. OpenCL's floor is the bare program. CUDA's has
//! CUPTI at work for a subscriber that does nothing, since that part of the cost is the library's.

use anyhow::{Result, ensure};
use crosscut_testkit::cuda;

use crate::{
    commands::{Launches, NO_STACKS, STACKS, timed_kernels},
    lab::Lab,
    table::Row,
};

pub(crate) fn measure(lab: &Lab) -> Result<Vec<Row>> {
    let count = lab.size(1_000_000);
    let (variable, folder) = cuda::environment();
    let libraries = format!("{variable}={}", folder.display());
    let flags = cuda::program_flags();
    let program =
        lab.compile("cuda_launches", &Vec::from_iter(flags.iter().map(String::as_str)))?;
    let words = [&libraries, &program, &count.to_string()].map(String::clone);
    let words = words.each_ref().map(String::as_str);

    let cuda_cost = |options: &[&str]| {
        let floor_ns = lab.run(&[&words[..], &["by-hand"]].concat())?.number("ns")?;
        let (run, trace) = lab.record(&[options, &["--cuda"]].concat(), &words)?;
        let (timed, launched) = (timed_kernels(&trace), run.number("kernels")?);
        ensure!(timed == launched, "{launched} kernels were launched but {timed} were timed");
        Ok(run.number("ns")? - floor_ns)
    };
    let launches = Launches::new(lab)?;
    let opencl_cost = |options: &[&str]| {
        let floor_ns = launches.bare(count, &["deep"])?.number("ns")?;
        Ok(launches.recorded(options, count, &["deep"])?.0.number("ns")? - floor_ns)
    };
    let [cuda_deep, opencl_deep, cuda_plain, opencl_plain] = lab.race(
        7,
        [&|| cuda_cost(STACKS), &|| opencl_cost(STACKS), &|| cuda_cost(NO_STACKS), &|| {
            opencl_cost(NO_STACKS)
        }],
    )?;
    Ok(vec![
        Row::ratio("CUDA launch / OpenCL command, with a 20-frame stack", &cuda_deep, &opencl_deep)
            .at_most(1.2),
        Row::ratio("CUDA launch / OpenCL command, without stacks", &cuda_plain, &opencl_plain)
            .at_most(1.2),
    ])
}
