//! Each fault, planted and mended.

use crosscut_analysis::{Finding, Report};
use crosscut_testkit::script::{ENQUEUE_NS, LATENCY_NS, MS, Script, US, WAKE_NS};
use crosscut_trace::{Class, FunctionKind, Id, Ready, Thread};

use crate::report;

/// The one finding of `program(true)`; `program(false)` must have none.
fn only_finding(id: &str, program: impl Fn(&mut Script, bool)) -> Finding {
    let traces = [true, false].map(|planted| {
        Script::run(|s| {
            program(s, planted);
            s.finish();
        })
    });
    let [mut planted, mended] = traces.each_ref().map(|trace| Report::of(trace).findings);
    assert!(mended.is_empty(), "{mended:?}");
    assert_eq!(planted.iter().map(|finding| finding.id).collect::<Vec<_>>(), [id]);
    let example = planted[0].example(&traces[0]).expect("every rule can point at its fault");
    assert!(example.start_ns < example.end_ns && example.end_ns <= traces[0].run.duration_ns);
    planted.remove(0)
}

#[test]
fn a_wait_after_each_launch_costs_its_round_trips() {
    let finding = only_finding("sync-after-every-launch", |s, planted| {
        for _ in 0..500 {
            s.launch("k", 40 * US);
            if planted {
                let binding = "/usr/include/CL/opencl.hpp";
                s.call("step", |s| {
                    s.call_from(binding, "cl::CommandQueue::finish", Script::finish)
                });
            }
        }
    });
    // Without the waits, one launch and one wake-up are still needed.
    assert_eq!(finding.cost_ns, 499 * (LATENCY_NS + WAKE_NS));
    assert!(
        finding.message.contains("clFinish in step (app.c:4) from main (app.c:4)"),
        "{}",
        finding.message
    );
}

#[test]
fn waiting_after_long_kernels_is_no_fault() {
    let report = report(|s| {
        for _ in 0..500 {
            s.launch("k", 2 * MS);
            s.finish();
        }
    });
    assert!(report.findings.is_empty());
}

#[test]
fn a_slow_first_launch_is_not_taken_for_overhead() {
    let mut trace = Script::run(|s| {
        s.sleep(500 * MS);
        for _ in 0..200 {
            s.launch("k", MS);
            s.finish();
        }
    });
    let mut commands: Vec<_> = trace.events.commands.iter().collect();
    (commands[0].enqueue_ns, commands[0].return_ns) = (0, US);
    trace.events.commands = commands.into_iter().collect();
    assert!(Report::of(&trace).findings.is_empty());
}

#[test]
fn kernels_shorter_than_their_launch_are_named() {
    let finding = only_finding("tiny-kernels", |s, planted| {
        let (launches, ns) = if planted { (2000, 500) } else { (2, 500 * US) };
        s.span("relax", |s| (0..launches).for_each(|_| s.launch("nudge", ns)));
    });
    assert!(finding.message.contains("nudge in main (app.c:4) under span \"relax\""));
    assert!(finding.message.contains("2.00 µs to launch and only 500 ns"), "{}", finding.message);
}

#[test]
fn the_wait_for_another_queue_is_no_cost_of_launching() {
    let findings = |change: fn(Ready) -> Ready| {
        let mut trace = Script::run(|s| {
            (1..=500).for_each(|step| s.launch_after(step * 200 * US, "short", 20 * US));
            s.finish();
        });
        let mut commands: Vec<_> = trace.events.commands.iter().collect();
        commands.iter_mut().for_each(|command| command.ready = change(command.ready));
        trace.events.commands = commands.into_iter().collect();
        Vec::from_iter(Report::of(&trace).findings.iter().map(|finding| finding.id))
    };
    assert_eq!(findings(|_| Ready::AtOnce), ["tiny-kernels"]);
    assert!(findings(|known| known).is_empty());
    assert!(findings(|_| Ready::Unknown).is_empty());
}

#[test]
fn the_wait_behind_another_thread_s_kernel_is_no_cost_of_launching() {
    let mut trace = Script::run(|s| {
        let main = s.thread;
        let other = s.trace.threads.push(Thread::new(Id::at(0), 101, "other"));
        for _ in 0..200 {
            s.thread = other;
            s.launch("long", 5 * MS);
            s.thread = main;
            s.launch("short", 50 * US);
        }
        s.finish();
    });
    // A recording has all of one thread's commands before the next thread's.
    let mut commands: Vec<_> = trace.events.commands.iter().collect();
    commands.sort_by_key(|command| trace.sites[command.site].thread);
    trace.events.commands = commands.into_iter().collect();
    assert!(Report::of(&trace).findings.is_empty());
}

#[test]
fn a_function_is_the_user_s_by_its_file_whatever_its_name() {
    for name in ["core::step", "std::hash<Key>::operator()", "cl::Solver::run", "pybind11_main"] {
        let report = report(|s| s.call(name, |s| (0..2).for_each(|_| s.build(1, 10 * MS))));
        assert_eq!(report.findings[0].place.function.as_deref(), Some(name));
    }
}

