//! `crosscut import` on PyTorch's and Nsight Systems' files, and what the other commands make of them.

use std::{fs, io::Write, process::Stdio};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::support::{Fields, Sandbox};

const MAIN: u32 = 40;
const ENGINE: u32 = 41;

/// A PyTorch trace, with times in microseconds.
#[derive(Default)]
struct Profile(Vec<Value>);

impl Profile {
    fn add(&mut self, category: &str, name: &str, tid: u32, (start, end): (u64, u64), args: Value) {
        self.0.push(json!({"ph": "X", "cat": category, "name": name, "pid": MAIN, "tid": tid,
            "ts": start, "dur": end - start, "args": args}));
    }

    fn range(&mut self, category: &str, name: &str, tid: u32, time: (u64, u64)) {
        self.add(category, name, tid, time, json!({}));
    }

    /// A call of 10 µs from `start`, whose kernels then run one after another for `each` µs.
    fn launch(&mut self, call: &str, tid: u32, start: u64, kernels: &[&str], each: u64) {
        let args = json!({"device": 0, "stream": 7, "correlation": start});
        self.add("cuda_runtime", call, tid, (start, start + 10), args.clone());
        for (index, kernel) in (0..).zip(kernels) {
            let from = start + 10 + index * each;
            self.add("kernel", kernel, 7, (from, from + each), args.clone());
        }
    }

    /// A launch of 20 µs from `start`, whose kernel waits until `runs_at` and then takes 1 µs.
    fn launch_tiny(&mut self, correlation: u64, start: u64, runs_at: u64) {
        let args = json!({"device": 0, "stream": 7, "correlation": correlation});
        self.add("cuda_runtime", "cudaLaunchKernel", MAIN, (start, start + 20), args.clone());
        self.add("kernel", "tiny", 7, (runs_at, runs_at + 1), args);
    }

    /// Five steps. Each loads data for `loading` µs, computes for 2 ms and communicates for 1 ms.
    /// The backward pass launches more than the forward one.
    fn training(first_step: u64, loading: u64) -> Self {
        let mut profile = Self::default();
        for step in 0..5 {
            let start = 1_000_000 + step * (loading + 3_100);
            let loaded = start + loading;
            let name = format!("ProfilerStep#{}", first_step + step);
            profile.range("user_annotation", &name, MAIN, (start, loaded + 3_100));
            profile.range("user_annotation", "loader", MAIN, (start, loaded));
            profile.range("python_function", "data.py(20): __getitem__", MAIN, (start, loaded));
            profile.range("python_function", "torch/x.py(9): stack", MAIN, (start, loaded));
            for (name, third) in [("aten::stack", 0), ("aten::div", 1), ("aten::to", 2)] {
                let from = start + third * (loading / 3);
                profile.range("cpu_op", name, MAIN, (from, from + loading / 3));
            }
            profile.range("python_function", "nn.Module: Linear_0", MAIN, (loaded, loaded + 30));
            profile.range("python_function", "net.py(5): forward", MAIN, (loaded, loaded + 30));
            profile.range("cpu_op", "aten::mm", MAIN, (loaded, loaded + 20));
            profile.launch("cudaLaunchKernel", MAIN, loaded, &["gemm"], 1_000);

            let backward = "autograd::engine::evaluate_function: MmBackward0";
            profile.range("cpu_op", backward, ENGINE, (loaded + 1_000, loaded + 2_100));
            profile.launch("cudaLaunchKernel", ENGINE, loaded + 1_000, &["gemm"], 1_000);
            profile.launch(
                "cudaLaunchKernel",
                ENGINE,
                loaded + 2_000,
                &["ncclDevKernel_AllReduce"],
                1_000,
            );
        }
        profile
    }

    fn json(&self, rank: u32) -> String {
        let job = json!({"rank": rank, "world_size": 2});
        json!({"schemaVersion": 1, "distributedInfo": job, "traceEvents": self.0}).to_string()
    }
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn imported(profile: &Profile) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("a.pt.trace.json.gz"), gzipped(&profile.json(0))).unwrap();
    sandbox.stderr(&["import", "a.pt.trace.json.gz"]);
    sandbox
}

fn report(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox.stdout(&[&["report", "--json"], options].concat()).parse().unwrap()
}

fn diff(before: &Profile, after: &Profile) -> Value {
    let sandbox = imported(before);
    fs::write(sandbox.path("b.json"), after.json(0)).unwrap();
    sandbox.stderr(&["import", "b.json", "-o", "after"]);
    sandbox.stdout(&["diff", "run.crosscut", "after", "--json"]).parse().unwrap()
}

