//! `--exportTimes`.

use crosscut_trace::Outcome;

use crate::*;

/// A command's kind, when it was enqueued, and its start and duration.
type Row<'a> = (&'a str, u64, Option<(u64, u64)>);

fn commands(trace: &Trace) -> Vec<Row<'_>> {
    Vec::from_iter(trace.events.commands.iter().map(|command| {
        let ran = match command.outcome {
            Outcome::Timed(at) => Some((at.start_ns, at.end_ns - at.start_ns)),
            _ => None,
        };
        (trace.operations[trace.sites[command.site].operation].name(), command.enqueue_ns, ran)
    }))
}

#[test]
fn an_inference_is_three_commands_with_trtexec_s_own_durations() {
    let trace = import(&[TIMES]);
    assert_eq!(
        commands(&trace),
        [
            ("COPY_IN", 0, Some((10_000, 100_000))),
            ("INFERENCE", 0, Some((110_000, 500_123))),
            ("COPY_OUT", 0, Some((610_000, 20_000))),
            ("COPY_IN", 1_000_000, Some((1_010_000, 100_000))),
            ("INFERENCE", 1_000_000, Some((1_110_000, 490_000))),
            ("COPY_OUT", 1_000_000, Some((1_600_000, 30_000))),
        ]
    );
    assert_eq!(trace.run.duration_ns, 1_630_000);
    // 201.63 has six digits when printed to 0.001 ms.
    assert_eq!(trace.devices.rows()[0].clock_error_ns, Some(1000));
}

#[test]
fn version_7_s_keys_are_read_even_where_it_swaps_them() {
    let renames = [("H2d", "In"), ("D2h", "Out"), ("h2d", "in"), ("d2h", "out")];
    let old = renames.iter().fold(TIMES.to_owned(), |text, (new, old)| text.replace(new, old));
    let swapped = old.replace("EnqMs", "@").replace("InMs", "EnqMs").replace('@', "InMs");
    assert_eq!(import(&[&old]), import(&[TIMES]));
    assert_eq!(import(&[&swapped]), import(&[TIMES]));
}

#[test]
fn copies_that_were_never_made_are_not_counted() {
    let trace = import(&[&TIMES.replace("\"h2dMs\" : 0.1", "\"h2dMs\" : 0")]);
    let kinds = Vec::from_iter(commands(&trace).into_iter().map(|(kind, ..)| kind));
    assert_eq!(kinds, ["INFERENCE", "COPY_OUT", "INFERENCE", "COPY_OUT"]);
}

#[test]
fn an_inference_without_a_duration_is_counted_as_untimed() {
    let trace = import(&[&TIMES.replace("0.49,", "nan,")]);
    assert_eq!(commands(&trace)[4], ("INFERENCE", 1_000_000, None));
}

#[test]
fn a_start_before_its_enqueue_widens_the_stated_clock_error() {
    let trace = import(&[&TIMES.replace("\"startEnqMs\" : 200,", "\"startEnqMs\" : 200.15,")]);
    assert_eq!(trace.devices.rows()[0].clock_error_ns, Some(40_000));
}
