//! `crosscut merge`.

use crosscut_trace::{Exit, Process, Trace};

use crate::support::Sandbox;

fn with_ranks(ranks: &[u32]) -> Sandbox {
    let sandbox = Sandbox::new();
    for &rank in ranks {
        let mut process = Process::new(100 + rank, "app");
        (process.rank, process.host) = (Some(rank), "node".into());
        let mut trace = Trace::default();
        trace.processes.push(process);
        (trace.run.start_unix_ns, trace.run.exit) = (Some(5), Some(Exit::Code(0)));
        trace.run.warnings.push("cannot read \x1b[2Japp".into());
        trace.save(sandbox.path(&format!("run.{rank}"))).unwrap();
    }
    sandbox
}

#[test]
fn a_merge_states_its_alignment_and_its_warnings_as_plain_text() {
    let sandbox = with_ranks(&[0, 2]);
    let said = sandbox.stderr(&["merge", "run.2", "run.0", "-o", "all"]);
    for words in ["missing rank 1", "cannot read", "wrote all (ranks: 2; all ranks ran on one host"]
    {
        assert_eq!(said.matches(words).count(), 1, "{said}");
    }
    assert!(!said.contains('\x1b'));
    let merged = Trace::open(sandbox.path("all")).unwrap();
    assert_eq!(Vec::from_iter(merged.processes.rows().iter().map(|p| p.pid)), [100, 102]);
}

#[test]
fn a_forgotten_output_name_costs_no_rank() {
    let sandbox = with_ranks(&[0, 1, 2]);
    let message = sandbox.error(&["merge", "-o", "run.0", "run.1", "run.2"]);
    assert!(message.contains("refusing to replace run.0"), "{message}");
}

#[test]
fn an_unreadable_input_or_unwritable_output_is_named() {
    let sandbox = with_ranks(&[0]);
    assert!(sandbox.error(&["merge", "run.0", "run.9", "-o", "all"]).contains("cannot read run.9"));
    assert!(sandbox.error(&["merge", "run.0", "-o", "no/all"]).contains("cannot write no/all"));
}
