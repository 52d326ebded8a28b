//! The export that `export.sql` makes, whole and with parts taken away.

use std::{fs, io::Write};

use crosscut_trace::{Class, Command, FunctionKind, Launch, Outcome, StackId, Trace};
use flate2::{Compression, write::GzEncoder};
use rusqlite::Connection;
use tempfile::NamedTempFile;

fn database(sql: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    Connection::open(file.path()).unwrap().execute_batch(&format!("BEGIN; {sql}; COMMIT")).unwrap();
    file
}

/// The export, after `change`.
fn export(change: &str) -> NamedTempFile {
    database(&format!("{}{change}", include_str!("export.sql")))
}

#[track_caller]
fn read(change: &str) -> Trace {
    crosscut_nsys::open(export(change).path()).unwrap().checked().unwrap()
}

#[track_caller]
fn command(trace: &Trace, name: &str) -> Command {
    let is_it = |it: &Command| trace.operations[trace.sites[it.site].operation].name() == name;
    trace.events.commands.iter().find(is_it).expect(name)
}

fn message(trace: &Trace, code: &str) -> Option<String> {
    trace.run.notices().into_iter().find(|notice| notice.code == code).map(|notice| notice.message)
}

#[test]
fn times_count_from_the_first_event() {
    let trace = read("");
    assert_eq!(trace.run.start_unix_ns, Some(1_700_000_060_000_000_000));
    assert_eq!(trace.run.duration_ns, 1000);
    let Outcome::Timed(stages) = command(&trace, "saxpy(float *)").outcome else { panic!() };
    assert_eq!((stages.start_ns, stages.end_ns), (200, 700));
}

#[test]
fn each_process_has_its_own_correlation_ids_and_its_own_numbers_for_gpus() {
    let trace = read("");
    let origin = |name| {
        let command = command(&trace, name);
        let site = trace.sites[command.site];
        let process = &trace.processes[trace.threads[site.thread].process];
        let device = &trace.devices[trace.queues[site.queue.unwrap()].device];
        (
            &*process.name,
            &*device.name,
            command.own_enqueue_ns(),
            trace.operations[site.operation].class,
        )
    };
    assert_eq!(origin("saxpy(float *)"), ("app", "Test GPU (GPU 1)", Some(50), Class::Kernel));
    let expected = ("helper", "Test GPU (GPU 0)", Some(20), Class::Communication);
    assert_eq!(origin("ncclDevKernel_SendRecv()"), expected);
    assert_eq!(trace.events.commands.len(), 4);
}

#[test]
fn a_copy_s_type_gives_its_direction_and_its_memory() {
    let trace = read("");
    let download = command(&trace, "MEMCPY_DTOH_PAGEABLE");
    assert_eq!(trace.details[download.detail.unwrap()].bytes, Some(4096));
    assert_eq!(command(&trace, "MEMCPY_HTOD_UNIFIED").launch, Launch::Unknown);

    let renumbered = "CREATE TABLE ENUM_CUDA_MEM_KIND (id, name);
        INSERT INTO ENUM_CUDA_MEM_KIND VALUES (0, 'CUDA_MEMOPR_MEMORY_KIND_PINNED')";
    assert_eq!(command(&read(renumbered), "MEMCPY_DTOH_PINNED").enqueue_ns, 300);
}

#[test]
fn ranges_have_their_domains_and_payloads_and_may_be_unfinished() {
    let trace = read("");
    let scope = trace.sites[command(&trace, "saxpy(float *)").site].scope;
    let labels = trace.scopes.frames(scope).map(|&id| &trace.labels[id]);
    let names: Vec<_> = labels.map(|label| (&*label.name, label.domain.as_deref())).collect();
    assert_eq!(names, [("aten::mm", Some("torch")), ("load", None)]);

    let load = trace.events.spans.iter().next().unwrap();
    assert_eq!((load.unfinished, load.end_ns), (true, 1000));
    assert_eq!(
        trace.details[load.detail.unwrap()].fields,
        [("payload".into(), u64::MAX.to_string())]
    );
    assert_eq!(trace.labels[trace.events.marks.iter().next().unwrap().label].name, "done");
}