#[track_caller]
fn row<'a>(rows: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row.field(key) == value);
    found.unwrap_or_else(|| panic!("no {value} in {rows}"))
}

#[test]
fn a_slow_loader_is_named_though_another_thread_launches_more() {
    let sandbox = imported(&Profile::training(1, 6_000));
    let report = report(&sandbox, &[]);
    let idle = report["devices"][0].field("idle");
    let loading = row(idle.field("functions"), "name", "__getitem__");
    assert_eq!(
        (loading.field("time_ns"), loading.field("file")),
        (&json!(30_000_000), &json!("data.py"))
    );
    assert_eq!(row(idle.field("spans"), "name", "aten::div").field("time_ns"), 10_000_000);

    let finding = row(report.field("findings"), "id", "host-bound");
    assert_eq!([finding.field("span"), finding.field("function")], ["loader", "__getitem__"]);
    let text = sandbox.stdout(&["report"]);
    assert!(text.contains("outside the device API, led by __getitem__ (data.py:20)"), "{text}");
}

#[test]
fn device_time_goes_to_classes_steps_modules_and_functions() {
    let sandbox = imported(&Profile::training(1, 6_000));
    let report = report(&sandbox, &[]);
    let nccl = row(report.field("commands"), "class", "communication");
    assert_eq!(
        (nccl.field("type"), nccl.field("device_ns")),
        (&json!("KERNEL"), &json!(5_000_000))
    );
    let step = row(report.field("spans"), "name", "ProfilerStep");
    assert_eq!([step.field("count"), step.field("device_ns")], [5, 15_000_000]);
    assert_eq!(row(report.field("functions"), "name", "forward").field("device_ns"), 5_000_000);

    let text = sandbox.stdout(&["report"]);
    assert!(text.contains("10.0 ms computing, 5.00 ms communicating"), "{text}");
    assert!(text.contains("Modules by device time\n  5.00 ms    33.3%  Linear\n"), "{text}");
}

#[test]
fn methods_of_one_name_in_one_file_stay_apart() {
    let mut profile = Profile::default();
    for (line, start) in [(10, 100), (50, 200)] {
        profile.range(
            "python_function",
            &format!("net.py({line}): forward"),
            MAIN,
            (start, start + 20),
        );
        profile.launch("cudaLaunchKernel", MAIN, start, &["k"], line);
    }
    let report = report(&imported(&profile), &[]);
    let functions = report.field("functions").as_array().unwrap();
    let figures =
        Vec::from_iter(functions.iter().map(|it| [it.field("line"), it.field("device_ns")]));
    assert_eq!(figures, [[50, 50_000], [10, 10_000]]);
}

#[test]
fn a_graph_launch_is_charged_once_and_is_not_many_tiny_launches() {
    let mut profile = Profile::default();
    for start in [100, 2_000, 4_000] {
        profile.launch("cudaGraphLaunch", MAIN, start, &["tiny"; 500], 1);
    }
    let report = report(&imported(&profile), &[]);
    let launches = row(report.field("calls"), "name", "cudaGraphLaunch");
    assert_eq!([launches.field("count"), launches.field("total_ns")], [3, 30_000]);
    assert!(report["commands"][0].field("enqueue_ns").is_null());
    assert!(!report.field("findings").to_string().contains("tiny-kernels"), "{report}");
}

#[test]
fn launches_behind_a_busy_device_cost_nothing_and_other_calls_explain_idle_time() {
    let mut profile = Profile::default();
    profile.range("cuda_runtime", "cudaMalloc", MAIN, (0, 100));
    profile.launch("cudaLaunchKernel", MAIN, 100, &["long"], 50_000);
    for index in 0..500 {
        profile.launch_tiny(1_000 + index, 200 + index * 20, 50_110 + index);
    }
    let report = report(&imported(&profile), &[]);
    assert_eq!(report.field("findings"), &json!([]));
    let parts =
        json!([{"cause": "driver", "time_ns": 100_000}, {"cause": "enqueue", "time_ns": 10_000}]);
    assert_eq!(report["devices"][0]["idle"].field("parts"), &parts);
}

