//! The split of a device's idle time.

use crosscut_analysis::{Cause, Report};
use crosscut_testkit::script::{ENQUEUE_NS, LATENCY_NS, MS, Script, US, WAKE_NS};
use crosscut_trace::{Function, FunctionKind, Id, Location, Sample, Thread, Trace};
use proptest::{collection::vec, prelude::*};

fn parts(trace: &Trace) -> Vec<(Cause, u64)> {
    let idle = Report::of(trace).devices.remove(0).idle.unwrap();
    idle.parts.iter().map(|part| (part.cause, part.time_ns)).collect()
}

fn program() -> Trace {
    Script::run(|s| {
        s.build(1, 40 * MS);
        s.call("load", |s| s.compute(20));
        s.span("nap", |s| s.sleep(10 * MS));
        s.call_in(FunctionKind::Driver, "clCreateBuffer", |s| s.compute(3));
        s.launch("k", 50 * MS);
        s.call("overlapped", |s| s.compute(30));
        s.finish();
    })
}

#[test]
fn each_idle_moment_goes_to_what_the_host_was_doing() {
    let expected = [
        (Cause::Build, 40 * MS),
        (Cause::HostCode, 20 * MS),
        (Cause::OffCpu, 10 * MS + LATENCY_NS - ENQUEUE_NS),
        (Cause::Driver, 3 * MS),
        (Cause::Wait, WAKE_NS),
        (Cause::Enqueue, ENQUEUE_NS),
    ];
    let mut trace = program();
    assert_eq!(parts(&trace), expected);
    let idle = Report::of(&trace).devices.remove(0).idle.unwrap();
    let shares = idle.functions.iter().chain(&idle.spans);
    let shares: Vec<_> = shares.map(|share| (share.name.as_str(), share.time_ns)).collect();
    assert_eq!(shares, [("load", 20 * MS), ("nap", 10 * MS)]);

    trace.run.sampling = None;
    assert_eq!(parts(&trace)[1], (Cause::Unsampled, 33 * MS + LATENCY_NS - ENQUEUE_NS));
}

#[test]
fn a_cpu_driver_s_spinning_workers_are_not_the_host() {
    let mut trace = program();
    let worker = trace.threads.push(Thread::new(Id::at(0), 101, "worker"));
    let mut spin = Function::new("pocl_pthread_driver_thread", "libpocl.so");
    spin.kind = FunctionKind::Driver;
    let stack = trace.stacks.push(None, Location::new(trace.functions.push(spin)));
    for millisecond in 0..120 {
        let mut sample = Sample::new(worker, millisecond * MS);
        sample.stack = Some(stack);
        trace.events.samples.push(sample);
    }
    assert_eq!(parts(&trace), parts(&program()));
}

#[test]
fn a_process_that_happens_to_run_is_not_blamed() {
    let waiting = Script::run(|s| {
        s.sleep(30 * MS);
        s.launch("k", MS);
        s.finish();
    });
    let mut trace = Script::process(waiting, None, |s| s.call("log", |s| s.compute(20)));
    trace.queues[Id::at(1)].process = Id::at(0);
    let idle = Report::of(&trace).devices.remove(0).idle.unwrap();
    assert_eq!((idle.parts[0].cause, idle.functions.len()), (Cause::OffCpu, 0));
}

#[test]
fn idle_time_goes_to_the_thread_that_was_waited_for_and_not_to_a_bystander() {
    let trace = Script::run(|s| {
        s.spawn("bystander", |s| s.compute(60));
        let (loader, done_ns) = s.spawn("loader", |s| {
            s.call("decode", |s| s.compute(20));
            s.call("fetch", |s| s.block_in("read", 30 * MS));
        });
        s.block_until_woken("futex", done_ns, Some(loader));
        s.preempt(7 * MS);
        s.launch("k", 10 * MS);
        s.finish();
    });
    let idle = Report::of(&trace).devices.remove(0).idle.unwrap();
    let functions =
        Vec::from_iter(idle.functions.iter().map(|it| (it.name.as_str(), it.time_ns / MS)));
    assert_eq!(functions, [("decode", 19)]);
    assert_eq!((idle.blocked_ns, idle.preempted_ns), (Some(30 * MS), Some(7 * MS)));
    let blocked = &idle.blocked[0];
    assert_eq!(
        (blocked.call.as_deref(), blocked.place.function.as_deref()),
        (Some("read"), Some("fetch"))
    );
}

#[test]
fn start_up_ends_with_the_first_iteration_and_its_compiling_is_a_build() {
    let trace = Script::run(|s| {
        s.build(1, 10 * MS);
        s.copy(1, MS);
        s.compute(50);
        for step in 0..20 {
            for kernel in ["a", "b"] {
                s.build_at_launch(if step == 0 { 100 * MS } else { 0 });
                s.launch(kernel, 2 * MS);
                s.finish();
            }
        }
    });
    let (cause, build_ns) = parts(&trace)[0];
    assert_eq!((cause, build_ns.div_ceil(MS)), (Cause::Build, 210));
    let steady = Report::of(&trace).devices[0].steady.unwrap();
    assert_eq!((steady.start_ns / MS, steady.busy_ns), (262, 39 * 2 * MS));
}

proptest! {
    #![proptest_config(crosscut_testkit::seeded(64))]

    #[test]
    fn busy_time_and_the_idle_parts_add_up_to_the_run(steps in vec((0..6u8, 0..3000u64), 0..40)) {
        let trace = Script::run(|s| {
            for (step, amount) in steps {
                match step {
                    0 => s.launch("k", amount * US),
                    1 => s.copy(amount, amount * US),
                    2 => s.compute(amount % 4),
                    3 => s.sleep(amount * US),
                    4 => s.build(amount, amount * US),
                    _ => s.finish(),
                }
            }
            s.finish();
        });
        let busy_ns = Report::of(&trace).devices[0].busy_ns.unwrap();
        let idle_ns: u64 = parts(&trace).iter().map(|&(_, ns)| ns).sum();
        prop_assert_eq!(busy_ns + idle_ns, trace.run.duration_ns);
    }
}

#[test]
fn a_trace_without_the_host_s_calls_says_so_and_still_names_what_else_it_lacks() {
    let mut trace = Script::run(|s| {
        s.compute(2);
        s.launch("k", MS);
        s.launch_untimed("k", crosscut_trace::Outcome::Untimed);
        s.finish();
    });
    trace.run.set_capabilities(crosscut_trace::Capabilities::default());
    let report = crosscut_analysis::Report::of(&trace);
    let codes: Vec<_> = report.notices.iter().map(|notice| notice.code.as_str()).collect();
    assert_eq!(codes, ["no-host-calls", "no-thread-states", "commands-left-out"]);
    assert!(report.devices[0].idle.is_none());
}
