//! Spans, samples and notices find their threads.

use crosscut_journal::{Change, Notice, Record};
use crosscut_trace::Trace;

use crate::script::{PID, Script, US, only_notice};

/// Each span's name, thread, start and end in microseconds, and whether it is unfinished.
fn spans(trace: &Trace) -> Vec<(&str, u32, u64, u64, bool)> {
    let spans = trace.events.spans.iter().map(|span| {
        let name = trace.labels[*trace.scopes.frame(span.scope)].name.as_str();
        (
            name,
            trace.threads[span.thread].tid,
            span.start_ns / US,
            span.end_ns / US,
            span.unfinished,
        )
    });
    spans.collect()
}

#[test]
fn a_span_ended_on_another_thread_stays_with_the_one_that_began_it() {
    let mut script = Script::new();
    let request = script.thread(PID, |main| main.at(10).begin("request"));
    script.thread(PID + 1, |other| {
        other.at(70).end(request);
        other.at(80).end(request);
    });
    let trace = script.trace();
    assert_eq!(spans(&trace), [("request", PID, 10, 70, false)]);
    let notice = only_notice(&trace);
    assert_eq!((notice.code.as_str(), notice.figures["count"]), ("nvtx-unbalanced", 1));
}

#[test]
fn a_span_left_open_ends_with_its_thread_though_another_takes_the_stream() {
    let mut script = Script::new();
    script.change(50, PID, PID + 1, Change::Ended);
    script.thread(PID + 1, |stream| {
        stream.at(10).begin("forgotten");
        stream.at(60).take_over(PID + 2);
        let next = stream.at(70).begin("next");
        stream.at(80).end(next);
    });
    let trace = script.trace();
    assert_eq!(
        spans(&trace),
        [("forgotten", PID + 1, 10, 50, true), ("next", PID + 2, 70, 80, false)]
    );
    assert!(trace.scopes.iter().all(|(_, parent, _)| parent.is_none()));
}

#[test]
fn a_span_that_the_duration_cuts_is_unfinished_and_a_later_one_is_left_out() {
    let mut script = Script::new();
    script.close(50);
    script.thread(PID, |main| {
        let cut = main.at(10).begin("cut");
        let late = main.at(60).begin("late");
        main.at(70).end(late);
        main.at(80).end(cut);
    });
    assert_eq!(spans(&script.trace()), [("cut", PID, 10, 50, true)]);
}

#[test]
fn a_sample_is_charged_to_the_span_open_on_its_own_thread() {
    let mut script = Script::new();
    for (us, tid) in [(5, PID), (15, PID), (15, PID + 1), (25, PID)] {
        script.sample(us, PID, tid);
    }
    script.thread(PID, |main| {
        let span = main.at(10).begin("step");
        main.at(20).end(span);
    });
    let trace = script.trace();
    let charged = trace.events.samples.iter().filter(|sample| sample.scope.is_some());
    let charged = charged.map(|it| (it.time_ns / US, trace.threads[it.thread].tid));
    assert_eq!((Vec::from_iter(charged), trace.events.samples.len()), (vec![(15, PID)], 4));
}

#[test]
fn a_process_id_that_is_used_again_is_another_process() {
    let mut script = Script::new();
    for (start, program) in [(100, "first"), (500, "second")] {
        script.change(start, 200, 200, Change::Started(PID, PID));
        script.change(start + 1, 200, 200, Change::Runs(program.into()));
        script.sample(start + 50, 200, 200);
        script.change(start + 100, 200, 200, Change::ProcessEnded);
    }
    let trace = script.trace();
    let sampled = trace.events.samples.iter().map(|sample| {
        let process = &trace.processes[trace.threads[sample.thread].process];
        (process.name.as_str(), process.start_ns / US, process.end_ns.unwrap() / US)
    });
    assert_eq!(Vec::from_iter(sampled), [("first", 100, 200), ("second", 500, 600)]);
}

#[test]
fn notices_arrive_once_and_the_first_release_s_have_no_code() {
    let coded = Notice::new("code", "3 things").about("x").because("y").with_figure("count", 3);
    let mut script = Script::new();
    script.note(coded.clone().into());
    script.thread(PID, |main| {
        main.record(&coded.clone().into());
        main.record(&Record::Warning("only words"));
    });
    assert_eq!(script.trace().run.notices(), [coded, Notice::uncoded("only words")]);
}

#[test]
fn damage_ends_open_spans_and_costs_other_streams_nothing() {
    let mut script = Script::new();
    script.thread(PID, |main| {
        let span = main.at(10).begin("cut");
        main.at(30).record(&Record::Intercepting);
        main.garbage();
        main.at(90).end(span);
    });
    script.thread(PID + 1, |other| {
        let span = other.at(20).begin("whole");
        other.at(95).end(span);
    });
    let assembled = script.assemble();
    let expected = [("cut", PID, 10, 30, true), ("whole", PID + 1, 20, 95, false)];
    assert_eq!(spans(&assembled.trace), expected);
    assert!(assembled.is_damaged);
    assert_eq!(only_notice(&assembled.trace).code, "journal-events-damaged");
}

#[test]
fn the_cuda_driver_that_nvidia_s_opencl_loads_is_no_sign_of_cuda_work() {
    let codes_after_loading = |files: &[&str]| {
        let mut script = Script::new();
        for &file in files {
            script.change(10, PID, PID, Change::Mapped(file.into()));
        }
        script.thread(PID, |main| main.at(20).record(&Record::Intercepting));
        Vec::from_iter(script.trace().run.notices().into_iter().map(|notice| notice.code))
    };
    let [opencl, driver, runtime] = ["libnvidia-opencl.so.1", "libcuda.so.1", "libcudart.so.12"];
    assert!(codes_after_loading(&[opencl, driver]).is_empty());
    assert_eq!(codes_after_loading(&[driver, runtime]), ["untraced-api"]);
    assert_eq!(codes_after_loading(&[opencl, driver, runtime]), ["untraced-api"]);
}

#[test]
fn a_process_that_is_met_just_before_its_fork_is_reported_is_one_process() {
    let mut script = Script::new();
    script.sample(10, PID + 1, PID + 1);
    script.change(11, PID + 1, PID + 1, Change::Started(PID, PID));
    let trace = script.trace();
    let processes = trace.processes.rows().iter().map(|it| (it.pid, it.name.as_str()));
    assert_eq!(Vec::from_iter(processes), [(PID, "app"), (PID + 1, "app")]);
}