#[test]
fn narrowing_to_a_span_does_not_blame_the_host_for_other_work() {
    let mut profile = Profile::default();
    profile.launch("cudaLaunchKernel", MAIN, 100, &["long"], 50_000);
    for (start, runs_at) in [(120, 50_110), (140, 90_000)] {
        let args = json!({"device": 0, "stream": 7, "correlation": start});
        profile.range("cpu_op", "aten::mm", MAIN, (start, start + 10));
        profile.add("cuda_runtime", "cudaLaunchKernel", MAIN, (start, start + 10), args.clone());
        profile.add("kernel", "gemm", 7, (runs_at, runs_at + 100), args);
    }
    profile.add("kernel", "between", 7, (50_210, 90_000), json!({"device": 0, "stream": 7}));
    let report = report(&imported(&profile), &["--span", "aten::mm"]);
    assert_eq!(report.field("device_ns"), 200_000);
    let parts = json!([{"cause": "other_work", "time_ns": 89_780_000}]);
    assert_eq!(report["devices"][0]["idle"].field("parts"), &parts);
    assert_eq!(report.field("findings"), &json!([]));
}

#[test]
fn runs_with_other_step_numbers_are_matched() {
    let diff = diff(&Profile::training(1, 6_000), &Profile::training(900, 600));
    assert_eq!(row(diff.field("spans"), "name", "ProfilerStep").field("status"), "faster");
    assert_eq!(row(diff.field("spans_device"), "name", "ProfilerStep").field("status"), "same");
}

#[test]
fn ranks_are_one_job_as_files_as_a_folder_or_merged_later() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("logs")).unwrap();
    fs::write(sandbox.path("logs/b.json"), Profile::training(1, 600).json(0)).unwrap();
    fs::write(sandbox.path("logs/a.json.gz"), gzipped(&Profile::training(1, 900).json(1))).unwrap();
    fs::write(sandbox.path("logs/._a.json.gz"), "what macOS leaves").unwrap();
    fs::write(sandbox.path("logs/notes.txt"), "not a trace").unwrap();
    fs::write(sandbox.path("logs/config.json"), r#"{"batch": 32}"#).unwrap();

    sandbox.stderr(&["import", "logs/b.json"]);
    sandbox.stderr(&["import", "logs/a.json.gz", "-o", "one"]);
    sandbox.stderr(&["merge", "run.crosscut", "one", "-o", "merged"]);
    let merged = report(&sandbox, &["merged"]);
    assert_eq!(merged["ranks"]["each"][1].field("duration_ns"), 20_000_000);
    assert!(!merged.field("notices").to_string().contains("ranks-failed"), "{merged}");
    for files in [&["logs"][..], &["logs/a.json.gz", "logs/b.json"]] {
        let said = sandbox.stderr(&[&["import"], files].concat());
        assert!(said.ends_with("wrote run.crosscut (ranks: 2)\n"), "{said}");
        assert_eq!(said.contains("skipped logs/config.json"), files == ["logs"], "{said}");
        assert_eq!(report(&sandbox, &[]), merged);
    }
}

#[test]
fn jobs_with_other_numbers_of_ranks_are_compared_with_a_warning() {
    let sandbox = Sandbox::new();
    for rank in 0..3 {
        let json = Profile::training(1, 600).json(rank);
        fs::write(sandbox.path(&format!("{rank}.json")), json).unwrap();
    }
    sandbox.stderr(&["import", "0.json", "1.json", "-o", "before"]);
    sandbox.stderr(&["import", "0.json", "1.json", "2.json", "-o", "after"]);
    let diff = sandbox.stdout(&["diff", "before", "after"]);
    assert!(diff.contains("has 2 ranks and the run after has 3"), "{diff}");
    assert!(!diff.contains("steps and the run after"), "each rank has as many steps: {diff}");
}

#[test]
fn two_profiling_cycles_are_not_taken_for_a_job() {
    let sandbox = Sandbox::new();
    for (name, start) in [("first.json", 100), ("second.json", 5_000_000)] {
        let mut profile = Profile::default();
        profile.launch("cudaLaunchKernel", MAIN, start, &["k"], 10);
        fs::write(sandbox.path(name), profile.json(0)).unwrap();
    }
    let message = sandbox.error(&["import", "first.json", "second.json"]);
    assert!(
        message.contains("first.json and second.json were traced at different times"),
        "{message}"
    );
}

#[test]
fn runs_with_other_numbers_of_steps_are_compared_with_a_warning() {
    let mut longer = Profile::training(1, 600);
    longer.range("user_annotation", "ProfilerStep#6", MAIN, (2_000_000, 2_000_100));
    let diff = diff(&Profile::training(1, 600), &longer);
    let figures = row(diff.field("notices"), "code", "diff-steps").field("figures");
    assert_eq!(figures, &json!({"before": 5, "after": 6}));
}

