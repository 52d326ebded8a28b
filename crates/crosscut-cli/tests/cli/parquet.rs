//! `crosscut export --format parquet`, read by DuckDB and pandas.

use std::{fs, process::Command};

use crosscut_testkit::{
    script::{MS, Script, US},
    tool, workspace,
};
use crosscut_trace::{Outcome, Trace};
use serde_json::{Value, json};

use crate::{
    scripted::{HOSTILE, holding, hostile, parse, pipeline},
    support::{Sandbox, stdout_of},
};

fn python(sandbox: &Sandbox, script: &str, argument: &str) -> Value {
    let mut python = Command::new(tool("python/bin/python"));
    parse(&stdout_of(python.args(["-c", script, argument]).current_dir(sandbox.path("."))))
}

/// The rows that DuckDB gives.
pub(crate) fn query(sandbox: &Sandbox, sql: &str) -> Value {
    let script = "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))";
    python(sandbox, script, sql)
}

/// Exports the sandbox's trace to `run`, and compares its sums by name with those of the report's `lists`.
pub(crate) fn assert_sums_are_the_report_s(sandbox: &Sandbox, lists: &[&str]) {
    sandbox.stdout(&["export", "--format", "parquet", "-o", "run"]);
    let report = parse(&sandbox.stdout(&["report", "--json"]));
    let comparisons = [
        (
            "commands",
            &["name", "count", "untimed", "device_ns", "enqueue_ns", "queued_ns", "submitted_ns"][..],
            "SELECT name, count(*), count(*) FILTER (outcome = 'untimed'), sum(device_ns), sum(enqueue_ns),
                sum(queued_ns), sum(submitted_ns) FROM 'run/commands.parquet' GROUP BY name",
        ),
        ("calls", &["name", "count", "total_ns"], "SELECT name, count(*), sum(duration_ns) FROM 'run/calls.parquet' GROUP BY name"),
        ("spans", &["name", "count", "total_ns"], "SELECT name, count(*), sum(duration_ns) FROM 'run/spans.parquet' GROUP BY name"),
        (
            "functions",
            &["name", "total_samples"],
            "SELECT frames.function, sum(weight) FROM 'run/samples.parquet'
                JOIN (SELECT DISTINCT stack_id, function, module, file FROM 'run/stacks.parquet') frames USING (stack_id)
                GROUP BY frames.function, frames.module, frames.file",
        ),
    ];
    for &list in lists {
        let (_, fields, sql) = comparisons.iter().find(|(name, ..)| *name == list).unwrap();
        let rows = report[list].as_array().unwrap().iter().filter(|row| row["total_samples"] != 0);
        let mut expected: Vec<Value> =
            rows.map(|row| fields.iter().map(|&it| row[it].clone()).collect()).collect();
        let mut found = query(sandbox, sql).as_array().unwrap().clone();
        expected.sort_by_key(Value::to_string);
        found.sort_by_key(Value::to_string);
        assert!(!found.is_empty(), "{list}");
        assert_eq!(found, expected, "{list}");
    }
}

/// One rank's own trace. Rank 2's kernel is slow, and its third step is slower still.
fn rank(rank: u32) -> Trace {
    let mut trace = Script::process(Trace::default(), Some(rank), |s| {
        for step in 0..5 {
            s.span("step", |s| {
                s.call(&format!("load_{rank}"), |s| {
                    s.compute(if (rank, step) == (2, 2) { 30 } else { 2 })
                });
                s.call("solve", |s| s.launch("stencil", if rank == 2 { 3 * MS } else { MS }));
                s.finish();
            });
        }
    });
    trace.run.start_unix_ns = Some(1_700_000_000_000_000_000 + u64::from(rank));
    trace
}

#[test]
fn sums_equal_the_report_s() {
    assert_sums_are_the_report_s(
        &holding(&pipeline()),
        &["commands", "calls", "spans", "functions"],
    );
}

#[test]
fn rows_have_names_and_what_was_not_measured_is_null() {
    let trace = Script::run(|s| {
        s.span("frame", |s| s.span("upload", |s| s.call("send", |s| s.copy(4096, 200 * US))));
        s.launch_untimed("blur", Outcome::Untimed);
    });
    let sandbox = holding(&trace);
    sandbox.stdout(&["export", "-o", "run.parquet"]);
    let columns = "name, type, rank, start_ns, end_ns, bytes, span, span_path, own_function, own_line, thread";
    let expected = json!([
        [
            "WRITE_BUFFER",
            "WRITE_BUFFER",
            null,
            10 * US,
            210 * US,
            4096,
            "upload",
            "frame > upload",
            "send",
            4,
            "app"
        ],
        ["blur", "NDRANGE_KERNEL", null, null, null, null, null, null, "main", 4, "app"],
    ]);
    assert_eq!(
        query(&sandbox, &format!("SELECT {columns} FROM 'run.parquet/commands.parquet'")),
        expected
    );
    assert_eq!(
        query(&sandbox, "SELECT count(function) FROM 'run.parquet/samples.parquet'"),
        json!([[0]])
    );
}

