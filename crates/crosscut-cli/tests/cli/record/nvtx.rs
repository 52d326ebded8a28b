//! NVTX, from real clients.

use std::{fs, path::Path, process::Command};

use crosscut_testkit::{counting::assert_within_a_percent, nvtx_headers, tool, workspace};

use super::{
    programs::{build, source},
    recorded::{record, record_with},
    support::{Fields, stdout_of},
};

fn python() -> String {
    tool("python/bin/python").to_str().unwrap().into()
}

fn ranges() -> String {
    build("ranges.c", &[&nvtx_headers(), "-lOpenCL", "-ldl"])
}

#[test]
fn every_form_of_range_and_mark_is_recorded_from_c() {
    let run = record(&["--verbosity", "detailed"], &[&ranges(), "every form"]);
    assert_eq!(run.stdout, stdout_of(Command::new(ranges()).arg("every form")));
    let once =
        ["factorise", "größe ✓", "across threads", "around a fork", "in the child", "at exit"];
    assert_eq!(
        (
            once.map(|name| run.number("spans", name, "count")),
            run.number("spans", "registered", "count")
        ),
        ([1; 6], 3)
    );
    assert_eq!((run.sum("spans", "unfinished"), run.warns("unbalanced")), (0, false));
    for slept_in in ["größe ✓", "around a fork"] {
        assert!(run.number("spans", slept_in, "total_ns") >= 20_000_000);
    }

    let trace = run.trace();
    let label = |span: &crosscut_trace::Span| &trace.labels[*trace.scopes.frame(span.scope)];
    let span = trace.events.spans.iter().find(|span| label(span).name == "factorise").unwrap();
    assert_eq!(
        (label(&span).domain.as_deref(), label(&span).category.as_deref()),
        (Some("solver"), Some("linear algebra"))
    );
    assert_eq!(trace.details[span.detail.unwrap()].fields, [("payload".into(), "2.5".into())]);
    let marks: Vec<_> = trace
        .events
        .marks
        .iter()
        .map(|mark| (trace.labels[mark.label].name.as_str(), mark.detail))
        .collect();
    assert_eq!(marks, [("pointer payload", None), ("", None)]);
    assert!(trace.threads.rows().iter().any(|thread| thread.name == "the closer"));
}

#[test]
fn unbalanced_calls_are_counted_and_damage_nothing() {
    let run = record(&[], &[&ranges(), "unbalanced"]);
    assert!(run.warns("unbalanced NVTX calls, which ended no range: 3"), "{}", run.stderr);
    let counts = |name| ["count", "unfinished"].map(|field| run.number("spans", name, field));
    assert_eq!(
        ["sound", "ended twice", "never popped"].map(counts),
        [[1, 0], [1, 0], [20_000, 20_000]]
    );
}

#[test]
fn a_command_belongs_to_the_ranges_that_were_open_when_it_was_enqueued() {
    let run = record(&[], &[&ranges(), "late commands"]);
    assert_eq!(
        ["outer", "inner", "waiting"].map(|name| run.number("spans", name, "commands")),
        [1001, 1000, 0]
    );
    let [outer, inner] = ["outer", "inner"].map(|name| run.number("spans", name, "device_ns"));
    assert!(
        0 < inner && inner < outer && outer < run.number("commands", "zebra_stripes", "device_ns")
    );
    assert!(
        run.folded("device").iter().any(|(stack, _)| stack.ends_with("outer;inner;zebra_stripes"))
    );
}

#[test]
fn at_verbosity_none_no_range_is_recorded() {
    let run = record(&["--verbosity", "none"], &[&ranges(), "every form"]);
    assert!(run.list("spans").is_empty() && !format!("{:?}", run.trace()).contains("factorise"));
}

#[test]
fn another_tool_keeps_the_injection_variable_and_the_summary_says_so() {
    let script = ["sh", "-c", "echo $NVTX_INJECTION64_PATH"];
    let run = record_with(&[], &script, |recorder| {
        _ = recorder.env("NVTX_INJECTION64_PATH", "/opt/other.so")
    });
    assert!(
        run.stdout == "/opt/other.so\n" && run.warns("another tool holds NVTX_INJECTION64_PATH")
    );
}

#[test]
fn a_process_that_loads_cuda_is_told_that_its_ranges_have_host_time_only() {
    let library = build("page_faults.c", &["-shared", "-fPIC"]);
    let script = r#"cp "$0" libcuda.so.1; LD_PRELOAD=./libcuda.so.1 env true"#;
    assert!(
        record(&[], &["sh", "-c", script, &library])
            .warns("loaded CUDA, whose device work is not timed")
    );
}

