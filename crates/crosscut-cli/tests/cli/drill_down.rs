//! The next question in a terminal: trees, callers, more tables, and narrowing everywhere.

use crosscut_testkit::script::{MS, Script};
use crosscut_trace::{Counter, FunctionKind, Id, Trace};
use serde_json::json;

use crate::{
    scripted::{HOSTILE, find, holding, hostile, parse, pipeline, two_callers},
    support::Fields,
};

/// The lines of the table whose heading has `title`, from that heading on.
fn table<'a>(text: &'a str, title: &str) -> Vec<&'a str> {
    let from_heading = text.lines().skip_while(|line| !line.contains(&format!("  {title}")));
    from_heading.take_while(|line| !line.is_empty()).collect()
}

/// `main` computes for 5 ms and launches 2 ms of `solve`. The thread 1001, `loader`, computes for 3 ms, a
/// third of it in a library, launches 1 ms of `unpack` on a second queue, and reads for 4 ms.
fn two_threads() -> Trace {
    Script::run(|s| {
        s.launch("solve", 2 * MS);
        s.new_queue();
        s.spawn("loader", |s| {
            s.compute(2);
            s.call_in(FunctionKind::System, "memcpy", |s| s.compute(1));
            s.launch("unpack", MS);
            s.block_in("read", 4 * MS);
        });
        s.compute(5);
        s.sleep(3 * MS);
    })
}

#[test]
fn the_tree_has_each_call_beneath_its_caller() {
    let text = holding(&two_callers()).stdout(&["report", "--tree"]);
    let expected = [
        "    total    share     self  Call tree by CPU time",
        "  50.0 ms   100.0%           all",
        "  50.0 ms   100.0%  10.0 ms   main  (app.c:4)",
        "  30.0 ms    60.0%            ├ often  (app.c:5)",
        "  30.0 ms    60.0%  24.0 ms   │  work  (app.c:4)",
        "  6.00 ms    12.0%  6.00 ms   │   inner  (app.c:5)",
        "  10.0 ms    20.0%            └ seldom  (app.c:6)",
        "  10.0 ms    20.0%  8.00 ms      work  (app.c:4)",
        "  2.00 ms     4.0%  2.00 ms       inner  (app.c:5)",
    ];
    assert_eq!(table(&text, "Call tree"), expected);
}

#[test]
fn a_tree_takes_any_weight_and_sums_up_what_top_leaves_out() {
    let text = holding(&two_callers()).stdout(&["report", "--weight", "device", "--top", "1"]);
    let lines = table(&text, "Call tree by device time");
    assert_eq!(
        lines[5..],
        [
            "  3.00 ms    75.0%  3.00 ms   │   blur  (on the device)",
            "  1.00 ms    25.0%            └ … 1 more"
        ]
    );

    let text = holding(&two_threads()).stdout(&["report", "--tree", "--weight", "blocked"]);
    assert!(table(&text, "Call tree by blocked time")[3].contains("4.00 ms    sys_read"), "{text}");
    let message = holding(&two_callers()).error(&["report", "--tree", "--weight", "blocked"]);
    assert!(message.contains("no blocked stacks"), "{message}");
}

#[test]
fn callers_are_given_by_each_weight_and_add_up() {
    let text = holding(&two_callers()).stdout(&["report", "--callers", "work"]);
    let expected = [
        "  40.0 ms    80.0%  32.0 ms  work  (app.c:4)",
        "  30.0 ms    60.0%           ├ often  (app.c:5)",
        "  30.0 ms    60.0%           │  main  (app.c:4)",
    ];
    assert_eq!(table(&text, "Callers by CPU time")[1..4], expected);
    assert!(table(&text, "Callers by device time")[1].starts_with("  4.00 ms   100.0%"), "{text}");

    let text = holding(&two_callers()).stdout(&["report", "--callers", "BLU"]);
    assert!(text.contains("1.00 ms    25.0%") && !text.contains("Callers by CPU"), "{text}");
}

#[test]
fn a_function_that_recurses_counts_once_among_its_callers() {
    let trace = Script::run(|s| {
        s.call("walk", |s| {
            s.compute(1);
            s.call("walk", |s| s.compute(2));
        });
    });
    let text = holding(&trace).stdout(&["report", "--callers", "walk"]);
    let expected = [
        "  3.00 ms   100.0%  3.00 ms  walk  (app.c:4)",
        "  3.00 ms   100.0%            main  (app.c:4)",
    ];
    assert_eq!(table(&text, "Callers by CPU time")[1..3], expected);
}

#[test]
fn a_name_may_lack_its_namespace_and_one_that_fits_none_or_several_is_refused() {
    let trace = Script::run(|s| {
        for name in ["blas::fill(float*)", "blas::fill_all(int)", "blas::scale(int)"] {
            s.call(name, |s| s.compute(1));
        }
    });
    let sandbox = holding(&trace);
    let text = sandbox.stdout(&["report", "--callers", "fill"]);
    assert!(text.contains("fill(float*)") && !text.contains("fill_all"), "{text}");
    assert!(sandbox.error(&["report", "--callers", "blas"]).contains("several names"));
    assert!(sandbox.error(&["report", "--callers", "fft"]).contains("\"blas::scale(int)\""));
}

#[test]
fn names_in_a_tree_cannot_steer_the_terminal() {
    for option in [&["--tree"][..], &["--callers", HOSTILE]] {
        let text = holding(&hostile()).stdout(&[&["report"], option].concat());
        assert!(
            text.contains("</script>") && !text.contains('\u{1b}') && !text.contains("\nforged")
        );
    }
}

