//! A trace with more names than a subcommand tells apart at one time.

use std::collections::HashSet;

use crosscut_trace::{
    Builder, Class, Command, Device, Label, Operation, Outcome, Process, Queue, Site, Span, Stages,
    Thread, Trace,
};
use serde_json::Value;

use crate::{
    scripted::{holding, parse},
    support::Sandbox,
};

const NAMES: u64 = 51_000;

/// The span `request N` lasts N ns, so the first thousand are the cheapest. `padding_ns` is added to
/// the very first.
fn save(sandbox: &Sandbox, file: &str, padding_ns: u64) {
    let mut builder = Builder::default();
    let process = builder.add(Process::new(1, "server"));
    let thread = builder.add(Thread::new(process, 1, "server"));
    let mut now_ns = 0;
    for number in 1..=NAMES {
        let label = builder.add(Label::new(format!("request {number}")));
        let scope = builder.scope(None, label);
        let end_ns = now_ns + number + if number == 1 { padding_ns } else { 0 };
        builder.push(Span::new(thread, scope, now_ns, end_ns));
        now_ns = end_ns;
    }
    builder.run_mut().duration_ns = now_ns;
    builder.finish().save(sandbox.path(file)).unwrap();
}

fn with_trace() -> Sandbox {
    let sandbox = Sandbox::new();
    save(&sandbox, "run.crosscut", 0);
    sandbox
}

fn rows<'a>(document: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    document[list].as_array().unwrap().iter()
}

#[test]
fn json_has_an_exact_row_for_every_name_in_order_of_cost() {
    let report = parse(&with_trace().stdout(&["report", "--json"]));
    let found = rows(&report, "spans").map(|row| (row["name"].clone(), row["total_ns"].clone()));
    let expected = (1..=NAMES).rev().map(|ns| (format!("request {ns}").into(), ns.into()));
    assert!(found.eq(expected));
}

/// The device idles in the span `request N` for as long as `idle_ns` says, and then runs `kernel N`
/// for N ns.
fn requests(idle_ns: fn(u64) -> u64) -> Trace {
    let mut builder = Builder::default();
    let process = builder.add(Process::new(1, "server"));
    let thread = builder.add(Thread::new(process, 1, "server"));
    let device = builder.add(Device::new("Model device"));
    let queue = builder.add(Queue::new(process, device));
    let mut now_ns = 0;
    for number in 1..=NAMES {
        let launch_ns = now_ns + idle_ns(number);
        let label = builder.add(Label::new(format!("request {number}")));
        let scope = builder.scope(None, label);
        builder.push(Span::new(thread, scope, now_ns, launch_ns));

        let mut operation = Operation::new("NDRANGE_KERNEL", Class::Kernel);
        operation.kernel = Some(format!("kernel {number}"));
        let mut site = Site::new(thread, builder.add(operation));
        site.queue = Some(queue);
        let site = builder.add(site);
        now_ns = launch_ns + number;
        let outcome = Outcome::Timed(Stages::new(launch_ns, now_ns));
        builder.push(Command::new(site, launch_ns, launch_ns, outcome));
    }
    builder.run_mut().duration_ns = now_ns;
    builder.finish()
}

#[test]
fn json_has_every_kernel_and_every_span_that_a_device_idled_in() {
    let report = parse(&holding(&requests(|number| number)).stdout(&["report", "--json"]));
    let lists = [
        (&report, "commands", "device_ns", "kernel"),
        (&report["devices"][0]["idle"], "spans", "time_ns", "request"),
    ];
    for (parent, list, time, noun) in lists {
        let found = rows(parent, list).map(|row| (row["name"].clone(), row[time].clone()));
        let expected = (1..=NAMES).rev().map(|ns| (format!("{noun} {ns}").into(), ns.into()));
        assert!(found.eq(expected), "{list}");
    }
}

#[test]
fn a_diff_is_sorted_by_change_even_where_the_cheapest_names_changed_most() {
    let sandbox = holding(&requests(|number| 4 * number));
    let after = requests(|number| 4 * number + (NAMES - number));
    after.save(sandbox.path("after.crosscut")).unwrap();
    let diff = parse(&sandbox.stdout(&["diff", "run.crosscut", "after.crosscut", "--json"]));
    let found = rows(&diff, "spans").map(|row| row["name"].as_str().unwrap());
    assert!(found.eq((1..=NAMES).map(|number| format!("request {number}"))));
}

#[test]
fn text_says_what_it_took_together_and_narrowing_brings_a_name_back() {
    let sandbox = with_trace();
    let words = |args: &[&str]| Vec::from_iter(sandbox.stdout(args).split_whitespace()).join(" ");
    let whole = words(&["report"]);
    assert!(whole.contains("1000 span names as [other spans]"), "{whole}");
    assert!(whole.contains("request 51000"), "{whole}");
    assert!(words(&["report", "--to", "1us"]).contains("request 40"));
    assert!(words(&["report", "--span", "request 7"]).contains("7 ns 7 ns 1"));
}

#[test]
fn a_diff_matches_a_name_that_is_cheap_in_only_one_trace() {
    let sandbox = with_trace();
    save(&sandbox, "slow.crosscut", 1_000_000);
    let diff = parse(&sandbox.stdout(&["diff", "run.crosscut", "slow.crosscut", "--json"]));
    let first = &diff["spans"][0];
    assert_eq!((&first["name"], &first["before"]), (&"request 1".into(), &1.into()));
    assert!(rows(&diff, "spans").skip(1).all(|row| row["status"] == "same"));
    let names: HashSet<_> = rows(&diff, "spans").map(|row| row["name"].as_str()).collect();
    assert_eq!((names.len() as u64, rows(&diff, "spans").count() as u64), (NAMES, NAMES));
}

#[test]
fn an_export_says_if_it_took_names_together() {
    let sandbox = with_trace();
    assert!(sandbox.stderr(&["export", "-o", "firefox.json"]).contains("[other spans]"));
    assert!(sandbox.stdout(&["export", "-o", "-", "--format", "chrome"]).contains("\"request 7\""));
}