#[test]
fn idle_time_between_backward_operators_goes_to_the_span_that_called_them() {
    let mut profile = Profile::default();
    profile.range("user_annotation", "backward", MAIN, (0, 1_110));
    profile.launch("cudaLaunchKernel", MAIN, 0, &["k"], 90);
    let operator = "autograd::engine::evaluate_function: MmBackward0";
    profile.range("cpu_op", operator, ENGINE, (900, 1_010));
    profile.launch("cudaLaunchKernel", ENGINE, 1_000, &["k"], 100);
    let report = report(&imported(&profile), &[]);
    let spans = report["devices"][0]["idle"].field("spans");
    assert_eq!(row(spans, "name", "backward").field("time_ns"), 800_000);
    assert_eq!(row(spans, "name", operator).field("time_ns"), 100_000);
}

#[test]
fn tiny_kernels_behind_other_work_cost_nothing_in_a_narrowed_report() {
    let mut profile = Profile::default();
    profile.range("user_annotation", "optimizer", MAIN, (0, 10_000));
    for index in 0..500 {
        let runs_at = 10_000 + index * 100;
        profile.launch_tiny(1 + index, index * 20, runs_at);
        profile.add("kernel", "other", 8, (runs_at + 1, runs_at + 100), json!({"device": 0}));
    }
    let report = report(&imported(&profile), &["--span", "optimizer"]);
    assert_eq!(
        (report.field("device_ns"), report.field("findings")),
        (&json!(500_000), &json!([]))
    );
}

#[test]
fn a_span_without_commands_shows_why_the_device_idled_and_a_near_name_is_offered() {
    let sandbox = imported(&Profile::training(1, 6_000));
    let text = sandbox.stdout(&["report", "--span", "loader"]);
    assert!(text.contains("no command of this part") && text.contains("idle 30.0 ms"), "{text}");
    let message = sandbox.error(&["report", "--span", "mmbackward"]);
    assert!(message.contains("the trace has \"autograd::engine"), "{message}");
}

#[test]
fn without_any_launch_a_spans_device_time_is_unknown() {
    let mut profile = Profile::default();
    profile.range("cpu_op", "aten::mm", MAIN, (0, 50));
    profile.add("kernel", "gemm", 7, (20, 90), json!({"device": 0, "correlation": 1}));
    let report = report(&imported(&profile), &[]);
    let span = row(report.field("spans"), "name", "aten::mm");
    assert!(span.field("device_ns").is_null() && span.field("commands").is_null(), "{span}");
}

#[test]
fn an_export_replaces_an_earlier_export_but_not_the_file_that_was_imported() {
    let sandbox = imported(&Profile::training(1, 600));
    let original = fs::read(sandbox.path("a.pt.trace.json.gz")).unwrap();
    for command in [["export", "-o"], ["report", "--html"]] {
        let message = sandbox.error(&[&command[..], &["a.pt.trace.json.gz"]].concat());
        assert!(message.contains("another profiler's trace"), "{message}");
    }
    assert_eq!(fs::read(sandbox.path("a.pt.trace.json.gz")).unwrap(), original);
    sandbox.stdout(&["export", "-o", "out.trace.json"]);
    sandbox.stdout(&["export", "-o", "out.trace.json"]);
}

#[test]
fn the_lowest_verbosity_hides_names_and_keeps_classes_apart() {
    let sandbox = imported(&Profile::training(1, 600));
    sandbox.stderr(&["import", "a.pt.trace.json.gz", "--verbosity", "none", "-o", "bare"]);
    let everything = format!("{:?}", crosscut_trace::Trace::open(sandbox.path("bare")).unwrap());
    for name in ["gemm", "nccl", "aten::", "loader", "ProfilerStep"] {
        assert!(!everything.contains(name), "{name}");
    }
    let diff: Value = sandbox.stdout(&["diff", "bare", "bare", "--json"]).parse().unwrap();
    assert_eq!(diff.field("device").field("after"), 15_000_000);
    assert_eq!(row(diff.field("commands"), "group", "communication").field("after"), 5_000_000);
}

