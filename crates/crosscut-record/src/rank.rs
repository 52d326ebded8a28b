//! This process's place in a parallel job.

use std::env;

/// Each launcher's variables for the rank and for the number of ranks. An MPI launcher that runs
/// under Slurm knows better than Slurm does, so it comes first.
const LAUNCHERS: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PMIX_RANK", "SLURM_STEP_NUM_TASKS"),
];

/// The rank, and how many there are if the launcher says.
pub(crate) fn from_environment() -> Option<(u32, Option<u32>)> {
    let number = |name: &str| env::var(name).ok()?.trim().parse().ok();
    let by_mpi = LAUNCHERS.iter().find_map(|(rank, ranks)| Some((number(rank)?, number(ranks))));
    // A batch script is task 0 of its job too, but only what `srun` starts has a step.
    let is_script = env::var_os("SLURM_JOB_ID").is_some() && env::var_os("SLURM_STEP_ID").is_none();
    let tasks = number("SLURM_STEP_NUM_TASKS").or_else(|| number("SLURM_NTASKS"));
    // A step of one task is usually someone's shell.
    let by_slurm =
        number("SLURM_PROCID").filter(|&rank| rank > 0 || !is_script && tasks != Some(1));
    by_mpi.or_else(|| Some((by_slurm?, tasks)))
}