fn assert_the_range_counts_its_own_faults(event: &str, change: impl FnOnce(&mut Command)) {
    let run = record_with(&["-e", event], &[&ranges(), "faults"], change).succeeded();
    let counted = run.row("spans", "touch")["counters"][event].as_u64();
    assert_within_a_percent(counted.unwrap_or_else(|| panic!("{}", run.stderr)), 5_000);
}

#[test]
fn a_range_counts_its_own_faults_while_another_thread_faults_too() {
    assert_the_range_counts_its_own_faults("page-faults", |_| {});
    assert_the_range_counts_its_own_faults("perf::PAGE-FAULTS", |_| {});
}

/// The modifier has no equivalent in perf's names, so PAPI itself must count this.
const THROUGH_PAPI: &str = "perf::PAGE-FAULTS:u=1";

fn with_papi(recorder: &mut Command) {
    recorder.env("CROSSCUT_PAPI_LIBRARY", tool("papi-7.2/lib/libpapi.so"));
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_range_counts_its_own_faults_through_papi() {
    assert_the_range_counts_its_own_faults(THROUGH_PAPI, with_papi);
}

#[test]
#[ignore = "needs `cargo xtask test --full`"]
fn a_program_that_uses_papi_itself_keeps_it_and_the_span_counter_is_given_up() {
    let papi = tool("papi-7.2").display().to_string();
    let flags = [
        nvtx_headers(),
        format!("-I{papi}/include"),
        format!("-L{papi}/lib"),
        format!("-Wl,-rpath,{papi}/lib"),
    ];
    let program = build(
        "own_papi.c",
        &[&flags.each_ref().map(String::as_str)[..], &["-lpapi", "-ldl"]].concat(),
    );
    let run =
        record_with(&["-e", THROUGH_PAPI, "-e", "page-faults"], &[&program], with_papi).succeeded();
    assert_within_a_percent(run.printed("faults"), 5_000);
    let counters = &run.row("spans", "touch")["counters"];
    assert_within_a_percent(counters["page-faults"].as_u64().unwrap(), 5_000);
    assert!(
        counters.field(THROUGH_PAPI).is_null()
            && run.warns("spans cannot count perf::PAGE-FAULTS:u=1"),
        "{}",
        run.stderr
    );
}

#[test]
fn each_layer_of_a_tinygrad_network_gets_its_own_kernels() {
    let run = record_with(&[], &[&python(), &source("network.py")], |recorder| {
        recorder.env("DEV", "CL").env("CACHELEVEL", "0");
    });
    let run = run.succeeded();
    let trace = run.trace();
    for layer in ["conv1", "conv2", "pool", "classify"] {
        let sites = trace.events.commands.iter().map(|command| trace.sites[command.site]);
        let inside = sites.filter(|site| {
            trace.scopes.frames(site.scope).any(|&label| trace.labels[label].name == layer)
        });
        assert_eq!(inside.count() as u64, run.printed(layer), "{layer}");
        assert!(run.printed(layer) > 0 && run.number("spans", layer, "device_ns") > 0);
    }
}

/// Its bindgen cannot share a lock file with the one in `papi-sys`, so it is a workspace of its own.
fn rust_client() -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvtx-client");
    let (main, span) = (source("nvtx_client.rs"), workspace().join("crates/crosscut-span"));
    let manifest = format!(
        "workspace = {{}}\n\
         package = {{ name = 'client', edition = '2024' }}\n\
         bin = [{{ name = 'client', path = {main:?} }}]\n\
         dependencies = {{ nvtx = '=2.0.0', crosscut-span = {{ path = {span:?}, features = ['enabled'] }} }}"
    );
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    stdout_of(
        Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--target-dir", "."])
            .current_dir(&folder),
    );
    folder.join("debug/client").to_str().unwrap().into()
}

#[test]
fn ranges_from_rust_nest_exactly_with_the_programs_own_spans() {
    let run = record(&[], &[&rust_client()]);
    assert_eq!(["crème brûlée", "whisk"].map(|name| run.number("spans", name, "count")), [1000, 1]);
    let trace = run.trace();
    let depths = trace.events.spans.iter().map(|span| trace.scopes.frames(span.scope).count());
    assert_eq!(depths.take(3000).collect::<Vec<_>>(), [1, 2, 3].repeat(1000));
}