#[test]
fn every_export_has_the_import() {
    let sandbox = imported(&Profile::training(1, 600));
    let folded = sandbox.stdout(&["export", "--format", "folded", "-o", "-"]);
    assert!(
        folded.contains("nn.Module: Linear;forward;ProfilerStep;aten::mm;gemm 5000000\n"),
        "{folded}"
    );

    let chrome: Value =
        sandbox.stdout(&["export", "--format", "chrome", "-o", "-"]).parse().unwrap();
    let events = chrome.field("traceEvents").as_array().unwrap();
    let loading = events.iter().filter(|event| event["name"] == "__getitem__");
    assert_eq!(Vec::from_iter(loading.map(|event| event.field("dur").as_f64())), [Some(600.0); 5]);

    assert!(
        sandbox.stdout(&["export", "--format", "firefox", "-o", "-"]).contains("ncclDevKernel")
    );
    sandbox.stdout(&["export", "-o", "out.pprof"]);
    assert!(sandbox.stdout(&["report", "--html", "-"]).contains("Device flame graph"));
}

#[test]
fn an_nsys_export_is_read_from_a_file_or_a_pipe() {
    let sandbox = Sandbox::new();
    let sql = crosscut_testkit::workspace().join("crates/crosscut-nsys/tests/export.sql");
    let database = rusqlite::Connection::open(sandbox.path("report1")).unwrap();
    database.execute_batch(&format!("BEGIN; {} COMMIT", fs::read_to_string(sql).unwrap())).unwrap();
    sandbox.stderr(&["import", "report1"]);
    let from_file = report(&sandbox, &[]);
    assert_eq!([from_file.field("device_ns"), from_file["sampling"].field("samples")], [810, 2]);

    let mut import = sandbox.crosscut(&["import", "/dev/stdin", "-o", "piped"]);
    let mut import = import.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    import.stdin.take().unwrap().write_all(&fs::read(sandbox.path("report1")).unwrap()).unwrap();
    assert!(import.wait().unwrap().success());
    assert_eq!(report(&sandbox, &["piped"]), from_file);

    // The other rank has no samples, which does not mean that it used no CPU time.
    fs::write(
        sandbox.path("b.json"),
        Profile::training(1, 600).json(1).replace(
            "\"schemaVersion\"",
            "\"baseTimeNanoseconds\": 1700000059000000000, \"schemaVersion\"",
        ),
    )
    .unwrap();
    sandbox.stderr(&["import", "b.json", "report1"]);
    let job = report(&sandbox, &[]);
    let cpu_times =
        job["ranks"].field("each").as_array().unwrap().iter().map(|it| it.field("cpu_ns"));
    assert_eq!(Vec::from_iter(cpu_times.map(Value::as_u64)), [None, Some(4_000_000)]);
}

#[test]
fn other_formats_are_refused_by_name_and_the_last_trace_stays() {
    let sandbox = imported(&Profile::training(1, 600));
    let before = fs::read(sandbox.path("run.crosscut")).unwrap();
    let whole = Profile::training(1, 600).json(0);
    let files: [(&str, &[u8], &str); 10] = [
        (
            "my run.nsys-rep",
            b"NVIDIA Tegra Profiler Report\0",
            "`nsys export --type sqlite 'my run.nsys-rep'`",
        ),
        ("out.json", br#"{"rocprofiler-sdk-tool": [{}]}"#, "rocprofv3"),
        ("host.pb", b"\n\xa0\x01\x12\x09/host:CPU", "XPlane"),
        ("et.json", br#"{"schema": "1.0.1", "nodes": []}"#, "execution trace"),
        ("traces.zip", b"PK\x03\x04", "packed with zip"),
        ("cut.json", &whole.as_bytes()[..900], "cut short"),
        ("cut.json.gz", &gzipped(&whole)[..300], "cut short"),
        ("notes.txt", b"hello", "it is not a PyTorch trace"),
        ("empty.json", b"", "it is empty; check that the program that writes it"),
        ("old.crosscut", &before, "a Crosscut trace already"),
    ];
    for (name, content, words) in files {
        fs::write(sandbox.path(name), content).unwrap();
        for others in [&[][..], &["a.pt.trace.json.gz"]] {
            let message = sandbox.error(&[&["import"], others, &[name]].concat());
            assert!(message.contains(name) && message.contains(words), "{message}");
        }
    }

    let huge = fs::File::options().append(true).open(sandbox.path("cut.json")).unwrap();
    huge.set_len(33 << 30).unwrap();
    assert!(sandbox.error(&["import", "cut.json"]).contains("limit of 32 GiB"));
    fs::write(sandbox.path("layers.json"), r#"{"Layers": ["conv"]}"#).unwrap();
    let mixed = sandbox.error(&["import", "layers.json", "a.pt.trace.json.gz"]);
    assert!(mixed.contains("import each by itself"), "{mixed}");
    assert_eq!(fs::read(sandbox.path("run.crosscut")).unwrap(), before);
}
