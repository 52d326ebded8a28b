//! Recording under a parallel job's launcher.

use std::process::Command;

use super::{
    confined::{CROSSCUT, names_in},
    programs::build,
    recorded::Recorded,
    support::{Sandbox, stdout_of},
};

#[test]
fn open_mpi_gives_a_trace_for_each_rank_and_merging_names_the_slow_one() {
    let flags = stdout_of(Command::new("mpicc").arg("--showme"));
    let flags: Vec<_> = flags.split_whitespace().skip(1).chain(["-lOpenCL"]).collect();
    let sandbox = Sandbox::new();
    let mut mpirun = Command::new("mpirun");
    mpirun.args([
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
        "-n",
        "3",
    ]);
    mpirun.args([CROSSCUT, "record", "--", &build("uneven_ranks.c", &flags)]);
    let output = mpirun.current_dir(sandbox.path(".")).output().unwrap();
    let files = ["run.0.crosscut", "run.1.crosscut", "run.2.crosscut"];
    assert_eq!(names_in(&sandbox.path(".")), files, "{output:?}");

    sandbox.stderr(&[&["merge", "-o", "run.crosscut"], &files[..]].concat());
    let run = Recorded::read(sandbox, output).succeeded();
    assert_eq!(run.stderr.matches("wrote run.").count(), 1, "{}", run.stderr);
    assert_eq!(run.number("commands", "zebra_stripes", "count"), 30);
    let finding = run.list("findings").iter().find(|finding| finding["id"] == "rank-imbalance");
    let message = finding.and_then(|finding| finding["message"].as_str()).unwrap_or_default();
    let is_named =
        ["Rank 2", "zebra_stripes", "device.h"].iter().all(|name| message.contains(name));
    assert!(is_named, "{}", run.sandbox.stdout(&["report", "run.crosscut"]));
}

#[test]
fn each_launchers_variables_give_the_rank() {
    for (variables, rank) in [
        ("PMI_RANK=3 PMI_SIZE=8", Some(3)),
        ("PMIX_RANK=4", Some(4)),
        ("SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=2", Some(0)),
        ("SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=1 OMPI_COMM_WORLD_RANK=6", Some(6)),
        ("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=2", None),
        ("PMI_RANK=", None),
    ] {
        let sandbox = Sandbox::new();
        let pairs = variables.split(' ').map(|variable| variable.split_once('=').unwrap());
        stdout_of(sandbox.crosscut(&["record", "true"]).envs(pairs));
        let file = rank.map_or("run.crosscut".into(), |rank| format!("run.{rank}.crosscut"));
        assert_eq!(names_in(&sandbox.path(".")), [file.as_str()], "{variables}");
        let trace = crosscut_trace::Trace::open(sandbox.path(&file)).unwrap();
        assert_eq!(trace.processes.rows()[0].rank, rank, "{variables}");
    }
}