#[test]
fn copies_that_outweigh_kernels_give_bytes_and_speed() {
    let finding = only_finding("transfer-bound", |s, planted| {
        for step in 0..10 {
            if planted || step == 0 {
                s.call("upload", |s| s.copy(8_000_000, 2 * MS));
            }
            s.launch("k", MS);
        }
    });
    // The first kernel cannot start until one more enqueue call after the first copy.
    assert_eq!(finding.cost_ns, 20 * MS - ENQUEUE_NS);
    assert_eq!(finding.place.function.as_deref(), Some("upload"));
    assert!(finding.message.contains("80.0 MB at 4.00 GB/s"), "{}", finding.message);
}

#[test]
fn only_the_later_builds_of_one_source_are_waste() {
    let finding = only_finding("repeated-build", |s, planted| {
        (0..5).for_each(|source| s.build(if planted { 7 } else { source }, 30 * MS));
    });
    assert_eq!(finding.cost_ns, 120 * MS);
}

#[test]
fn host_code_between_launches_is_named_and_the_same_overlapped_is_not() {
    let finding = only_finding("host-bound", |s, planted| {
        for _ in 0..10 {
            s.launch("k", 10 * MS);
            if planted {
                s.finish();
            }
            s.call("shuffle", |s| s.call_in(FunctionKind::System, "memcpy", |s| s.compute(10)));
        }
    });
    assert_eq!(finding.cost_ns / MS, 90);
    assert_eq!((finding.place.function.as_deref(), finding.place.line), (Some("shuffle"), Some(7)));
}

#[test]
fn a_script_s_function_answers_for_the_native_code_beneath_it() {
    let report = report(|s| {
        s.call_in(FunctionKind::Managed, "train", |s| {
            s.call("ffi_call", |s| (0..2).for_each(|_| s.build(1, 10 * MS)));
        });
    });
    assert_eq!(report.findings[0].place.function.as_deref(), Some("train"));
}

#[test]
fn generated_code_and_bindings_without_debug_information_are_not_the_user_s() {
    let culprit = |frames: &[(FunctionKind, &str, Option<&str>)]| {
        let mut trace = Script::run(|s| {
            s.call("outer", |s| s.call("inner", |s| (0..2).for_each(|_| s.build(1, 10 * MS))));
        });
        for (old, &(kind, name, file)) in ["outer", "inner"].into_iter().zip(frames) {
            let (id, _) = trace.functions.iter().find(|(_, it)| it.name == old).unwrap();
            let function = &mut trace.functions[id];
            (function.kind, function.name, function.file) =
                (kind, name.into(), file.map(Into::into));
        }
        Report::of(&trace).findings[0].place.function.clone().unwrap()
    };
    let python = |name, file| (FunctionKind::Managed, name, Some(file));
    assert_eq!(culprit(&[python("infer", "app.py"), python("made", "<string>")]), "infer");
    assert_eq!(culprit(&[python("<module>", "<string>"), python("f", "<string>")]), "f");
    let java = |name| (FunctionKind::Managed, name, None);
    for runtime in ["Interpreter", "StubRoutines (2)", "void java.util.Arrays.sort(int[])"] {
        assert_eq!(culprit(&[java("void App.run()"), java(runtime)]), "void App.run()");
    }
    let rust = |name| (FunctionKind::Program, name, None);
    assert_eq!(culprit(&[rust("app::run"), rust("ocl_core::functions::build")]), "app::run");
}

#[test]
fn a_sleeping_host_is_named_by_its_span() {
    let finding = only_finding("host-bound", |s, planted| {
        for _ in 0..10 {
            s.launch("k", 5 * MS);
            s.finish();
            s.span("read", |s| s.sleep(if planted { 20 * MS } else { US }));
        }
    });
    assert!(finding.message.contains("span \"read\": 180 ms asleep"), "{}", finding.message);
}

#[test]
fn the_costliest_finding_comes_first() {
    let report = report(|s| {
        (0..2).for_each(|_| s.build(1, 10 * MS));
        s.copy(1, 50 * MS);
        s.finish();
    });
    let ids: Vec<_> = report.findings.iter().map(|finding| finding.id).collect();
    assert_eq!(ids, ["transfer-bound", "repeated-build"]);
}

/// Ten steps that each wait for a 5 ms kernel, and then do `between`.
fn steps(s: &mut Script, between: impl Fn(&mut Script)) {
    for _ in 0..10 {
        s.launch("k", 5 * MS);
        s.finish();
        s.call("next_batch", &between);
    }
}

