//! A merge that cannot be right is refused, and costs no file.

use std::fs;

use crosscut_merge::{Merge, MergeError};
use crosscut_trace::{Origin, Trace};

use crate::job::*;

fn refusal(job: &Job) -> String {
    Merge::plan(&job.paths).unwrap_err().to_string()
}

#[test]
fn the_file_at_fault_is_named() {
    let job = Job::new(&ranks(0..2, |_, _| {}));
    fs::write(&job.paths[1], &fs::read(&job.paths[1]).unwrap()[..90]).unwrap();
    assert!(refusal(&job).contains("run.1: the trace is truncated"));

    let job = Job::new(&ranks(0..1, |_, trace| trace.run.origin = Origin::Merged));
    assert!(refusal(&job).contains("run.0 was merged or imported"));

    let job = Job::new(&ranks(0..2, |rank, trace| {
        trace.run.start_unix_ns = Some(EPOCH_NS * u64::from(rank))
    }));
    assert!(refusal(&job).contains("run.1 began over a year after"));
    assert!(refusal(&Job::new(&[])).contains("no trace"));
}

#[test]
fn neither_an_input_nor_another_rank_is_ever_displaced() {
    let job = Job::new(&ranks(0..3, |rank, trace| {
        trace.processes.rows_mut()[0].rank = (rank < 2).then_some(rank)
    }));
    let at = |name| job.folder.path().join(name);
    fs::copy(at("run.1"), at("all.old")).unwrap();
    fs::write(at("all"), "earlier").unwrap();
    let merge = Merge::plan([at("all.old"), at("run.2")]).unwrap();
    for output in ["./run.2", "run.0", "all"] {
        let before = fs::read(at(output)).unwrap();
        assert!(matches!(merge.save(at(output)), Err(MergeError::WouldReplace(_))), "{output}");
        assert_eq!(fs::read(at(output)).unwrap(), before);
    }
}

#[test]
fn an_earlier_merge_is_replaced_only_by_a_whole_one() {
    let job = Job::new(&ranks(0..2, |_, _| {}));
    let (merge, output) = (job.plan(), job.folder.path().join("all"));
    merge.save(&output).unwrap();
    merge.save(&output).unwrap();
    rank_with(7, &["other"]).save(&job.paths[1]).unwrap();
    assert!(matches!(merge.save(&output), Err(MergeError::Changed(path)) if path == job.paths[1]));
    assert_eq!(Trace::open(output).unwrap().events.commands.len(), 4);
}