#[test]
fn top_sets_the_rows_of_every_table() {
    let text = holding(&pipeline()).stdout(&["report", "--top", "1"]);
    assert_eq!(table(&text, "Commands (top 1 of 3)").len(), 2, "{text}");
    assert_eq!(table(&text, "Functions by CPU time (top 1 of 2)").len(), 2, "{text}");
    assert!(table(&text, "Your functions by inclusive CPU time")[1].ends_with("main  (app.c:4)"));
}

#[test]
fn there_are_tables_by_thread_process_library_and_queue() {
    let sandbox = holding(&two_threads());
    let report = parse(&sandbox.stdout(&["report", "--json"]));
    let usage = |row: &serde_json::Value| {
        json!([row.field("samples"), row.field("commands"), row.field("device_ns")])
    };
    assert_eq!(usage(find(&report["threads"], "name", "loader")), json!([3, 1, MS]));
    assert_eq!(usage(find(&report["processes"], "name", "app")), json!([8, 2, 3 * MS]));
    let app = json!({"name": "app", "self_samples": 7, "total_samples": 8, "device_ns": 3 * MS});
    assert_eq!(find(&report["libraries"], "name", "app"), &app);
    assert_eq!(find(&report["libraries"], "name", "libother.so")["self_samples"], 1);
    assert_eq!(
        json!([report["queues"][1]["number"], report["queues"][1]["device_ns"]]),
        json!([2, MS])
    );

    let text = sandbox.stdout(&["report"]);
    let rows =
        ["Threads", "Processes", "Libraries", "Queues"].map(|title| table(&text, title).len() - 1);
    assert_eq!(rows, [2, 1, 2, 2], "{text}");
}

#[test]
fn commands_are_split_by_size_only_at_the_detailed_verbosity() {
    let trace =
        Script::run(|s| [4096, 4096, 1 << 20].into_iter().for_each(|bytes| s.copy(bytes, bytes)));
    let sandbox = holding(&trace);
    let sizes = json!([
        {"size": "1,048,576 bytes", "count": 1, "device_ns": 1 << 20},
        {"size": "4,096 bytes", "count": 2, "device_ns": 8192},
    ]);
    assert_eq!(parse(&sandbox.stdout(&["report", "--json"]))["commands"][0]["sizes"], sizes);
    let text = sandbox.stdout(&["report"]);
    assert!(
        table(&text, "Commands by launch size")[2]
            .ends_with("4.10 µs  WRITE_BUFFER  (4,096 bytes)"),
        "{text}"
    );
    assert!(
        !sandbox.stdout(&["report", "--verbosity", "layer_names_only"]).contains("launch size")
    );
}

#[test]
fn a_thread_is_chosen_by_its_id_or_its_name() {
    let sandbox = holding(&two_threads());
    for thread in ["1001", "loader"] {
        let report = parse(&sandbox.stdout(&["report", "--json", "--thread", thread]));
        assert_eq!(json!([report["device_ns"], report["sampling"]["samples"]]), json!([MS, 3]));
        assert_eq!(report["threads"].as_array().unwrap().len(), 1);
        // The other thread's kernel is not idle time.
        assert_eq!(
            find(&report["devices"][0]["idle"]["parts"], "cause", "other_work")["time_ns"],
            2 * MS
        );
    }
    let message = sandbox.error(&["report", "--thread", "7"]);
    assert!(message.contains("1001 (\"loader\")"), "{message}");
}

#[test]
fn export_and_diff_take_the_narrowing_options() {
    let sandbox = holding(&two_threads());
    let export =
        |format| sandbox.stdout(&["export", "-o", "-", "--format", format, "--thread", "loader"]);
    assert_eq!(export("folded"), "loader 2\nloader;memcpy 1\n");
    for format in ["chrome", "firefox"] {
        assert!(export(format).contains("unpack") && !export(format).contains("solve"), "{format}");
    }

    let with_warm_up = |warm_up_ms| {
        Script::run(|s| {
            s.launch("solve", warm_up_ms * MS);
            s.finish();
            s.span("step", |s| (0..10).for_each(|_| s.launch("solve", MS)));
            s.finish();
        })
    };
    let sandbox = holding(&with_warm_up(1));
    with_warm_up(90).save(sandbox.path("cold.crosscut")).unwrap();
    let diff = ["diff", "run.crosscut", "cold.crosscut", "--fail-above", "25"];
    assert_eq!(sandbox.crosscut(&diff).output().unwrap().status.code(), Some(1));
    let text = sandbox.stdout(&[&diff[..], &["--span", "step"]].concat());
    assert!(text.starts_with("     Only  span \"step\"") && text.contains("passed"), "{text}");
    assert!(sandbox.error(&[&diff[..], &["--pid", "7"]].concat()).contains("run.crosscut"));
}

#[test]
fn a_clock_is_a_time_in_every_table() {
    let job = |total: u64| {
        let mut trace = Script::ranks(2, |s, _| s.span("step", |s| s.compute(1)));
        for rank in 0..2 {
            let mut counter = Counter::new("task-clock", Id::at(rank));
            counter.total = Some(total);
            counter.in_spans = true;
            trace.counters.push(counter);
        }
        let spans = std::mem::take(&mut trace.events.spans);
        for mut span in spans.iter() {
            span.counters.push((Id::at(span.thread.index()), total));
            trace.events.spans.push(span);
        }
        trace
    };
    let sandbox = holding(&job(7_770_000));
    job(15_540_000).save(sandbox.path("after.crosscut")).unwrap();
    let text =
        sandbox.stdout(&["report"]) + &sandbox.stdout(&["diff", "run.crosscut", "after.crosscut"]);
    assert!(!text.contains("0,000"), "{text}");
    assert!(
        table(&text, "Across ranks")[1].contains("7.77 ms")
            && table(&text, "Spans")[1].contains("15.5 ms")
    );
    assert!(text.contains("15.5 ms  31.1 ms"), "{text}");
}
