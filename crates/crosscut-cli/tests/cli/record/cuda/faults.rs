//! What CUPTI is known to get wrong. The scene has ten kernels of 1 µs.

use super::{ZEBRA, record_faulty, record_scene};
use crate::support::Fields;

#[test]
fn impossible_times_are_untimed_with_their_cause() {
    for (fault, cause) in
        [("zero=3", "no times"), ("reversed=3", "cannot be true"), ("far=3", "cannot be true")]
    {
        let run = record_faulty(fault, &[], "kernels").succeeded();
        assert_eq!((run.tally(), run.work(ZEBRA)), ([10, 0, 3], [10, 7000]), "{fault}");
        assert!(run.only_cuda_notice().message.contains(cause), "{fault}");
    }
}

#[test]
fn a_start_just_before_its_launch_is_kept_and_gives_the_clock_s_error() {
    let run = record_faulty("early=500000000", &[], "kernels").succeeded();
    assert_eq!((run.tally(), run.work(ZEBRA)), ([10, 0, 0], [10, 10_000]));
    // The fault counts back from inside the launch, and the trace from its beginning.
    let error_ns = run.list("devices")[0].field("clock_error_ns").as_u64().unwrap();
    let trace = run.trace();
    let shortest_launch_ns =
        trace.events.commands.iter().filter_map(|it| it.own_enqueue_ns()).min();
    let least_ns = 500_000_000 - shortest_launch_ns.unwrap() - 50_000;
    assert!((least_ns..500_050_000).contains(&error_ns), "{error_ns}");
}

#[test]
fn dropped_records_are_counted_and_their_launches_kept() {
    let run = record_faulty("drop=4", &[], "kernels").succeeded();
    assert_eq!((run.tally(), run.trace().run.lost.commands), ([10, 0, 4], 4));
    assert!(run.warns("CUPTI dropped their records: 4"), "{}", run.stderr);
    assert_eq!(run.list("devices").len(), 1);
}

#[test]
fn an_invalid_record_costs_only_the_rest_of_its_buffer() {
    let run = record_faulty("invalid=6", &[], "many").succeeded();
    let [count, _, untimed] = run.tally();
    // A buffer has room for 630 of this release's kernels.
    assert!(count == 20_000 && (1..=630).contains(&untimed), "{count} {untimed}");
    assert!(run.warns("CUPTI_ERROR_INVALID_KIND"), "{}", run.stderr);
}

#[test]
fn another_tool_s_buffer_is_read_and_not_freed() {
    assert_eq!(record_faulty("foreign=1", &[], "kernels").succeeded().tally(), [10, 0, 0]);
}

#[test]
fn a_profiler_that_takes_the_buffers_over_is_named_as_a_cause() {
    let run = record_scene(&[], "takes_the_buffers");
    assert_eq!((run.tally(), run.work(ZEBRA)), ([14, 0, 4], [10, 10_000]));
    assert!(run.only_cuda_notice().message.contains("torch.profiler"));
}