#[test]
fn pandas_reads_every_table_and_any_name() {
    let sandbox = holding(&hostile());
    sandbox.stdout(&["export", "--format", "parquet", "-o", "run"]);
    let script = "import json, pandas, sys
tables = {name: pandas.read_parquet(f'run/{name}.parquet') for name in sys.argv[1].split()}
print(json.dumps([[len(table) for table in tables.values()], tables['commands'].name[0]]))";
    assert_eq!(
        python(&sandbox, script, "commands calls spans samples stacks"),
        json!([[1, 1, 1, 50, 3], HOSTILE])
    );
}

#[test]
fn a_trace_of_several_row_groups_is_whole_and_can_be_narrowed() {
    let sandbox = holding(&Script::run(|s| (0..140_000).for_each(|_| s.launch("k", 5 * US))));
    let totals = |options: &[&str]| {
        sandbox.stdout(&[&["export", "--format", "parquet", "-o", "run"], options].concat());
        query(&sandbox, "SELECT count(*), sum(device_ns) FROM 'run/commands.parquet'")
    };
    assert_eq!(totals(&[]), json!([[140_000, 700 * MS]]));
    assert_eq!(totals(&["--to", "60us"]), json!([[10, 50 * US]]));
}

#[test]
fn ranks_that_export_apart_are_one_data_set_for_the_manual_s_queries() {
    let sandbox = Sandbox::new();
    for number in 0..4 {
        rank(number).save(sandbox.path("run.crosscut")).unwrap();
        sandbox.stdout(&["export", "--format", "parquet", "-o", &format!("job/{number}")]);
    }
    let manual = fs::read_to_string(workspace().join("docs/sql.md")).unwrap();
    let queries = manual.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let answers: Vec<_> = queries.map(|sql| query(&sandbox, sql)).collect();
    assert_eq!(answers.len(), 5);
    assert_eq!(answers[0][0], json!(["solve", 5, "stencil", 20, 30.0]));
    assert_eq!(answers[1][0], json!(["stencil", 2, 15.0, 5.0]));
    assert_eq!(json!([answers[2][0][0], answers[2][0][2]]), json!([2, 30.015]));
    assert_eq!(json!([answers[3][0][0], answers[3][0][2]]), json!([2, 2 * (5 * MS + 15 * US)]));
    // Every rank calls its first stacks by the same handles, so a shared ID would mix their functions.
    let inclusive =
        |name| answers[4].as_array().unwrap().iter().find(|row| row[0] == name).unwrap()[2].clone();
    assert_eq!([inclusive("main"), inclusive("load_2"), inclusive("load_0")], [68.0, 38.0, 10.0]);
}

#[test]
fn an_export_replaces_only_its_own_tables() {
    let sandbox = holding(&rank(0));
    let export = ["export", "--format", "parquet", "-o", "job"];
    sandbox.stdout(&export);
    sandbox.stdout(&export);
    rank(1).save(sandbox.path("run.crosscut")).unwrap();
    assert!(sandbox.error(&export).contains("another rank's"));
    assert_eq!(query(&sandbox, "SELECT DISTINCT rank FROM 'job/commands.parquet'"), json!([[0]]));

    fs::create_dir(sandbox.path("data")).unwrap();
    fs::write(sandbox.path("data/samples.parquet"), "a training set").unwrap();
    assert!(
        sandbox.error(&["export", "--format", "parquet", "-o", "data"]).contains("would be lost")
    );
    assert_eq!(fs::read_dir(sandbox.path("data")).unwrap().count(), 1);
    assert!(sandbox.error(&["export", "--format", "parquet", "-o", "-"]).contains("folder"));
    assert!(
        sandbox
            .error(&["export", "--format", "parquet", "-o", "run.crosscut"])
            .contains("run.crosscut")
    );
}

#[test]
fn what_the_tables_lack_is_said_and_kept_with_them() {
    let mut trace = pipeline();
    trace.run.lost.commands = 7;
    let sandbox = holding(&trace);
    let said = sandbox.stderr(&["export", "-o", "run.parquet"]);
    assert!(said.contains("lost in recording: 7 commands") && said.contains("1 mark"), "{said}");
    let sql = "SELECT decode(value) FROM parquet_kv_metadata('run.parquet/calls.parquet') WHERE key = 'crosscut.warnings'";
    assert!(query(&sandbox, sql)[0][0].as_str().unwrap().contains("7 commands"));
}