#[test]
fn a_host_that_is_held_up_gets_the_cure_that_fits() {
    type Hold = fn(&mut Script, u64);
    let cases: [(Hold, &str, &str); 5] = [
        (
            |s, ns| s.block_in("clock_nanosleep", ns),
            "asleep (clock_nanosleep) in next_batch",
            "sleep",
        ),
        (|s, ns| s.block_in("read", ns), "waiting for I/O (read) in next_batch", "Read ahead"),
        (|s, ns| s.block_in("futex", ns), "for a lock or a thread (futex) in next_batch", "lock"),
        (Script::preempt, "180 ms preempted", "CPU of its own"),
        (
            |s, ns| s.driver_call("clCreateBuffer", Class::Other, ns),
            "in clCreateBuffer in next_batch",
            "once",
        ),
    ];
    for (hold, words, cure) in cases {
        let finding = only_finding("host-bound", |s, planted| {
            steps(s, |s| hold(s, if planted { 20 * MS } else { US }));
        });
        assert_eq!(finding.cost_ns / MS, 180, "{words}");
        assert!(finding.message.contains(words) && finding.cure.contains(cure), "{finding:?}");
    }
}

#[test]
fn a_slow_data_loader_is_named() {
    let finding = only_finding("host-bound", |s, planted| {
        let load =
            |s: &mut Script| s.span("aten::cat", |s| s.compute(if planted { 20 } else { 0 }));
        steps(s, |s| s.span("enumerate(DataLoader)", load));
    });
    assert!(finding.message.ends_with("The data loader took 180 ms of that."), "{finding:?}");
    assert!(finding.cure.contains("more workers"));
}

#[test]
fn a_call_that_is_slow_only_once_is_no_habit() {
    let report = report(|s| {
        steps(s, |s| s.driver_call("clCreateBuffer", Class::Other, US));
        s.driver_call("clCreateBuffer", Class::Other, 300 * MS);
        steps(s, |_| {});
    });
    assert!(report.findings.is_empty(), "{:?}", report.findings);
}

#[test]
fn building_counts_in_calls_and_at_first_launches() {
    let finding = only_finding("build-bound", |s, planted| {
        let ns = if planted { 400 * MS } else { 5 * MS };
        s.call("compile", |s| (0..3).for_each(|source| s.build(source, ns)));
        for kernel in ["a", "b"] {
            s.build_at_launch(ns);
            (0..10).for_each(|_| s.launch(kernel, 10 * MS));
            s.finish();
        }
    });
    assert_eq!(finding.cost_ns.div_ceil(MS), 2000);
    assert!(
        finding.message.contains("1.20 s in 3 calls and 800 ms at the first launch of 2 kernels")
    );
    assert_eq!(finding.place.function.as_deref(), Some("compile"));
}

#[test]
fn a_kernel_that_is_built_again_has_another_first_launch() {
    let finding = only_finding("build-bound", |s, planted| {
        for (source, variant) in [(1, "for_floats"), (2, "for_doubles")] {
            s.build(source, MS);
            s.build_at_launch(if planted { 400 * MS } else { MS });
            s.call(variant, |s| s.launch("axpy", 100 * MS));
            s.finish();
        }
    });
    assert!(finding.message.contains("800 ms at the first launch of 2 kernels"));
}

#[test]
fn a_build_that_is_hidden_behind_the_device_costs_nothing() {
    let report = report(|s| {
        s.build(1, MS);
        s.launch("k", 500 * MS);
        (0..5).for_each(|_| s.build(1, 30 * MS));
        s.finish();
    });
    assert!(report.findings.is_empty(), "{:?}", report.findings);
}

#[test]
fn a_buffer_that_is_created_with_a_copy_is_a_transfer() {
    let finding = only_finding("transfer-bound", |s, planted| {
        for step in 0..10 {
            if planted || step == 0 {
                s.call("upload", |s| {
                    s.driver_call("clCreateBuffer with a copy", Class::Transfer, 8 * MS)
                });
            }
            s.launch("k", 2 * MS);
            s.finish();
        }
    });
    assert_eq!((finding.cost_ns, finding.place.function.as_deref()), (80 * MS, Some("upload")));
}

#[test]
fn a_blocking_copy_costs_only_the_idle_time_after_it() {
    let finding = only_finding("blocking-copy", |s, planted| {
        for _ in 0..20 {
            s.launch("k", 10 * MS);
            s.call("fetch", |s| {
                s.copy(4, 10 * US);
                if planted {
                    s.finish();
                }
            });
            s.call("print", |s| s.compute(2));
        }
    });
    // The host spends 200 ms in the copies, but the device is busy for all of that.
    assert_eq!((finding.cost_ns / MS, finding.place.function.as_deref()), (38, Some("fetch")));
}

#[test]
fn communication_is_exposed_unless_a_kernel_computes_meanwhile() {
    let finding = only_finding("exposed-communication", |s, planted| {
        s.launch("backward", 40 * MS);
        if !planted {
            s.new_queue();
        }
        s.span("all_reduce", |s| s.communicate("ncclKernel", 30 * MS));
    });
    assert_eq!((finding.cost_ns, finding.place.span.as_deref()), (30 * MS, Some("all_reduce")));
}