#[test]
fn samples_have_their_stacks_and_their_period() {
    let trace = read("");
    let frames = |stack: Option<StackId>| {
        let functions = trace.stacks.frames(stack).map(|at| &trace.functions[at.function]);
        Vec::from_iter(functions.map(|function| (&*function.name, function.kind)))
    };
    let main = ("main", FunctionKind::Program);
    assert_eq!(
        Vec::from_iter(trace.events.samples.iter().map(|sample| frames(sample.stack))),
        [
            [("[libcuda.so.550.54]", FunctionKind::Driver), main],
            [main, ("[truncated]", FunctionKind::Truncated)],
        ]
    );
    assert_eq!(trace.run.sampling.as_ref().unwrap().period_ns, Some(2_000_000));
    assert!(message(&trace, "nsys-samples-without-callers").unwrap().starts_with("1 of 2 "));
}

#[test]
fn samples_of_cycles_are_not_taken_for_time() {
    let trace = read("UPDATE DIAGNOSTIC_EVENT SET text = replace(text, 'Clock (sw)', 'Cycles')");
    let sampling = trace.run.sampling.as_ref().unwrap();
    assert_eq!((&*sampling.event, sampling.period_ns), ("cycles", None));
    assert_eq!(trace.events.samples.iter().next().unwrap().weight, 2_000_000);
}

#[test]
fn any_one_table_can_be_missing() {
    let tables = include_str!("export.sql").split("CREATE TABLE ").skip(2);
    for table in tables.map(|rest| rest.split_whitespace().next().unwrap()) {
        let has_commands = ["KERNEL", "MEMCPY"].iter().any(|kind| table.ends_with(kind));
        let trace = read(&format!("DROP TABLE {table}"));
        assert_eq!(trace.events.commands.len(), if has_commands { 2 } else { 4 }, "{table}");
    }
}

#[test]
fn what_is_left_out_or_missing_is_named() {
    assert!(message(&read(""), "events-not-imported").unwrap().ends_with(": OSRT_API (1)"));
    assert_eq!(message(&read(""), "nsys-no-kernels"), None);
    let said = message(&read("DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL"), "nsys-no-kernels").unwrap();
    assert!(said.contains("driver version (13.3) is not supported"), "{said}");
}

#[test]
fn a_graph_that_was_timed_as_a_whole_keeps_its_device_busy() {
    let trace =
        read("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME TO CUPTI_ACTIVITY_KIND_GRAPH_TRACE");
    assert_eq!(command(&trace, "[CUDA graph]").own_enqueue_ns(), Some(50));
    assert!(message(&trace, "nsys-whole-graphs").unwrap().contains("--cuda-graph-trace=node"));
}

#[test]
fn nothing_of_the_machine_arrives() {
    for change in ["", "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL"] {
        let everything = format!("{:?}", read(change));
        assert!(everything.contains("worker") && !everything.contains("SECRET"), "{everything}");
    }
}

#[test]
fn a_gzipped_export_reads_the_same_and_none_is_changed() {
    let plain = export("");
    let bytes = fs::read(plain.path()).unwrap();
    let packed = NamedTempFile::new().unwrap();
    let mut encoder = GzEncoder::new(packed.as_file(), Compression::fast());
    encoder.write_all(&bytes).unwrap();
    encoder.finish().unwrap();
    assert_eq!(
        crosscut_nsys::open(packed.path()).unwrap(),
        crosscut_nsys::open(plain.path()).unwrap()
    );
    assert_eq!(fs::read(plain.path()).unwrap(), bytes);
}

#[test]
fn other_databases_and_damaged_ones_are_refused() {
    let cut = export("");
    cut.as_file().set_len(cut.as_file().metadata().unwrap().len() / 2).unwrap();
    let huge = export("");
    huge.as_file().set_len(33 << 30).unwrap();
    for (file, words) in [
        (cut, "damaged or cut short"),
        (huge, "limit of 32 GiB"),
        (export("UPDATE NVTX_EVENTS SET start = 'soon'"), "damaged"),
        (database("CREATE TABLE books (title)"), "not one that `nsys export"),
        (database("CREATE TABLE StringIds (id, value)"), "no CUDA work"),
    ] {
        let message = crosscut_nsys::open(file.path()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
